#include <gtest/gtest.h>

#include <set>

#include "io/history.hpp"
#include "io/run_directory.hpp"
#include "patches/platform/error.hpp"
#include "tests/unit/fake_fields.hpp"

namespace dispatch {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

void create(const ScratchFolder& folder, const Names& files) {
  for (const std::string& name : files) {
    fs::create_directories((folder / name).parent_path());
    const File file(folder / name, File::Mode::create);
  }
}

Names files_in(const ScratchFolder& folder) {
  Names files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.path())) {
    if (!entry.is_directory()) files.insert(entry.path().lexically_relative(folder.path()));
  }
  return files;
}

TEST(History, NumbersSurviveTheTripThroughTextAndNamesStayOneField) {
  const ScratchFolder folder;
  HistoryFile(folder / "history.csv").append({{"step", 12}, {"a,\"b\"", 0.1 + 0.2}});
  HistoryFile(folder / "history.csv").append({{"step", 1e15}, {"a,\"b\"", -1e-300}});
  EXPECT_EQ(read_text(folder / "history.csv"),
            "step,\"a,\"\"b\"\"\"\n12,0.30000000000000004\n1000000000000000,-1e-300\n");
}

TEST(History, SplitsAfterAStepAndDropsHalfARow) {
  const std::string text = "step,x\n0,1\n10,2\n20,3\n3";
  EXPECT_EQ(split_history(text, 10).kept, "step,x\n0,1\n10,2\n");
  EXPECT_EQ(split_history(text, 19).later, "step,x\n20,3\n");
  EXPECT_EQ(split_history(text, 99).kept, "step,x\n0,1\n10,2\n20,3\n");
  EXPECT_EQ(split_history(text, 99).later, "");
  EXPECT_EQ(split_history(text, -1).kept, "");
  EXPECT_EQ(split_history("ste", 5).kept, "");
}

TEST(AnalysisFile, IsKnownByItsNameWhateverTheRunAndTheEntryAreCalled) {
  std::mt19937 random(7);
  const auto word = [&] {
    const std::array<std::string, 5> parts{"_", "0001", "slice", "a", "_profile_"};
    return parts[random() % 5] + parts[random() % 5] + parts[random() % 5];
  };
  for (int trial = 0; trial < 300; ++trial) {
    const std::string run = word();
    const AnalysisFile file{"slice_" + word(), static_cast<int>(random() % 20'000), ".png"};
    const AnalysisFile found = AnalysisFile::from_name(run, file.name(run)).value();
    EXPECT_EQ(std::tie(found.series, found.number), std::tie(file.series, file.number));
    EXPECT_FALSE(AnalysisFile::from_name(run, file.name(run) + ".png"));
    EXPECT_FALSE(AnalysisFile::from_name(run, file.name(run + "b")));
  }
}

TEST(RunDirectory, RemovesTheFilesOfRunsAndNoOthers) {
  const ScratchFolder folder;
  const Names users{"notes.txt",           "checkpoint_0001.h5.bak",      "checkpoint_1.h5",
                    "history.csv.2",       "keep_hdf5_plt_cnt_0001.hdf",  "plot.partial",
                    "superseded/mine.txt", "a_hdf5_plt_cnt_0001.hdf.png", "other.hdf.series"};
  create(folder, users);
  const RunDirectory directory(folder.path(), "a");
  EXPECT_NO_THROW(directory.require_vacant());
  create(folder, {"history.csv", "summary.json", "problem.yaml", "checkpoint_12345.h5",
                  "a_hdf5_plt_cnt_0001.hdf.partial", "old.hdf.series", "old_hdf5_plt_cnt_0000.hdf",
                  "superseded/history.csv.2", "superseded/old_hdf5_plt_cnt_0001.hdf"});
  EXPECT_THROW(directory.require_vacant(), Error);
  directory.remove_run_files();
  EXPECT_EQ(files_in(folder), users);
}

TEST(RunDirectory, RewindingTwiceLosesNothing) {
  const ScratchFolder folder;
  const RunDirectory directory(folder.path(), "a");
  create(folder, {"checkpoint_0001.h5", "checkpoint_0002.h5", "checkpoint_0003.h5.partial",
                  "a_hdf5_plt_cnt_0000.hdf", "summary.json"});
  for (int attempt = 0; attempt < 2; ++attempt) {
    create(folder, {"a_hdf5_plt_cnt_0001.hdf"});
    directory.rewind({.checkpoints = 2, .snapshots = 1});
  }
  EXPECT_EQ(files_in(folder),
            (Names{"checkpoint_0001.h5", "a_hdf5_plt_cnt_0000.hdf", "superseded/checkpoint_0002.h5",
                   "superseded/a_hdf5_plt_cnt_0001.hdf", "superseded/a_hdf5_plt_cnt_0001.hdf.2"}));
}

TEST(RunDirectory, KeepsTheTwoHighestCheckpointsByNumber) {
  const ScratchFolder folder;
  create(folder, {"checkpoint_9998.h5", "checkpoint_9999.h5", "checkpoint_10000.h5"});
  RunDirectory(folder.path(), "a").remove_all_but_two_checkpoints();
  EXPECT_EQ(files_in(folder), (Names{"checkpoint_9999.h5", "checkpoint_10000.h5"}));
}

TEST(DirectoryLock, AdmitsOneHolderAtATimeAndLeavesNoFile) {
  const ScratchFolder folder;
  for (int turn = 0; turn < 2; ++turn) {
    const DirectoryLock lock(folder.path());
    EXPECT_THROW(DirectoryLock{folder.path()}, Error);
    EXPECT_THROW(DirectoryLock{folder.path()}, Error);
  }
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

}  // namespace
}  // namespace dispatch
