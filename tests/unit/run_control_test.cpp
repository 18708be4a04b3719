#include <gtest/gtest.h>

#include <random>

#include "io/quantities.hpp"
#include "src/run/placement.hpp"
#include "src/run/resume_command.hpp"

namespace dispatch {
namespace {

TEST(Quantities, DurationsSurviveTheTripThroughText) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const auto seconds = static_cast<double>(random() % 1'000'000);
    ASSERT_EQ(parse_duration(duration_text(seconds)), seconds);
  }
  EXPECT_EQ(parse_duration("2-01:00:05"), 2 * 86400 + 3605);
  EXPECT_EQ(parse_duration("48:00:00"), 2 * 86400);
  for (const char* text : {"", "90", "10:00", "1:60:00", "-1:00:00", "1:00:00s", "1:00:00:00"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Quantities, SizesTakeBinaryAndDecimalUnits) {
  EXPECT_EQ(parse_size("4GiB"), std::uint64_t{4} << 30);
  EXPECT_EQ(parse_size("4g"), std::uint64_t{4} << 30);
  EXPECT_EQ(parse_size("1.5 MB"), 1'500'000);
  EXPECT_EQ(parse_size("123"), 123);
  for (const char* text : {"", "GiB", "0", "-1GiB", "4 cows", "4Gx", "nan", "inf", "1e30"}) {
    EXPECT_FALSE(parse_size(text)) << text;
  }
  EXPECT_EQ(size_text(std::uint64_t{3} << 29), "1.50 GiB");
  EXPECT_EQ(count_text(8'000'034'592), "8,000,034,592");
}

TEST(Placement, OnlyRanksWithACoreInCommonOnOneHostShare) {
  const std::vector<CoreSet> all{{"a", {0, 1}}, {"a", {0, 1}}, {"a", {2, 3}}, {"b", {0, 1}}};
  EXPECT_EQ(ranks_sharing_cores(all[0], all), 2);
  EXPECT_EQ(ranks_sharing_cores(all[2], all), 1);
  EXPECT_EQ(ranks_sharing_cores(all[3], all), 1);
}

TEST(ResumeCommand, ReplacesHowTheRunBeganAndQuotesTheRest) {
  using Words = std::vector<std::string>;
  EXPECT_EQ(
      resume_command({}, Words{"dispatch", "run", "it's.yaml", "--overwrite", "--set", "a=[1]"}),
      "dispatch run 'it'\\''s.yaml' --set 'a=[1]' --restart auto");
  EXPECT_EQ(resume_command(Words{"srun"}, Words{"dispatch", "run", "--restart", "c.h5", "a.yaml"}),
            "srun dispatch run a.yaml --restart auto");
  EXPECT_EQ(resume_command({}, Words{"dispatch", "run", "--restart=c.h5", "a.yaml"}),
            "dispatch run a.yaml --restart auto");
}

}  // namespace
}  // namespace dispatch
