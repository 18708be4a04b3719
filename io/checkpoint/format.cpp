#include "io/checkpoint/format.hpp"

#include <yaml-cpp/yaml.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace dispatch {
namespace {

std::uint32_t crc(std::uint32_t seed, std::span<const std::byte> bytes) {
  return crc32_z(seed, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::uint32_t crc(std::uint32_t seed, const File& file, std::uint64_t begin, std::uint64_t end) {
  std::vector<std::byte> piece;
  for (; begin < end; begin += piece.size()) {
    piece.resize(std::min<std::uint64_t>(kCheckpointPieceBytes, end - begin));
    file.read(begin, piece);
    seed = crc(seed, piece);
  }
  return seed;
}

/// The one list of a record's entries, for writing and for reading.
template <class Record, class Visit>
void for_each_entry(Record& record, Visit visit) {
  visit("number", record.number);
  visit("time", record.clock.time);
  visit("time_error", record.clock.time_error);
  visit("dt", record.clock.dt);
  visit("step", record.clock.step);
  visit("regrid_step", record.clock.regrid_step);
  visit("cell_updates", record.clock.cell_updates);
  visit("saved_updates", record.clock.saved_updates);
  visit("fallback_cells", record.fallback_cells);
  visit("explained_rate", record.clock.explained_rate);
  visit("floor_mass", record.added.floor_mass);
  visit("floor_energy", record.added.floor_energy);
  visit("gravity_energy_error", record.added.gravity_energy_error);
  visit("gravity_energy", record.added.gravity_energy);
  visit("boundary_mass", record.added.boundary_mass);
  visit("boundary_energy", record.added.boundary_energy);
  visit("history_step", record.history_step);
  visit("doubts", record.doubts);
  visit("fields", record.fields);
  visit("packages", record.packages);
  visit("snapshot_times", record.snapshot_times);
  visit("analysis_times", record.analysis_times);
  visit("step_seconds", record.seconds.stepping);
  visit("output_seconds", record.seconds.writing);
  visit("seconds_by_phase", record.seconds.by_phase);
  visit("slowest_checkpoint_seconds", record.seconds.slowest_checkpoint);
}

/// Formats 1 and 2 have one list: the energies of cooling and of driving, then the driving force.
void name_source_memory(const std::vector<double>& memory, RunRecord& record) {
  if (memory.size() < 2) return;
  record.packages["cooling"] = {{"energy", {memory[0]}}};
  record.packages["driving"] = {{"energy", {memory[1]}},
                                {"force", {memory.begin() + 2, memory.end()}}};
}

[[noreturn]] void refuse_entry(const std::string& key, const std::string& fault) {
  throw std::invalid_argument("in its record, `" + key + "` " + fault);
}

YAML::Node load_record(const std::string& text) {
  try {
    const YAML::Node entries = YAML::Load(text);
    if (entries.IsMap()) return entries;
  } catch (const YAML::Exception& error) {
    throw std::invalid_argument("its record is not YAML: " + error.msg);
  }
  throw std::invalid_argument("its record is no map of entries");
}

template <class T>
bool is_in_range(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return true;
  } else if constexpr (std::is_integral_v<T>) {
    return value >= 0 && value <= std::numeric_limits<T>::max() / 2;  // Counting must go on.
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::isfinite(value);
  } else if constexpr (requires { value.second; }) {
    return is_in_range(value.second);
  } else {
    return std::ranges::all_of(value, [](const auto& entry) { return is_in_range(entry); });
  }
}

void check_record(RunRecord record) {
  record.added = {};  // They are only reported, and may have overflowed.
  for_each_entry(record, [](const char* key, const auto& value) {
    if (!is_in_range(value)) refuse_entry(key, "is out of range");
  });
  const Clock& clock = record.clock;
  if (clock.time < 0) refuse_entry("time", "is negative");
  if (clock.dt < 0) refuse_entry("dt", "is negative");
  if (std::abs(clock.time_error) > 1e-9 * clock.time)
    refuse_entry("time_error", "exceeds rounding");
}

}  // namespace

std::uint64_t checksum_of_header(CheckpointHeader header) {
  header.own_checksum = 0;
  return crc(0, std::as_bytes(std::span(&header, 1)));
}

std::uint64_t checksum_of_rest(const File& file, const CheckpointHeader& header) {
  const std::uint32_t before_state = crc(0, file, sizeof(CheckpointHeader), header.state.offset);
  return crc(before_state, file, header.state.offset + header.state.bytes, header.file_bytes);
}

std::int64_t checksum_of_states(std::span<const int> leaves, std::span<const std::byte> states) {
  const std::size_t bytes = states.size() / leaves.size();
  std::int64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (std::size_t n = 0; n < leaves.size(); ++n) {
    sum += crc(leaves[n], states.subspan(n * bytes, bytes));
  }
  return sum;
}

std::string record_text(const RunRecord& record) {
  YAML::Emitter out;
  out.SetDoublePrecision(17);
  out << YAML::BeginMap;
  for_each_entry(record, [&](const char* key, const auto& value) {
    out << YAML::Key << key << YAML::Value << YAML::Flow << value;
  });
  out << YAML::EndMap;
  return out.c_str();
}

RunRecord parse_record(const std::string& text) {
  const YAML::Node entries = load_record(text);
  RunRecord record;
  // An entry that an older version did not write keeps its default.
  const auto read = [&]<class T>(const char* key, T& value) {
    try {
      if (entries[key]) value = entries[key].as<T>();
    } catch (const YAML::Exception&) {
      refuse_entry(key, "is of the wrong type");
    }
  };
  for_each_entry(record, read);
  std::vector<double> source_memory;
  read("source_memory", source_memory);
  name_source_memory(source_memory, record);
  check_record(record);
  return record;
}

}  // namespace dispatch
