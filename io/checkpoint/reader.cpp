#include "io/checkpoint/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "patches/platform/ranks.hpp"

namespace dispatch {

template <class Container>
Container Checkpoint::read(Extent extent) const {
  Container values;
  values.resize(extent.bytes / sizeof(values[0]));
  file_->read(extent.offset, std::as_writable_bytes(std::span(values)));
  return values;
}

Checkpoint::Checkpoint(std::filesystem::path path) : path_(std::move(path)) {
  std::int64_t checksum = 0;
  ranks::together([&] {
    file_.emplace(path_, File::Mode::read);
    read_seal();
    if (ranks::self() == 0 && checksum_of_rest(*file_, seal_) != seal_.rest_checksum) {
      reject("the checksum of its mesh and settings is wrong");
    }
    checksum = checksum_of_own_share();
  });
  const std::uint64_t total = ranks::reduced(checksum, ranks::Reduction::sum);
  ranks::together([&] {
    if (total != seal_.state_checksum) reject("the checksum of its fields is wrong");
    record_ = parse_record(read<std::string>(seal_.record));
  });
}

std::string Checkpoint::problem_yaml() const { return read<std::string>(seal_.problem); }

std::vector<PatchKey> Checkpoint::leaves() const {
  std::vector<PatchKey> keys;
  keys.reserve(leaf_count());
  for (const auto& [level, i, j, k] : read<std::vector<LeafRow>>(seal_.leaves)) {
    keys.push_back({static_cast<int>(level), {i, j, k}});
  }
  return keys;
}

std::vector<double> Checkpoint::rates() const { return read<std::vector<double>>(seal_.rates); }

void Checkpoint::read_states(int first, std::span<std::byte> out) const {
  file_->read(seal_.state.offset + first * state_bytes(), out);
}

void Checkpoint::read_seal() {
  const std::uint64_t size = file_->size();
  if (size < sizeof(Seal)) reject(fmt::format("it has only {} bytes", size));
  file_->read(0, std::as_writable_bytes(std::span(&seal_, 1)));
  if (seal_.magic != Seal{}.magic) reject("it does not begin as one");
  if (seal_.own_checksum != checksum_of_seal(seal_)) reject("the checksum of its header is wrong");
  if (seal_.version > kCheckpointVersion) {
    throw Error(Status::bad_input,
                fmt::format("{} has checkpoint format {}, but this program reads up to format {}. "
                            "Resume with the version that wrote it.",
                            path_.string(), seal_.version, kCheckpointVersion));
  }
  if (size != seal_.file_bytes) {
    reject(fmt::format("it has {} bytes instead of {}", size, seal_.file_bytes));
  }
}

std::int64_t Checkpoint::checksum_of_own_share() const {
  const std::size_t end = leaf_count() * (ranks::self() + 1) / ranks::count();
  const std::size_t piece = kCheckpointPieceBytes / state_bytes() + 1;
  std::vector<int> numbers;
  std::vector<std::byte> states;
  std::int64_t checksum = 0;
  for (std::size_t first = leaf_count() * ranks::self() / ranks::count(); first < end;
       first += piece) {
    numbers.resize(std::min(piece, end - first));
    std::iota(numbers.begin(), numbers.end(), static_cast<int>(first));
    states.resize(numbers.size() * state_bytes());
    read_states(numbers.front(), states);
    checksum += checksum_of_states(numbers, states);
  }
  return checksum;
}

void Checkpoint::reject(std::string_view cause) const {
  throw Error(Status::io_failure,
              fmt::format("{} is not a whole checkpoint: {}", path_.string(), cause));
}

}  // namespace dispatch
