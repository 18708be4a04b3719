// The input spells out a checkpoint: record, problem, leaves, rates, bytes of a state, header
// edits.
#include <sstream>

#include "io/checkpoint/reader.hpp"
#include "patches/mesh/first_mesh.hpp"
#include "patches/platform/error.hpp"
#include "patches/table.hpp"
#include "tests/fuzz/forged_checkpoint.hpp"
#include "tests/fuzz/target.hpp"

namespace dispatch::fuzz {
namespace {

ForgedCheckpoint spelled_by(const std::string& input) {
  std::vector<std::string> parts = parts_of(input);
  parts.resize(6);
  ForgedCheckpoint forged{parts[0], parts[1], {}, {}};
  std::istringstream leaves(parts[2]), rates(parts[3]), edits(parts[5]);
  for (LeafRow row; leaves >> row[0] >> row[1] >> row[2] >> row[3];) forged.leaves.push_back(row);
  for (std::string rate; rates >> rate;) forged.rates.push_back(std::strtod(rate.c_str(), nullptr));
  forged.state_bytes = std::strtoull(parts[4].c_str(), nullptr, 10) % 16384;
  for (std::uint64_t offset = 0, word = 0; edits >> offset >> word;) {
    forged.header_edits.push_back({offset, word});
  }
  return forged;
}

void use_as_a_restart_does(const Checkpoint& checkpoint) {
  const Problem problem = checkpoint.problem();
  const Mesh mesh = share_of_leaves(problem.domain, checkpoint.leaves());
  require(std::ssize(checkpoint.rates()) == mesh.count(), "each leaf has a rate");
  std::vector<std::byte> state(checkpoint.state_bytes());
  for (int leaf = 0; leaf < mesh.count(); ++leaf) {
    checkpoint.read_states(leaf, state);
    for (const int other : mesh.around(leaf)) {
      require(other == kOutside || std::abs(mesh.level(other) - mesh.level(leaf)) <= 1,
              "the tree is balanced");
    }
  }
}

}  // namespace

void read(const std::string& input) {
  spelled_by(input).write("case.h5");
  try {
    use_as_a_restart_does(Checkpoint("case.h5"));
  } catch (const Error& error) {
    require(error.status() == Status::bad_input || error.status() == Status::io_failure,
            "a refusal is for bad input or a damaged file");
    require(std::string_view(error.what()).find("case.h5") != std::string_view::npos,
            "a refusal names the file");
  }
}

}  // namespace dispatch::fuzz
