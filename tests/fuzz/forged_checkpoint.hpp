// Writes a checkpoint of any content with the right checksums, to reach the checks behind them.
#pragma once

#include <fstream>
#include <numeric>
#include <utility>

#include "io/checkpoint/format.hpp"

namespace dispatch {

struct ForgedCheckpoint {
  std::string record, problem;
  std::vector<LeafRow> leaves;
  std::vector<double> rates;
  std::size_t state_bytes = 0;  ///< For each leaf.
  /// Pairs of a byte offset in the header and the word to put there.
  std::vector<std::array<std::uint64_t, 2>> header_edits{};

  void write(const std::filesystem::path& path) const {
    const std::vector<std::byte> states(leaves.size() * state_bytes);
    std::ofstream out(path, std::ios::binary);
    const auto append = [&](std::span<const std::byte> bytes) {
      const Extent extent{static_cast<std::uint64_t>(out.tellp()), bytes.size()};
      out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush();
      return extent;
    };
    CheckpointHeader header;
    append(std::as_bytes(std::span(&header, 1)));
    header.record = append(std::as_bytes(std::span(record)));
    header.problem = append(std::as_bytes(std::span(problem)));
    header.leaves = append(std::as_bytes(std::span(leaves)));
    header.rates = append(std::as_bytes(std::span(rates)));
    header.state = append(states);
    header.file_bytes = out.tellp();
    std::vector<int> numbers(leaves.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    if (!leaves.empty()) header.state_checksum = checksum_of_states(numbers, states);
    header.rest_checksum = checksum_of_rest(File(path, File::Mode::read), header);
    out.seekp(0);
    header = edited(header);
    append(std::as_bytes(std::span(&header, 1)));
  }

 private:
  CheckpointHeader edited(CheckpointHeader header) const {
    auto words = std::bit_cast<std::array<std::uint64_t, sizeof(CheckpointHeader) / 8>>(header);
    for (const auto& [offset, word] : header_edits)
      words[offset % sizeof(CheckpointHeader) / 8] = word;
    header = std::bit_cast<CheckpointHeader>(words);
    header.own_checksum = checksum_of_header(header);
    return header;
  }
};

}  // namespace dispatch
