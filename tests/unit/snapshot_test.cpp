#include <gtest/gtest.h>

#include "io/files/hdf5.hpp"
#include "io/snapshot/series.hpp"
#include "patches/platform/error.hpp"
#include "tests/unit/fake_fields.hpp"

namespace dispatch {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPlenty = std::size_t{1} << 30;

template <class T>
std::vector<T> dataset(const fs::path& path, const std::string& name) {
  const hdf5::Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  const hdf5::Handle data(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  std::vector<T> values(H5Sget_simple_extent_npoints(hdf5::Handle(H5Dget_space(data))));
  hdf5::check(H5Dread(data, hdf5::type_of(T{}), H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return values;
}

void write_snapshot(const fs::path& path, const Problem& problem, FakeFields& fields,
                    std::size_t staging_limit) {
  Device device(DeviceChoice::cpu);
  SnapshotWriter writer(problem, fields, device, staging_limit);
  writer.begin(path);
  writer.finish();
}

/// The fields at the places that the file says its rows have.
std::vector<double> expected_values(const fs::path& path, const FakeFields& fields, int variable) {
  const auto levels = dataset<int>(path, "refine level");
  const auto index = dataset<std::int64_t>(path, "patch index");
  std::vector<double> values;
  for (std::size_t row = 0; row < levels.size(); ++row) {
    const PatchKey key{levels[row] - 1, {index[3 * row], index[3 * row + 1], index[3 * row + 2]}};
    std::ranges::copy(fields.values(variable, key), std::back_inserter(values));
  }
  return values;
}

TEST(Snapshot, LeavesHoldTheFieldsAndAncestorsTheirMeansOnRandomTrees) {
  const ScratchFolder folder;
  for (unsigned seed = 0; seed < 12; ++seed) {
    const int dimensions = 1 + static_cast<int>(seed % 3), splits = static_cast<int>(seed);
    const Problem problem = two_patch_problem(dimensions);
    FakeFields fields(problem.domain, splits, seed);
    const fs::path path = folder / "snapshot.hdf";
    write_snapshot(path, problem, fields, kPlenty);
    EXPECT_EQ(dataset<int>(path, "node type").size(), fields.leaves().size() + splits);
    // All positions are short binary fractions, so the means are exact.
    EXPECT_TRUE(dataset<double>(path, "dens") == expected_values(path, fields, 0)) << seed;
    EXPECT_TRUE(dataset<double>(path, "pres") == expected_values(path, fields, 4)) << seed;
  }
}

TEST(Snapshot, RowsAreLeavesThenAncestorsEachByLevelAndPointToTheirParents) {
  const FakeFields fields(two_patch_problem(3).domain, 40, 1);
  const SnapshotRows rows(fields.leaves(), fields.owners());
  const std::span<const PatchKey> keys = rows.keys;
  EXPECT_TRUE(std::ranges::is_sorted(keys.first(rows.leaves()), {}, &PatchKey::level));
  EXPECT_TRUE(std::ranges::is_sorted(keys.subspan(rows.leaves()), {}, &PatchKey::level));
  for (int row = 0; row < rows.size(); ++row) {
    const auto [level, index] = keys[row];
    if (level == 0) continue;
    EXPECT_EQ(keys[rows.parents[row]],
              (PatchKey{level - 1, {index[0] / 2, index[1] / 2, index[2] / 2}}));
  }
}

TEST(Snapshot, TheStagingLimitChangesNoByte) {
  const ScratchFolder folder;
  const Problem problem = two_patch_problem(2);
  FakeFields fields(problem.domain, 9, 2);
  write_snapshot(folder / "whole.hdf", problem, fields, kPlenty);
  for (const std::size_t limit : {1, 7'000, 100'000}) {
    write_snapshot(folder / "pieces.hdf", problem, fields, limit);
    EXPECT_TRUE(read_text(folder / "pieces.hdf") == read_text(folder / "whole.hdf")) << limit;
  }
}

TEST(Snapshot, ShowsTheStateAtItsBeginningAndGetsItsNameOnlyWhenWhole) {
  const ScratchFolder folder;
  const Problem problem = two_patch_problem(2);
  FakeFields fields(problem.domain, 3, 3);
  Device device(DeviceChoice::cpu);
  SnapshotWriter writer(problem, fields, device, kPlenty);
  const fs::path path = folder / "snapshot.hdf";
  writer.begin(path);
  fields.offset = 100;
  EXPECT_FALSE(fs::exists(path));
  writer.finish();
  fields.offset = 0;
  EXPECT_TRUE(dataset<double>(path, "velz") == expected_values(path, fields, 3));
  EXPECT_FALSE(fs::exists(partial_path(path)));
}

TEST(Snapshot, OneThatIsAbandonedLeavesNothing) {
  const ScratchFolder folder;
  const Problem problem = two_patch_problem(1);
  FakeFields fields(problem.domain, 0, 0);
  Device device(DeviceChoice::cpu);
  SnapshotWriter(problem, fields, device, kPlenty).begin(folder / "snapshot.hdf");
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(BackgroundWriter, AFailureSkipsLaterJobsAndReachesTheCaller) {
  Device device(DeviceChoice::cpu);
  BackgroundWriter writer(device, 64);
  std::vector<int> done;
  writer.submit([&] { done.push_back(1); });
  writer.submit([] { throw Error(Status::io_failure, "the disk is full"); });
  writer.submit([&] { done.push_back(3); });
  EXPECT_THROW(writer.finish(), Error);
  EXPECT_EQ(done, std::vector{1});
}

TEST(SnapshotTimes, AreMultiplesOfTheIntervalWithNoSliverBeforeTheEnd) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 500; ++trial) {
    const int hundredths = 1 + static_cast<int>(random() % 99);
    const int count = 1 + static_cast<int>(random() % 200);
    // As a user would type them, so that count * interval may miss the end on either side.
    const double interval = hundredths / 100.0, end = hundredths * count / 100.0;
    double time = 0;
    for (int k = 1; k <= count; ++k) {
      time = next_output_time(time, interval, end);
      ASSERT_EQ(time, k < count ? k * interval : end) << interval << " to " << end;
    }
  }
}

TEST(SnapshotTimes, AfterARestartSkipTheMultipleThatWasTheEnd) {
  EXPECT_EQ(next_output_time(0.35, 0.05, 1), 8 * 0.05);
  EXPECT_EQ(next_output_time(0.35, 0.1, 1), 4 * 0.1);
  EXPECT_EQ(next_output_time(0.35, std::nullopt, 1), 1);
}

}  // namespace
}  // namespace dispatch
