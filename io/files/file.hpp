// Plain files, read and written at offsets. Every failure is an io_failure that names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace dispatch {

class File {
 public:
  enum class Mode {
    read,
    write,   ///< The file must exist, and keeps its content.
    create,  ///< The file starts empty.
  };

  File(std::filesystem::path path, Mode mode);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  std::uint64_t size() const;
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  /// Returns once all that was written is on the disk.
  void sync() const;

 private:
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path path_;
  int descriptor_ = -1;
};

constexpr std::string_view kPartialSuffix = ".partial";

/// The name that a file has until it is whole.
std::filesystem::path partial_path(const std::filesystem::path& path);
/// Gives the file at `partial_path(path)`, which must have been synced, its final name for good.
void publish(const std::filesystem::path& path);
/// Frees the space of a file that will never be whole.
void discard_partial(const std::filesystem::path& path) noexcept;

std::string read_text(const std::filesystem::path& path);
/// Leaves either the old content or the new, whenever the process dies.
void replace_text(const std::filesystem::path& path, std::string_view text);

/// Runs `work` on rank 0 alone. Collective: all ranks learn of its failure, as a SharedError.
void on_first_rank(const std::function<void()>& work);

}  // namespace dispatch
