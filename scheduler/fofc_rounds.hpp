#pragma once

#include "patches/exchange/exchange.hpp"
#include "scheduler/kernels.hpp"

namespace dispatch {

/// After an advance that has left some rates infinite: a few rounds of first-order flux correction
/// among the patches that were due, then floors.
class FofcRounds {
 public:
  FofcRounds(Fields& fields, Exchange& exchange, Scheduler& scheduler, const Kernels& kernels);

  /// Gets the memory for its lists, so that a step on one rank need not. Does not communicate.
  void reserve();
  /// Collective. Leaves the rates of the changed patches on their way to the host.
  void run(int longest_due_bin);

 private:
  /// Whether any patch of any rank has failed. Fills `failed_`.
  bool find_failures();
  void correct(int round);

  Fields& fields_;
  Exchange& exchange_;
  Scheduler& scheduler_;
  const Kernels& kernels_;
  std::vector<std::int8_t> failed_, ever_failed_;  ///< By leaf.
  PatchList failing_, affected_;
  LoadedRoute end_states_;
};

}  // namespace dispatch
