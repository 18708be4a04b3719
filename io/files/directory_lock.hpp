// Keeps a second live run out of a directory.
#pragma once

#include <filesystem>

namespace dispatch {

/// The kernel holds the lock, so it ends with the process however that ends.
class DirectoryLock {
 public:
  /// Throws bad_input if another process has it.
  explicit DirectoryLock(const std::filesystem::path& directory);
  ~DirectoryLock();
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;

 private:
  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace dispatch
