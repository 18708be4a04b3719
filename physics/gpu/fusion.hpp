// Plans a copy of the solver's GPU kernel that also does the work of a problem's packages, and has
// it compiled at set-up.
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
};

/// What the plan must know of the plain kernel.
struct KernelFacts {
  std::string scheme, header;
  bool has_default_choices = false;
  bool has_edges = false;
  int entry_bytes = 0;
  TileLimits limits;
};

template <class Scheme>
KernelFacts kernel_facts(const Scheme& scheme) {
  using Shape = typename Scheme::Shape;
  return {name_of(typeid(Scheme)),      decltype(Scheme::equations)::kHeader,
          scheme.has_default_choices(), Shape::kFaces > 1,
          entry_bytes<Shape>(),         tile_limits<Shape>()};
}

class Fusion {
 public:
  /// Asks for no kernel if there is nothing to fuse.
  Fusion(const SolverSetup& setup, const KernelFacts& plain);

  /// The others mean nothing unless this holds.
  bool is_compiled() const { return module_.find(typeid(Fusion)) != nullptr; }
  Fused fused() const { return is_compiled() ? fused_ : Fused{}; }
  MarchLaunch launch() const { return {module_.find(typeid(Fusion)), tile_, shared_bytes_}; }
  const MarchInputs& inputs() const { return inputs_; }

 private:
  KernelModule& module_;
  MarchInputs inputs_;
  Fused fused_;
  Tile tile_;
  int shared_bytes_ = 0;
};

}  // namespace dispatch
