#pragma once

#include "patches/exchange/exchange.hpp"
#include "scheduler/kernels.hpp"

namespace dispatch {

/// After an advance that has left some rates infinite: a few rounds of first-order flux correction
/// among the patches that were due, then floors.
class FofcRounds {
 public:
  FofcRounds(Fields& fields, Channel& channel, Scheduler& scheduler, const Kernels& kernels);

  /// Gets the memory for a mesh, on which the channel can carry the `largest` route.
  void reserve(const Mesh& next, const Route& largest);
  /// On all ranks at once, with messages only between neighbours. Leaves the rates of the changed
  /// patches on their way to the host.
  void run();

 private:
  /// Fills `failed_` for the own patches.
  void find_failures();
  void correct(int round);

  Fields& fields_;
  Channel& channel_;
  Scheduler& scheduler_;
  const Kernels& kernels_;
  std::vector<std::int8_t> failed_, ever_failed_;  ///< By patch.
  PatchList failing_, affected_;
  LoadedRoute end_states_;
};

}  // namespace dispatch
