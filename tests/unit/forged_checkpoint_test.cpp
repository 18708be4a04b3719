// A checkpoint whose checksums are right may still hold nonsense.
#include "tests/fuzz/forged_checkpoint.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "io/checkpoint/reader.hpp"
#include "patches/platform/error.hpp"
#include "tests/unit/fake_fields.hpp"

namespace dispatch {
namespace {

/// Two roots on a periodic line, of which the second is refined.
ForgedCheckpoint sound_checkpoint() {
  return {.record = "{number: 1, time: 0.5, step: 9}",
          .problem =
              "{mesh: {cells: [32]}, initial: {density: 1, pressure: 1}, time: {end: 1}, "
              "refinement: {levels: 2, criteria: [{jump: density, refine_above: 1}]}}",
          .leaves = {{0, 0}, {1, 2}, {1, 3}},
          .rates = {1, 2, 2},
          .state_bytes = sizeof(float) * 5 * 16};
}

std::string refusal_of(const ForgedCheckpoint& forged) {
  const ScratchFolder folder;
  forged.write(folder / "forged.h5");
  try {
    Checkpoint(folder / "forged.h5").problem();
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), Status::io_failure) << error.what();
    return error.what();
  }
  return "";
}

void expect_rejected(const ForgedCheckpoint& forged, const std::string& cause) {
  const std::string refusal = refusal_of(forged);
  EXPECT_NE(refusal.find("forged.h5"), std::string::npos) << cause;
  EXPECT_NE(refusal.find(cause), std::string::npos) << cause << " is not in: " << refusal;
}

TEST(ForgedCheckpoint, ASoundOneIsAccepted) { EXPECT_EQ(refusal_of(sound_checkpoint()), ""); }

TEST(ForgedCheckpoint, LeavesMustBeABalancedTree) {
  const std::vector<std::pair<std::vector<LeafRow>, std::string>> cases{
      {{}, "do not match"},
      {{{0, 0}}, "1 leaves cannot cover 2 root patches"},
      {{{0, 0}, {1, 2}}, "no leaf covers [3, 0, 0] on level 1"},
      {{{0, 0}, {0, 1}, {0, 1}}, "leaf 2 comes after"},
      {{{0, 1}, {0, 0}}, "leaf 0 is [1, 0, 0]"},
      {{{0, 0}, {0, 1, -5}}, "leaf 1 is [1, -5, 0]"},
      {{{0, 0}, {-1, 1}}, "leaf 1 is on level -1"},
      {{{0, 0}, {std::int64_t{1} << 32, 1}}, "leaf 1 is on level 4294967296"},
      {{{0, 0}, {3, 8}}, "where [4, 0, 0] on level 2 is due"},
      {{{0, 0}, {1, 2}, {2, 6}, {2, 7}}, "leaf 0 touches"}};  // Across the periodic boundary.
  for (const auto& [leaves, cause] : cases) {
    ForgedCheckpoint forged = sound_checkpoint();
    forged.leaves = leaves;
    forged.rates.resize(leaves.size(), 1);
    expect_rejected(forged, cause);
  }
}

TEST(ForgedCheckpoint, EveryPartMustLieInTheFile) {
  for (std::uint64_t at = offsetof(CheckpointHeader, record);
       at < offsetof(CheckpointHeader, unused); at += 8) {
    for (const std::uint64_t word : {std::uint64_t{1} << 40, ~std::uint64_t{0}}) {
      ForgedCheckpoint forged = sound_checkpoint();
      forged.header_edits = {{at, word}};
      expect_rejected(forged, "outside its data");
    }
  }
}

TEST(ForgedCheckpoint, EachLeafMustHaveOneRateAndOneState) {
  for (const std::vector<double>& rates : {std::vector<double>{1}, {1, 2, NAN}, {1, -2, 2}}) {
    ForgedCheckpoint forged = sound_checkpoint();
    forged.rates = rates;
    expect_rejected(forged, rates.size() == 1 ? "do not match" : "has the rate");
  }
  for (const std::size_t bytes : {0, 4, 640}) {
    ForgedCheckpoint forged = sound_checkpoint();
    forged.state_bytes = bytes;
    expect_rejected(forged, bytes == 0 ? "do not match" : "its problem needs 320");
  }
}

TEST(ForgedCheckpoint, TheRecordMustBeOneThatARunCouldWrite) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{number: [", "not YAML"},
      {"text", "no map"},
      {"{number: 2147483647}", "`number`"},
      {"{number: 0, step: many}", "`step`"},
      {"{number: 0, step: -1}", "`step`"},
      {"{number: 0, time: .nan}", "`time`"},
      {"{number: 0, time: -1}", "`time`"},
      {"{number: 0, dt: -1}", "`dt`"},
      {"{number: 0, time: 1, time_error: 1}", "`time_error`"},
      {"{number: 0, analysis_times: {slice: [0, .inf]}}", "`analysis_times`"}};
  for (const auto& [record, cause] : cases) {
    ForgedCheckpoint forged = sound_checkpoint();
    forged.record = record;
    expect_rejected(forged, cause);
  }
}

}  // namespace
}  // namespace dispatch
