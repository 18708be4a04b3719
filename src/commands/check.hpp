// dispatch check: validates a problem and says what running it would take. Writes no file.
#pragma once

#include <string>
#include <vector>

#include "patches/platform/device.hpp"
#include "patches/platform/error.hpp"

namespace dispatch {

struct CheckOptions {
  std::string problem_file;
  std::vector<std::string> overrides;
  int ranks = 1;
  DeviceChoice device = DeviceChoice::automatic;
};

Status check_command(const CheckOptions& options);

}  // namespace dispatch
