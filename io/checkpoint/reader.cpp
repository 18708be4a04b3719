#include "io/checkpoint/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "patches/layout.hpp"
#include "patches/mesh/curve.hpp"
#include "patches/mesh/tree_check.hpp"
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
  try {
    verify();
  } catch (const SharedError& error) {
    if (ranks::reduced(int{rejected_}, ranks::Reduction::max) == 0) throw;
    throw DamagedCheckpoint(error.what());
  }
}

void Checkpoint::verify() {
  std::int64_t checksum = 0;
  ranks::together([&] {
    file_.emplace(path_, File::Mode::read);
    read_header();
    check_extents();
    if (ranks::self() == 0 && checksum_of_rest(*file_, header_) != header_.rest_checksum) {
      reject("the checksum of its mesh and settings is wrong");
    }
    checksum = checksum_of_own_share();
  });
  const std::uint64_t total = ranks::reduced(checksum, ranks::Reduction::sum);
  ranks::together([&] {
    if (total != header_.state_checksum) reject("the checksum of its fields is wrong");
    try {
      record_ = parse_record(read<std::string>(header_.record));
    } catch (const std::invalid_argument& fault) {
      reject(fault.what());
    }
    check_rates();
  });
}

std::string Checkpoint::problem_yaml() const { return read<std::string>(header_.problem); }

std::string Checkpoint::problem_yaml_in(std::filesystem::path path) {
  Checkpoint checkpoint;
  checkpoint.path_ = std::move(path);
  checkpoint.file_.emplace(checkpoint.path_, File::Mode::read);
  checkpoint.read_header();
  checkpoint.check_extents();
  return checkpoint.problem_yaml();
}

Problem Checkpoint::problem() const {
  Problem problem = parse_problem(problem_yaml(), path_);
  if (const auto fault = tree_fault(problem.domain, problem.refinement.levels, leaves())) {
    reject("in its mesh, " + *fault);
  }
  const SolverSettings& solver = problem.solver;
  const int variables = static_cast<int>(solver.model->variables.size()) + solver.stored_scalars();
  const Layout layout{solver.precision, problem.domain.dimensions, problem.domain.patch, variables,
                      solver.model->magnetic};
  std::size_t needed = layout.bytes(layout.state_values());
  for (const auto& [name, section] : record_.fields) {  // Kept fields follow the state.
    if (section.size() != 2) reject(fmt::format("its record gives `{}` no section", name));
    needed = std::max<std::size_t>(needed, section[0] + section[1]);
  }
  if (state_bytes() != needed) {
    reject(fmt::format("it has {} bytes for each patch, but its problem needs {}", state_bytes(),
                       needed));
  }
  return problem;
}

std::vector<PatchKey> Checkpoint::leaves() const {
  std::vector<PatchKey> keys;
  keys.reserve(leaf_count());
  for (const auto& [level, i, j, k] : read<std::vector<LeafRow>>(header_.leaves)) {
    if (level < 0 || level > kMaxLevels) {
      reject(fmt::format("in its mesh, leaf {} is on level {}", keys.size(), level));
    }
    keys.push_back({static_cast<int>(level), {i, j, k}});
  }
  return keys;
}

std::vector<double> Checkpoint::rates() const { return read<std::vector<double>>(header_.rates); }

void Checkpoint::read_states(int first, std::span<std::byte> out) const {
  file_->read(header_.state.offset + first * state_bytes(), out);
}

void Checkpoint::read_header() {
  const std::uint64_t size = file_->size();
  if (size < sizeof(CheckpointHeader)) reject(fmt::format("it has only {} bytes", size));
  file_->read(0, std::as_writable_bytes(std::span(&header_, 1)));
  if (header_.magic != CheckpointHeader{}.magic) reject("it does not begin as one");
  if (header_.own_checksum != checksum_of_header(header_))
    reject("the checksum of its header is wrong");
  if (header_.version > kCheckpointVersion) {
    throw Error(Status::bad_input,
                fmt::format("{} has checkpoint format {}, but this program reads up to format {}. "
                            "Resume with the version that wrote it.",
                            path_.string(), header_.version, kCheckpointVersion));
  }
  if (size != header_.file_bytes) {
    reject(fmt::format("it has {} bytes instead of {}", size, header_.file_bytes));
  }
}

void Checkpoint::check_extents() const {
  for (const auto& [offset, bytes] :
       {header_.record, header_.problem, header_.leaves, header_.rates, header_.state}) {
    if (offset < sizeof(CheckpointHeader) || offset > header_.file_bytes ||
        bytes > header_.file_bytes - offset) {
      reject(fmt::format("its header places {} bytes at {}, outside its data", bytes, offset));
    }
  }
  const std::size_t count = leaf_count();
  if (count == 0 || count > std::numeric_limits<int>::max() ||
      header_.leaves.bytes != count * sizeof(LeafRow) ||
      header_.rates.bytes != count * sizeof(double) || header_.state.bytes == 0 ||
      header_.state.bytes % count != 0) {
    reject(fmt::format("its {} bytes of leaves, {} of rates and {} of fields do not match",
                       header_.leaves.bytes, header_.rates.bytes, header_.state.bytes));
  }
}

void Checkpoint::check_rates() const {
  for (const double rate : rates()) {
    if (!std::isfinite(rate) || rate < 0) reject(fmt::format("a leaf has the rate {}", rate));
  }
}

std::int64_t Checkpoint::checksum_of_own_share() const {
  const auto first_of = [&](int rank) -> std::size_t {
    return first_of_rank(rank, static_cast<std::int64_t>(leaf_count()), ranks::count());
  };
  const std::size_t end = first_of(ranks::self() + 1);
  const std::size_t piece = kCheckpointPieceBytes / state_bytes() + 1;
  std::vector<int> numbers;
  std::vector<std::byte> states;
  std::int64_t checksum = 0;
  for (std::size_t first = first_of(ranks::self()); first < end; first += piece) {
    numbers.resize(std::min(piece, end - first));
    std::iota(numbers.begin(), numbers.end(), static_cast<int>(first));
    states.resize(numbers.size() * state_bytes());
    read_states(numbers.front(), states);
    checksum += checksum_of_states(numbers, states);
  }
  return checksum;
}

void Checkpoint::reject(std::string_view cause) const {
  rejected_ = true;
  throw Error(Status::io_failure,
              fmt::format("{} is not a whole checkpoint: {}", path_.string(), cause));
}

}  // namespace dispatch
