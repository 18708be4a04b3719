#pragma once

namespace dispatch {

struct SchedulerSettings {
  int bunch = 512;      ///< Most patches in one kernel launch, 1 to 4096.
  int streams = 4;      ///< 1 to 128.
  bool graphs = false;  ///< Replay launch sequences that repeat as CUDA graphs.
};

enum class Stepping { global, local };

}  // namespace dispatch
