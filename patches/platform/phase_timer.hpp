#pragma once

#include <chrono>
#include <map>
#include <string>

namespace dispatch {

/// Wall time by name. Names are string literals, so that timing a step allocates nothing.
using PhaseSeconds = std::map<std::string_view, double>;

/// While it lives, names a range for NVIDIA's profilers and adds to a phase's wall time.
class PhaseTimer {
 public:
  PhaseTimer(PhaseSeconds& seconds, const char* name);
  ~PhaseTimer();
  PhaseTimer(const PhaseTimer&) = delete;
  PhaseTimer& operator=(const PhaseTimer&) = delete;

 private:
  double& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace dispatch
