#include "io/files/directory_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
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
  const bool locked = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
  if (!locked && errno != EWOULDBLOCK) {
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
