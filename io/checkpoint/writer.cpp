#include "io/checkpoint/writer.hpp"

#include <algorithm>

#include "io/files/hdf5.hpp"
#include "io/files/rows.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

namespace fs = std::filesystem;

std::vector<double> rates_of_all_leaves(const FieldSource& source) {
  std::vector<double> rates(source.leaves().size());
  const std::span<const int> own = source.own_leaves();
  for (std::size_t n = 0; n < own.size(); ++n) rates[own[n]] = source.rates()[n];
  ranks::reduce(std::span(rates), ranks::Reduction::sum);
  return rates;
}

std::vector<LeafRow> leaf_rows(std::span<const PatchKey> leaves) {
  std::vector<LeafRow> rows;
  rows.reserve(leaves.size());
  for (const auto& [level, index] : leaves) rows.push_back({level, index[0], index[1], index[2]});
  return rows;
}

Extent reserve(hid_t file, const std::string& name, hid_t type, const hdf5::Shape& shape) {
  std::uint64_t bytes = H5Tget_size(type);
  for (const hsize_t length : shape) bytes *= length;
  return {hdf5::reserve_dataset(file, name, type, shape), bytes};
}

/// Writes all but the states and the seal, and returns a seal that lacks only its checksums.
Seal lay_out(const fs::path& path, const Problem& problem, const RunRecord& record,
             const FieldSource& source, std::span<const double> rates) {
  const std::string text = record_text(record);
  const hsize_t leaves = source.leaves().size();
  const Precision precision = problem.solver.precision;
  Seal seal;
  hdf5::write_file(path, sizeof(Seal), [&](hid_t file) {
    hdf5::write_attribute(file, "format_version", std::int64_t{kCheckpointVersion});
    hdf5::write_attribute(file, "time", record.clock.time);
    hdf5::write_attribute(file, "step", record.clock.step);
    seal.record = reserve(file, "record", hdf5::text_type(text.size()), {});
    seal.problem = reserve(file, "problem", hdf5::text_type(problem.resolved_yaml.size()), {});
    seal.leaves = reserve(file, "leaves", H5T_NATIVE_INT64, {leaves, 4});
    seal.rates = reserve(file, "rates", H5T_NATIVE_DOUBLE, {leaves});
    seal.state = reserve(file, "state", hdf5::real_type(precision),
                         {leaves, source.state_bytes() / bytes_per_value(precision)});
  });
  const std::vector<LeafRow> rows = leaf_rows(source.leaves());
  const File file(path, File::Mode::write);
  file.write(seal.record.offset, std::as_bytes(std::span(text)));
  file.write(seal.problem.offset, std::as_bytes(std::span(problem.resolved_yaml)));
  file.write(seal.leaves.offset, std::as_bytes(std::span(rows)));
  file.write(seal.rates.offset, std::as_bytes(rates));
  seal.file_bytes = file.size();
  return seal;
}

/// Returns this rank's share of the checksum.
std::int64_t write_own_states(const fs::path& path, const Seal& seal, FieldSource& source) {
  const RowDataset dataset{seal.state.offset, source.state_bytes()};
  const std::span<const int> own = source.own_leaves();
  const std::size_t piece = kCheckpointPieceBytes / dataset.row_bytes + 1;
  const File file(path, File::Mode::write);
  std::vector<std::byte> states;
  std::int64_t checksum = 0;
  for (std::size_t first = 0; first < own.size(); first += piece) {
    const std::span<const int> leaves = own.subspan(first, std::min(piece, own.size() - first));
    states.resize(leaves.size() * dataset.row_bytes);
    source.read_state(static_cast<int>(first), static_cast<int>(leaves.size()), states);
    checksum += checksum_of_states(leaves, states);
    dataset.write(file, leaves, states);
  }
  file.sync();
  return checksum;
}

void write_seal(const fs::path& path, Seal seal) {
  seal.rest_checksum = checksum_of_rest(File(path, File::Mode::read), seal);
  seal.own_checksum = checksum_of_seal(seal);
  const File file(path, File::Mode::write);
  file.write(0, std::as_bytes(std::span(&seal, 1)));
  file.sync();
}

}  // namespace

void write_checkpoint(const fs::path& path, const Problem& problem, const RunRecord& record,
                      FieldSource& source) {
  const fs::path partial = partial_path(path);
  const std::vector<double> rates = rates_of_all_leaves(source);
  try {
    Seal seal;
    on_first_rank([&] { seal = lay_out(partial, problem, record, source, rates); });
    ranks::broadcast(std::as_writable_bytes(std::span(&seal, 1)));
    std::int64_t checksum = 0;
    ranks::together([&] { checksum = write_own_states(partial, seal, source); });
    seal.state_checksum = ranks::reduced(checksum, ranks::Reduction::sum);
    on_first_rank([&] {
      write_seal(partial, seal);
      publish(path);
    });
  } catch (const SharedError&) {
    discard_partial(path);
    throw;
  }
}

std::uint64_t checkpoint_bytes(std::int64_t leaves, std::size_t state_bytes) {
  constexpr std::uint64_t kHeaderBytes = 6'000;
  return kHeaderBytes + leaves * (sizeof(LeafRow) + sizeof(double) + state_bytes);
}

}  // namespace dispatch
