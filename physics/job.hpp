#pragma once

#include "patches/platform/stream.hpp"
#include "patches/table.hpp"

namespace dispatch {

/// Where a launch works, and on what.
struct Job {
  const Stream& stream;
  const PatchTable& table;
  Bunch bunch;
};

}  // namespace dispatch
