#include "io/files/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "patches/platform/ranks.hpp"

namespace dispatch {

namespace fs = std::filesystem;

File::File(fs::path path, Mode mode) : path_(std::move(path)) {
  // Never O_RDWR: an NFS client would then write back whole pages, over the rows of other ranks.
  constexpr std::array kFlags{O_RDONLY, O_WRONLY, O_WRONLY | O_CREAT | O_TRUNC};
  descriptor_ = open(path_.c_str(), kFlags[static_cast<int>(mode)] | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail("open");
}

File::~File() { close(descriptor_); }

std::uint64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail("measure");
  return status.st_size;
}

void File::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done == 0) errno = ENODATA;
    if (done <= 0) fail("read");
    offset += done;
    bytes = bytes.subspan(done);
  }
}

void File::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done < 0) fail("write");
    offset += done;
    bytes = bytes.subspan(done);
  }
}

void File::sync() const {
  if (fsync(descriptor_) != 0) fail("write");
}

void File::fail(std::string_view action) const {
  const std::string cause = std::generic_category().message(errno);
  throw Error(Status::io_failure, fmt::format("cannot {} {}: {}", action, path_.string(), cause));
}

fs::path partial_path(const fs::path& path) { return fs::path(path) += kPartialSuffix; }

void publish(const fs::path& path) {
  fs::rename(partial_path(path), path);
  File(fs::absolute(path).parent_path(), File::Mode::read).sync();
}

void discard_partial(const fs::path& path) noexcept { unlink(partial_path(path).c_str()); }

std::string read_text(const fs::path& path) {
  const File file(path, File::Mode::read);
  std::string text(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

void replace_text(const fs::path& path, std::string_view text) {
  try {
    const File file(partial_path(path), File::Mode::create);
    file.write(0, std::as_bytes(std::span(text)));
    file.sync();
  } catch (const Error&) {
    discard_partial(path);
    throw;
  }
  publish(path);
}

void on_first_rank(const std::function<void()>& work) {
  ranks::together([&] {
    try {
      if (ranks::self() == 0) work();
    } catch (const fs::filesystem_error& error) {
      throw Error(Status::io_failure, error.what());
    }
  });
}

}  // namespace dispatch
