#pragma once

#include "patches/platform/stream.hpp"
#include "patches/table.hpp"

namespace dispatch {

/// For a kernel that lets up to `teams` share a patch. Where few are due, one each leaves the card
/// idle.
inline Bunch spread(Bunch bunch, const Stream& stream, int teams) {
  constexpr int kFewPatches = 400;
  if (stream.is_gpu() && bunch.count < kFewPatches) bunch.teams = teams;
  return bunch;
}

}  // namespace dispatch
