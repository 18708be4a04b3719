// Which patches each kind of tick advances, corrects and sends, kept until the table changes.
#pragma once

#include "patches/exchange/exchange.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/tick_routes.hpp"

namespace dispatch {

/// What happens at a tick that is a multiple of 2^n, and of no higher power of two.
struct TickPlan {
  /// The due patches, in the order in which they advance. The border has neighbours on other ranks.
  enum Group {
    kInterior,     ///< While the start states travel.
    kFirstBorder,  ///< Needs only their first wave.
    kSecondBorder,
    kLastInterior,  ///< While the border's outcomes travel.
    kGroups,
  };

  explicit TickPlan(Fields& fields);

  std::array<PatchList, kGroups> due;
  PatchList collecting;  ///< Patches with a face whose owner is due.
  PatchList refluxing;   ///< Patches to reflux at this tick.
  LoadedRoute first_wave, second_wave, outcomes;
};

class TickPlans {
 public:
  /// For time bins up to `depth`.
  TickPlans(Fields& fields, Scheduler& scheduler, int depth);

  /// Gets the memory for any time bins on a mesh.
  void reserve(const Mesh& next, const TickRoutes& largest);
  /// With the neighbouring ranks. Remakes the plans if the mesh or the time bins have changed.
  void refresh();

  int longest_due_bin(unsigned tick) const;
  TickPlan& at(unsigned tick) { return plans_[longest_due_bin(tick)]; }

 private:
  struct Roles;

  void plan_groups(int longest_bin, const Roles& roles);
  void plan_corrections(int longest_bin, const Roles& roles);

  Fields& fields_;
  Scheduler& scheduler_;
  std::int64_t version_ = -1;
  std::vector<TickPlan> plans_;
};

}  // namespace dispatch
