#pragma once

namespace dispatch {

constexpr int kLargestBunch = 4096;

struct SchedulerSettings {
  int bunch = 512;      ///< Most patches in one kernel launch.
  int streams = 4;      ///< 1 to 128.
  bool graphs = false;  ///< Replay launch sequences that repeat as CUDA graphs.
};

enum class Stepping { global, local };

}  // namespace dispatch
