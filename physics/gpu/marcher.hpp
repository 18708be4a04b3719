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
  using Traits = MarchTraits<Scheme>;
  using Equations = typename Scheme::Equations;

 public:
  Marcher(const Scheme& scheme, const SolverSetup& setup, bool compiles) : inputs_{setup.requests.fields, {}} {
    if (!setup.device.is_gpu()) return;
    if constexpr (Scheme::kIsPlain) choose_own_copy(scheme, setup);
    if constexpr (GasLike<Equations>) {
      if (compiles) fusion_.emplace(setup, kernel_facts<Scheme>(scheme));
    }
  }

  bool has_kernel() const { return Scheme::kIsPlain || (fusion_ && fusion_->is_compiled()); }
  Fused fused() const { return fusion_ ? fusion_->fused() : Fused{}; }

  void advance(const Scheme& scheme, const Job& job) const {
    const bool fuses = fusion_ && fusion_->is_compiled();
    const MarchLaunch launch = fuses ? fusion_->launch() : launch_;
    std::array<const void*, 5> arguments{&scheme, &job.table, fuses ? &fusion_->inputs() : &inputs_,
                                         &job.bunch, &launch.tile};
    job.stream.launch(
        launch.kernel, job.bunch.count * launch.tile.per_patch(job.table.layout.patch),
        launch.tile.threads() + Traits::kRimThreads, launch.shared_bytes, arguments.data());
  }

 private:
  void choose_own_copy(const Scheme& scheme, const SolverSetup& setup) {
    constexpr int kRoomyBytes = tile_limits<Scheme>().entries * Traits::kEntryBytes + kHeaderBytes;
    if (const std::size_t room = setup.device.shared_memory(); room < kRoomyBytes) {
      if constexpr (kRoomyBytes > kMiddleSharedMemory) {
        if (room >= kMiddleSharedMemory)
          return use<march::kGeneral, kMiddleSharedMemory>(setup.layout);
      }
      return use<march::kGeneral, kLeastSharedMemory>(setup.layout);
    }
    if constexpr (Shape::kDimensions == 3) {
      const CoupledFields& fields = inputs_.fields;
      if (scheme.has_default_choices() && !fields.acceleration.exists() &&
          !fields.face_velocity.exists()) {
        return use<march::kDefaultChoices | march::kKeepsMassFluxes>(setup.layout);
      }
    }
    use<march::kGeneral>(setup.layout);
  }

  template <unsigned Options, int Room = kMostSharedMemory>
  void use(const Layout& layout) {
    constexpr TileLimits kLimits = tile_limits<Scheme, Room>();
    const auto kernel = advance_patches<
        MarchPlan<Scheme, kLimits.threads, kLimits.blocks, kLimits.entries, Options>>;
    const int bytes = kLimits.entries * Traits::kEntryBytes;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
          "reserving shared memory");
    const auto resident = [&](int threads) {
      int blocks = 0;
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel,
                                                          threads + Traits::kRimThreads, bytes),
            "sizing a kernel");
      return blocks;
    };
    launch_ = {reinterpret_cast<const void*>(kernel),
               choose_tile(layout, kLimits, resident), bytes};
  }

  MarchInputs inputs_;
  MarchLaunch launch_;
  std::optional<Fusion> fusion_;
};

#else

/// Without CUDA no stream is on a GPU, so this is never asked to advance.
template <class Scheme>
struct Marcher {
  Marcher(const Scheme& /*scheme*/, const SolverSetup& /*setup*/, bool /*compiles*/) {}
  bool has_kernel() const { return false; }
  Fused fused() const { return {}; }
  void advance(const Scheme& /*scheme*/, const Job& /*job*/) const {}
};

#endif

}  // namespace dispatch
