// The copies of the solver's GPU kernel that the program holds. Include it from .cu files only.
#pragma once

#include "patches/platform/cuda.hpp"
#include "physics/gpu/fusion.hpp"

#ifdef __CUDACC__
#include "physics/gpu/march_kernel.hpp"
#endif

namespace dispatch {

#ifdef __CUDACC__

template <class Scheme, unsigned Options, int Room = kMostSharedMemory>
MarchLaunch own_copy(const Layout& layout) {
  using Traits = MarchTraits<Scheme>;
  constexpr TileLimits kLimits = tile_limits<Scheme, Room>();
  const auto kernel =
      advance_patches<MarchPlan<Scheme, kLimits.threads, kLimits.blocks, kLimits.entries, Options>>;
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
  return {reinterpret_cast<const void*>(kernel), choose_tile(layout, kLimits, resident), bytes,
          Traits::kRimThreads};
}

template <class Scheme>
MarchLaunch choose_own_copy(const Scheme& scheme, const SolverSetup& setup) {
  if (!setup.device.is_gpu()) return {};
  constexpr int kRoomyBytes =
      tile_limits<Scheme>().entries * MarchTraits<Scheme>::kEntryBytes + kHeaderBytes;
  if (const std::size_t room = setup.device.shared_memory(); room < kRoomyBytes) {
    if constexpr (kRoomyBytes > kMiddleSharedMemory) {
      if (room >= kMiddleSharedMemory)
        return own_copy<Scheme, march::kGeneral, kMiddleSharedMemory>(setup.layout);
    }
    return own_copy<Scheme, march::kGeneral, kLeastSharedMemory>(setup.layout);
  }
  if constexpr (Scheme::Shape::kDimensions == 3) {
    const CoupledFields& fields = setup.requests.fields;
    if (scheme.has_default_choices() && !fields.acceleration.exists() &&
        !fields.face_velocity.exists()) {
      return own_copy<Scheme, march::kDefaultChoices | march::kKeepsMassFluxes>(setup.layout);
    }
  }
  return own_copy<Scheme, march::kGeneral>(setup.layout);
}

#else

template <class Scheme>
MarchLaunch choose_own_copy(const Scheme& /*scheme*/, const SolverSetup& /*setup*/) {
  return {};
}

#endif

}  // namespace dispatch
