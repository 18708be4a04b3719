// The layout of a checkpoint.
//
// It is an HDF5 file with the datasets `record`, `problem`, `leaves`, `rates` and `state`. A header
// in the user block locates them and holds checksums that cover every byte of the file. The reader
// goes by the header and never calls HDF5, which can crash on damaged input.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/files/file.hpp"
#include "io/json_reports.hpp"
#include "patches/tally.hpp"
#include "scheduler/clock.hpp"

namespace dispatch {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

/// With dual energy, format 1 holds an entropy where later ones hold the internal energy. Before
/// format 3, a record names neither its fields nor its packages.
constexpr std::uint64_t kCheckpointVersion = 3;

/// States pass through a buffer of about this size.
constexpr std::size_t kCheckpointPieceBytes = std::size_t{32} << 20;

struct Extent {
  std::uint64_t offset = 0, bytes = 0;
};

/// The first 512 bytes. Every version keeps the first three members and their meaning.
struct CheckpointHeader {
  std::array<char, 16> magic{"dispatch ckpt\n"};
  std::uint64_t own_checksum = 0;  ///< Of the header, with this member set to 0.
  std::uint64_t version = kCheckpointVersion;
  std::uint64_t file_bytes = 0;
  std::uint64_t state_checksum = 0;  ///< The sum of `checksum_of_states` over all leaves.
  std::uint64_t rest_checksum = 0;   ///< Of all that is neither header nor state.
  Extent record, problem, leaves, rates, state;
  std::array<std::uint64_t, 47> unused{};
};
static_assert(sizeof(CheckpointHeader) == 512);

/// A row of `leaves`: the level, then the three indices.
using LeafRow = std::array<std::int64_t, 4>;

std::uint64_t checksum_of_header(CheckpointHeader header);
std::uint64_t checksum_of_rest(const File& file, const CheckpointHeader& header);
/// A sum of CRC-32s, each seeded with its leaf's number, so that ranks can add up their shares.
std::int64_t checksum_of_states(std::span<const int> leaves, std::span<const std::byte> states);

/// What a run remembers besides its mesh and fields.
struct RunRecord {
  int number = -1;  ///< Of the checkpoint that holds it; -1 before the first.
  Clock clock;
  std::int64_t fallback_cells = 0;
  Unconserved<double> added;
  std::int64_t history_step = 0;              ///< Of the last regular row; 0 if that is not known.
  std::map<std::string, std::string> doubts;  ///< The warnings about the result so far, by kind.
  /// The section of each named field in a row of `state`: its first byte, and its size.
  std::map<std::string, std::vector<std::int64_t>> fields;
  /// What each package has saved, by its name and then by its own names.
  std::map<std::string, std::map<std::string, std::vector<double>>> packages;
  std::vector<double> snapshot_times;
  std::map<std::string, std::vector<double>> analysis_times;  ///< By series.
  RunSeconds seconds;
};

/// YAML, so that people can read it and later versions can add to it.
std::string record_text(const RunRecord& record);
/// Throws std::invalid_argument if no run could have written it.
RunRecord parse_record(const std::string& text);

}  // namespace dispatch
