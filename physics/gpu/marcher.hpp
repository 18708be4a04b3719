// Chooses a copy of the solver's GPU kernel, and launches it. Include it from .cu files only.
#pragma once

#include "patches/platform/cuda.hpp"
#include "physics/gpu/fusion.hpp"

#ifdef __CUDACC__
#include "physics/gpu/march_kernel.hpp"
#endif

namespace dispatch {

#ifdef __CUDACC__

/// A run keeps to one copy whatever its patch size, so that all patches round alike.
template <class Scheme>
class Marcher {
  using Shape = typename Scheme::Shape;
  using Equations = decltype(Scheme::equations);

 public:
  Marcher(const Scheme& scheme, const SolverSetup& setup) : inputs_{setup.requests.fields, {}} {
    if (!setup.device.is_gpu()) return;
    choose_own_copy(scheme, setup);
    if constexpr (GasLike<Equations> && !kRegisterLimited<Shape>) {
      fusion_.emplace(setup, kernel_facts<Scheme>(scheme));
    }
  }

  Fused fused() const { return fusion_ ? fusion_->fused() : Fused{}; }

  void advance(const Scheme& scheme, const Job& job) const {
    const bool fuses = fusion_ && fusion_->is_compiled();
    const MarchLaunch launch = fuses ? fusion_->launch() : launch_;
    std::array<const void*, 5> arguments{&scheme, &job.table, fuses ? &fusion_->inputs() : &inputs_,
                                         &job.bunch, &launch.tile};
    job.stream.launch(
        launch.kernel, job.bunch.count * launch.tile.per_patch(job.table.layout.patch),
        launch.tile.threads() + kRimThreads<Shape>, launch.shared_bytes, arguments.data());
  }

 private:
  static constexpr unsigned kGeneral = march::kKeepsMassFluxes | march::kUsesAnyScratch;

  void choose_own_copy(const Scheme& scheme, const SolverSetup& setup) {
    constexpr int kRoomyBytes = tile_limits<Shape>().entries * entry_bytes<Shape>() + kHeaderBytes;
    if (const std::size_t room = setup.device.shared_memory(); room < kRoomyBytes) {
      if constexpr (kRoomyBytes > kMiddleSharedMemory) {
        if (room >= kMiddleSharedMemory)
          return use<kGeneral, kMiddleSharedMemory>(setup.domain.patch);
      }
      return use<kGeneral, kLeastSharedMemory>(setup.domain.patch);
    }
    if constexpr (Shape::kDimensions == 3) {
      const CoupledFields& fields = inputs_.fields;
      if (scheme.has_default_choices() && !fields.acceleration.exists() &&
          !fields.face_velocity.exists()) {
        return use<march::kDefaultChoices | march::kKeepsMassFluxes>(setup.domain.patch);
      }
    }
    use<kGeneral>(setup.domain.patch);
  }

  template <unsigned Options, int Room = kMostSharedMemory>
  void use(int patch) {
    constexpr TileLimits kLimits = tile_limits<Shape, Room>();
    const auto kernel = advance_patches<
        MarchPlan<Scheme, kLimits.threads, kLimits.blocks, kLimits.entries, Options>>;
    const int bytes = kLimits.entries * entry_bytes<Shape>();
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
          "reserving shared memory");
    const auto resident = [&](int threads) {
      int blocks = 0;
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel,
                                                          threads + kRimThreads<Shape>, bytes),
            "sizing a kernel");
      return blocks;
    };
    launch_ = {reinterpret_cast<const void*>(kernel),
               choose_tile(Shape::kDimensions, patch, Shape::kFaces > 1, kLimits, resident), bytes};
  }

  MarchInputs inputs_;
  MarchLaunch launch_;
  std::optional<Fusion> fusion_;
};

#else

/// Without CUDA no stream is on a GPU, so this is never asked to advance.
template <class Scheme>
struct Marcher {
  Marcher(const Scheme& /*scheme*/, const SolverSetup& /*setup*/) {}
  Fused fused() const { return {}; }
  void advance(const Scheme& /*scheme*/, const Job& /*job*/) const {}
};

#endif

}  // namespace dispatch
