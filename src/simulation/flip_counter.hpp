#pragma once

#include "patches/mesh/next_mesh.hpp"

namespace dispatch {

/// Notices a patch that is refined and merged in turn at every regrid.
class FlipCounter {
 public:
  static constexpr int kMostFlips = 12;

  /// Whether an own patch would have flipped too often after a change of its level by -1, 0 or 1.
  bool is_too_often(int patch, int change) const {
    return std::abs(after(patch, change)) > kMostFlips;
  }

  /// For each regrid, before the mesh changes.
  void count(const Mesh& mesh, std::span<const std::int8_t> targets) {
    std::vector<std::int8_t> next;
    next.reserve(mesh.own_count());
    for (int patch = 0; patch < mesh.own_count(); ++patch) {
      const int change = targets[patch] - mesh.level(patch);
      const int flips = std::clamp(after(patch, change), -kMostFlips, kMostFlips);
      for (int n = change == 0 ? 1 : successors(mesh, patch, targets[patch]); n > 0; --n) {
        next.push_back(static_cast<std::int8_t>(flips));
      }
    }
    flips_ = std::move(next);
    has_counted_ = true;
  }
  void follow(const Move& move) {
    if (has_counted_) move.carry(flips_);
  }

 private:
  int after(int patch, int change) const {
    const int before = flips_.empty() ? 0 : flips_[patch];
    return before * change < 0 ? change - before : change;
  }

  /// For each own patch, in how many regrids in a row its place has changed. Negative if the last
  /// has merged it.
  std::vector<std::int8_t> flips_;
  bool has_counted_ = false;
};

}  // namespace dispatch
