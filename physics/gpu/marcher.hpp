// Launches the solver's GPU kernel: a copy that NVRTC has compiled, or else one of the program's
// own.
#pragma once

#include <optional>

#include "physics/gpu/fusion.hpp"

namespace dispatch {

/// A run keeps to one copy whatever its patch size, so that all patches round alike.
class Marcher {
 public:
  /// `own` may have no kernel. Without `facts`, none is compiled.
  Marcher(const SolverSetup& setup, const MarchLaunch& own, const std::optional<KernelFacts>& facts)
      : inputs_{setup.requests.fields, {}}, own_(own) {
    if (facts && setup.device.is_gpu()) fusion_.emplace(setup, *facts);
  }

  bool has_kernel() const { return own_.kernel != nullptr || is_compiled(); }
  Fused fused() const { return fusion_ ? fusion_->fused() : Fused{}; }

  /// `scheme` must be of the type that the kernels were made for.
  void advance(const void* scheme, const Job& job) const {
    const MarchLaunch launch = is_compiled() ? fusion_->launch() : own_;
    std::array<const void*, 5> arguments{scheme, &job.table,
                                         is_compiled() ? &fusion_->inputs() : &inputs_, &job.bunch,
                                         &launch.tile};
    job.stream.launch(
        launch.kernel, job.bunch.count * launch.tile.per_patch(job.table.layout.patch),
        launch.tile.threads() + launch.rim_threads, launch.shared_bytes, arguments.data());
  }

 private:
  bool is_compiled() const { return fusion_ && fusion_->is_compiled(); }

  MarchInputs inputs_;
  MarchLaunch own_;
  std::optional<Fusion> fusion_;
};

}  // namespace dispatch
