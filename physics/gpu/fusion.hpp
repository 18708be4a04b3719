// Plans a copy of the solver's GPU kernel for a problem's scheme, which also does the work of its
// packages, and has it compiled at set-up.
#pragma once

#include "physics/gpu/march_inputs.hpp"
#include "physics/gpu/policy.hpp"
#include "physics/jit/runtime_compiler.hpp"
#include "physics/solver.hpp"

namespace dispatch {

struct MarchLaunch {
  const void* kernel = nullptr;
  Tile tile;
  int shared_bytes = 0;
  int rim_threads = 0;  ///< Beyond those of the tile.
};

/// What the plan must know of the plain kernel.
struct KernelFacts {
  std::string scheme, header;
  bool has_default_choices = false;
  bool has_own_copy = false;  ///< In the program.
  bool can_fuse = false;
  int shown_planes = 1, entry_bytes = 0, state_bytes = 0;
  TileLimits limits;
};

template <class Scheme>
KernelFacts kernel_facts(const Scheme& scheme) {
  using Traits = MarchTraits<Scheme>;
  return {name_of(typeid(Scheme)), Scheme::Equations::kHeader, scheme.has_default_choices(),
          Scheme::kIsPlain,        !Traits::kIsLargest,        Traits::kShownPlanes,
          Traits::kEntryBytes,     Traits::kStateBytes,        tile_limits<Scheme>()};
}

class Fusion {
 public:
  /// Asks for no kernel if the program's own will do.
  Fusion(const SolverSetup& setup, const KernelFacts& plain);

  /// The others mean nothing unless this holds.
  bool is_compiled() const { return module_.find(typeid(Fusion)) != nullptr; }
  Fused fused() const { return is_compiled() ? fused_ : Fused{}; }
  MarchLaunch launch() const { return {module_.find(typeid(Fusion)), tile_, shared_bytes_}; }
  const MarchInputs& inputs() const { return inputs_; }

 private:
  /// False if no tile that is large enough fits the card.
  bool ask_for_kernel(const SolverSetup& setup, const KernelFacts& plain, unsigned options);

  KernelModule& module_;
  MarchInputs inputs_;
  Fused fused_;
  Tile tile_;
  int shared_bytes_ = 0;
};

}  // namespace dispatch
