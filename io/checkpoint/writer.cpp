#include "io/checkpoint/writer.hpp"

#include <algorithm>

#include "io/files/hdf5.hpp"
#include "io/files/rows.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

namespace fs = std::filesystem;

std::vector<double> rates_of_all_leaves(const FieldSource& source, const Catalogue& leaves) {
  std::vector<double> rates(leaves.keys.size());
  for (std::size_t n = 0; n < leaves.own.size(); ++n) rates[leaves.own[n]] = source.rates()[n];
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

/// Writes all but the states and the header, and returns a header that lacks only its checksums.
CheckpointHeader lay_out(const fs::path& path, const Problem& problem, const RunRecord& record,
                         const FieldSource& source, std::span<const PatchKey> keys,
                         std::span<const double> rates) {
  const std::string text = record_text(record);
  const hsize_t leaves = keys.size();
  const Precision precision = problem.solver.precision;
  CheckpointHeader header;
  hdf5::write_file(path, sizeof(CheckpointHeader), [&](hid_t file) {
    hdf5::write_attribute(file, "format_version", std::int64_t{kCheckpointVersion});
    hdf5::write_attribute(file, "time", record.clock.time);
    hdf5::write_attribute(file, "step", record.clock.step);
    header.record = reserve(file, "record", hdf5::text_type(text.size()), {});
    header.problem = reserve(file, "problem", hdf5::text_type(problem.resolved_yaml.size()), {});
    header.leaves = reserve(file, "leaves", H5T_NATIVE_INT64, {leaves, 4});
    header.rates = reserve(file, "rates", H5T_NATIVE_DOUBLE, {leaves});
    header.state = reserve(file, "state", hdf5::real_type(precision),
                           {leaves, source.state_bytes() / bytes_per_value(precision)});
  });
  const std::vector<LeafRow> rows = leaf_rows(keys);
  const File file(path, File::Mode::write);
  file.write(header.record.offset, std::as_bytes(std::span(text)));
  file.write(header.problem.offset, std::as_bytes(std::span(problem.resolved_yaml)));
  file.write(header.leaves.offset, std::as_bytes(std::span(rows)));
  file.write(header.rates.offset, std::as_bytes(rates));
  header.file_bytes = file.size();
  return header;
}

/// Returns this rank's share of the checksum.
std::int64_t write_own_states(const fs::path& path, const CheckpointHeader& header,
                              FieldSource& source, std::span<const int> own) {
  const RowDataset dataset{header.state.offset, source.state_bytes()};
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

void write_header(const fs::path& path, CheckpointHeader header) {
  header.rest_checksum = checksum_of_rest(File(path, File::Mode::read), header);
  header.own_checksum = checksum_of_header(header);
  const File file(path, File::Mode::write);
  file.write(0, std::as_bytes(std::span(&header, 1)));
  file.sync();
}

}  // namespace

void write_checkpoint(const fs::path& path, const Problem& problem, const RunRecord& record,
                      FieldSource& source) {
  const fs::path partial = partial_path(path);
  const Catalogue leaves = source.catalogue();
  const std::vector<double> rates = rates_of_all_leaves(source, leaves);
  try {
    CheckpointHeader header;
    on_first_rank([&] { header = lay_out(partial, problem, record, source, leaves.keys, rates); });
    ranks::broadcast(std::as_writable_bytes(std::span(&header, 1)));
    std::int64_t checksum = 0;
    ranks::together([&] { checksum = write_own_states(partial, header, source, leaves.own); });
    header.state_checksum = ranks::reduced(checksum, ranks::Reduction::sum);
    on_first_rank([&] {
      write_header(partial, header);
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
