#include "io/files/directory_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "io/log.hpp"
#include "patches/platform/error.hpp"

namespace dispatch {
namespace {

bool still_has_name(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && status.st_nlink > 0;
}

}  // namespace

// A file rather than the directory itself: NFS locks only what is open for writing.
DirectoryLock::DirectoryLock(const std::filesystem::path& directory)
    : path_(directory / ".lock"),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
  const auto cause = [] { return std::generic_category().message(errno); };
  if (descriptor_ < 0) {
    throw Error(Status::io_failure,
                fmt::format("cannot write in {}: {}", directory.string(), cause()));
  }
  // GPFS and Lustre may keep a `flock` to one node.
  struct flock whole {};
  whole.l_type = F_WRLCK;
  const bool locked = fcntl(descriptor_, F_OFD_SETLK, &whole) == 0;
  if (!locked && errno != EAGAIN && errno != EACCES) {
    log::warning(fmt::format("cannot lock {} ({}), so nothing keeps a second run out of it",
                             directory.string(), cause()));
  } else if (!locked || !still_has_name(descriptor_)) {
    close(descriptor_);
    throw Error(Status::bad_input,
                fmt::format("{} is in use by another run. Wait for it, or choose another --output.",
                            directory.string()));
  }
}

DirectoryLock::~DirectoryLock() {
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace dispatch
