#include <gtest/gtest.h>

#include "io/checkpoint/changes.hpp"
#include "io/checkpoint/reader.hpp"
#include "io/checkpoint/writer.hpp"
#include "patches/platform/error.hpp"
#include "tests/unit/fake_fields.hpp"

namespace dispatch {
namespace {

namespace fs = std::filesystem;

template <class Work>
Status status_of(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.status();
  }
  return Status::finished;
}

class CheckpointFile : public testing::Test {
 protected:
  void SetUp() override {
    record.number = 12;
    record.clock = {0.1 + 0.2, -1e-310, 1.0 / 3, 7, std::int64_t{1} << 60, 5};
    record.fallback_cells = 3;
    record.snapshot_times = {0, 3 * 0.1};
    record.seconds = {2.5, 0.25, {{"halo: pack", 0.5}}};
    write_checkpoint(path, problem, record, fields);
  }
  Status status_of_opening() const {
    return status_of([&] { const Checkpoint checkpoint(path); });
  }

  ScratchFolder folder;
  fs::path path = folder / "checkpoint.h5";
  Problem problem = two_patch_problem(1);
  FakeFields fields{problem.domain, 5, 1};
  RunRecord record;
};

TEST_F(CheckpointFile, GivesBackEveryBit) {
  const Checkpoint checkpoint(path);
  EXPECT_EQ(record_text(checkpoint.record()), record_text(record));
  EXPECT_EQ(checkpoint.record().clock.time, record.clock.time);
  EXPECT_EQ(checkpoint.record().clock.time_error, record.clock.time_error);
  EXPECT_EQ(checkpoint.record().snapshot_times, record.snapshot_times);
  EXPECT_EQ(checkpoint.problem_yaml(), problem.resolved_yaml);
  EXPECT_TRUE(std::ranges::equal(checkpoint.leaves(), fields.leaves()));
  EXPECT_TRUE(std::ranges::equal(checkpoint.rates(), fields.rates()));
  std::vector<std::byte> saved(3 * fields.state_bytes()), original(saved.size());
  checkpoint.read_states(2, saved);
  fields.read_state(2, 3, original);
  EXPECT_EQ(saved, original);
}

TEST_F(CheckpointFile, AFlippedBitIsCaughtInEveryByte) {
  std::string bytes = read_text(path);
  const File file(path, File::Mode::write);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const auto flip = [&] {
      bytes[at] = static_cast<char>(bytes[at] ^ 1 << at % 8);
      file.write(at, std::as_bytes(std::span(&bytes[at], 1)));
    };
    flip();
    ASSERT_EQ(status_of_opening(), Status::io_failure) << "byte " << at;
    flip();
  }
  EXPECT_EQ(status_of_opening(), Status::finished);
}

TEST_F(CheckpointFile, AnyOtherLengthIsCaught) {
  const std::uintmax_t size = fs::file_size(path);
  for (const std::uintmax_t length :
       {size + 1, size - 1, size / 2, size / 100, std::uintmax_t{0}}) {
    fs::resize_file(path, length);
    EXPECT_EQ(status_of_opening(), Status::io_failure) << length;
  }
}

TEST_F(CheckpointFile, ALaterFormatIsRefusedAndNotTakenForDamage) {
  CheckpointHeader header;
  File(path, File::Mode::read).read(0, std::as_writable_bytes(std::span(&header, 1)));
  ++header.version;
  header.own_checksum = checksum_of_header(header);
  File(path, File::Mode::write).write(0, std::as_bytes(std::span(&header, 1)));
  EXPECT_EQ(status_of_opening(), Status::bad_input);
}

std::string objection_to(const std::vector<std::string>& changes) {
  try {
    require_resumable(two_patch_problem(1), {.time = 0.5, .step = 10},
                      two_patch_problem(1, changes), "the checkpoint");
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(RestartChanges, ThoseThatCannotWorkAreRefusedByName) {
  for (const std::string change :
       {"name=other", "physics.equations=mhd", "physics.gamma=1.4", "mesh.cells=[64]",
        "mesh.lower=[-1]", "mesh.upper=[2]", "mesh.patch=32", "mesh.boundary=outflow",
        "solver.precision=single", "initial.pressure=2", "time.end=0.4", "time.max_steps=9"}) {
    const std::string objection = objection_to({change});
    EXPECT_TRUE(objection.starts_with(change.substr(0, change.find('=')))) << change << objection;
  }
}

TEST(RestartChanges, TheRestAreAllowed) {
  for (const std::string change :
       {"time.end=0.5", "time.max_steps=10", "time.stepping=local", "output.history.steps=3",
        "solver.cfl=0.4", "solver.riemann=hll", "scheduler.bunch=64", "initial.pressure=2/2",
        "refinement={levels: 1, criteria: [{jump: density, refine_above: 1}]}"}) {
    EXPECT_EQ(objection_to({change}), "") << change;
  }
}

}  // namespace
}  // namespace dispatch
