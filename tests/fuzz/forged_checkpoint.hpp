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
  /// Pairs of a byte offset in the seal and the word to put there.
  std::vector<std::array<std::uint64_t, 2>> seal_edits{};

  void write(const std::filesystem::path& path) const {
    const std::vector<std::byte> states(leaves.size() * state_bytes);
    std::ofstream out(path, std::ios::binary);
    const auto append = [&](std::span<const std::byte> bytes) {
      const Extent extent{static_cast<std::uint64_t>(out.tellp()), bytes.size()};
      out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush();
      return extent;
    };
    Seal seal;
    append(std::as_bytes(std::span(&seal, 1)));
    seal.record = append(std::as_bytes(std::span(record)));
    seal.problem = append(std::as_bytes(std::span(problem)));
    seal.leaves = append(std::as_bytes(std::span(leaves)));
    seal.rates = append(std::as_bytes(std::span(rates)));
    seal.state = append(states);
    seal.file_bytes = out.tellp();
    std::vector<int> numbers(leaves.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    if (!leaves.empty()) seal.state_checksum = checksum_of_states(numbers, states);
    seal.rest_checksum = checksum_of_rest(File(path, File::Mode::read), seal);
    out.seekp(0);
    seal = edited(seal);
    append(std::as_bytes(std::span(&seal, 1)));
  }

 private:
  Seal edited(Seal seal) const {
    auto words = std::bit_cast<std::array<std::uint64_t, sizeof(Seal) / 8>>(seal);
    for (const auto& [offset, word] : seal_edits) words[offset % sizeof(Seal) / 8] = word;
    seal = std::bit_cast<Seal>(words);
    seal.own_checksum = checksum_of_seal(seal);
    return seal;
  }
};

}  // namespace dispatch
