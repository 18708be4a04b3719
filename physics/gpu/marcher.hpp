// The solver's GPU kernel and its launch. Include it from .cu files only.
#pragma once

#include "patches/platform/cuda.hpp"
#include "physics/solver.hpp"

#ifdef __CUDACC__
#include "physics/gpu/march.hpp"
#include "physics/gpu/policy.hpp"
#endif

namespace dispatch {

#ifdef __CUDACC__

/// What a copy of the kernel is compiled for.
enum class Variant {
  uniform,    ///< The default limiter and Riemann solver, and no gravity.
  recording,  ///< The same with flux registers or scalars.
  general,
  compact,  ///< Any choices, on a card with little shared memory.
};

template <class Scheme, Variant Kind>
constexpr TileLimits kLimits = tile_limits<typename Scheme::Shape, Kind == Variant::compact>();

template <class Column>
struct BlockOfThreads {
  Column column;

  template <class Phase>
  __device__ __forceinline__ void each(const Phase& phase) {
    phase(column);
    __syncthreads();
  }
};

/// Rates are positive, so they are ordered as their bits are.
__device__ inline void raise_rate(double* largest, double rate) {
  for (int gap = 16; gap > 0; gap /= 2) rate = max(rate, __shfl_down_sync(~0U, rate, gap));
  if (threadIdx.x % 32 != 0 || rate == 0) return;
  atomicMax(reinterpret_cast<unsigned long long*>(largest), __double_as_longlong(rate));
}

template <class Scheme, Variant Kind>
__global__ void __launch_bounds__((kLimits<Scheme, Kind>.threads), (kLimits<Scheme, Kind>.blocks))
    advance_patches(const __grid_constant__ Scheme scheme, const __grid_constant__ PatchTable table,
                    const Bunch bunch, const Tile tile) {
  using Shape = typename Scheme::Shape;
  using Thread = Column<Scheme, kLimits<Scheme, Kind>.entries, Kind != Variant::uniform,
                        Kind >= Variant::general>;
  extern __shared__ __align__(16) std::byte planes[];
  __shared__ BlockHeader<Shape> header;

  const int tiles = tile.per_patch(table.layout.patch);
  const int item = blockIdx.x / tiles;
  const int patch = bunch.patches[item];
  const int thread = threadIdx.x;
  header.fill(table, patch, bunch.first_scratch + item, Team{thread, tile.threads()});
  BlockOfThreads<Thread> threads{{Kind < Variant::general ? scheme.with_default_choices() : scheme,
                                  table, tile, patch, static_cast<int>(blockIdx.x) - item * tiles,
                                  thread, header, reinterpret_cast<typename Shape::Real*>(planes)}};
  __syncthreads();
  advance_tile<Thread>(threads, table.layout.patch);
  raise_rate(&table.rates[patch], threads.column.rate());
}

/// A run keeps to one variant whatever its patch size, so that all patches round alike.
template <class Scheme>
class Marcher {
  using Shape = typename Scheme::Shape;

 public:
  Marcher(const Scheme& scheme, const SolverSetup& setup) {
    if (!setup.device.is_gpu()) return;
    if constexpr (bytes(Variant::general) > kLeastSharedMemory) {
      if (bytes(Variant::general) + sizeof(BlockHeader<Shape>) > setup.device.shared_memory()) {
        use<Variant::compact>(setup.domain.patch);
        return;
      }
    }
    if constexpr (Shape::kDimensions == 3) {
      if (scheme.has_default_choices() && !setup.surroundings.gravity) {
        const bool records = setup.multirate || setup.settings.stored_scalars() > 0;
        records ? use<Variant::recording>(setup.domain.patch)
                : use<Variant::uniform>(setup.domain.patch);
        return;
      }
    }
    use<Variant::general>(setup.domain.patch);
  }

  void advance(const Scheme& scheme, const Job& job) const {
    const int blocks = job.bunch.count * tile_.per_patch(job.table.layout.patch);
    kernel_<<<blocks, tile_.threads(), bytes_, job.stream.handle()>>>(scheme, job.table, job.bunch,
                                                                      tile_);
    check(cudaGetLastError(), "launching the solver");
  }

 private:
  static constexpr int bytes(Variant kind) {
    const TileLimits limits =
        kind == Variant::compact ? tile_limits<Shape, true>() : tile_limits<Shape, false>();
    return limits.entries * entry_bytes<Shape>();
  }

  template <Variant Kind>
  void use(int patch) {
    kernel_ = advance_patches<Scheme, Kind>;
    bytes_ = bytes(Kind);
    check(cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes_),
          "reserving shared memory");
    const auto resident = [&](int threads) {
      int blocks = 0;
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel_, threads, bytes_),
            "sizing a kernel");
      return blocks;
    };
    tile_ =
        choose_tile(Shape::kDimensions, patch, Shape::kFaces > 1, kLimits<Scheme, Kind>, resident);
  }

  void (*kernel_)(Scheme, PatchTable, Bunch, Tile) = nullptr;
  Tile tile_;
  int bytes_ = 0;
};

#else

/// Without CUDA no stream is on a GPU, so this is never asked to advance.
template <class Scheme>
struct Marcher {
  Marcher(const Scheme& /*scheme*/, const SolverSetup& /*setup*/) {}
  void advance(const Scheme& /*scheme*/, const Job& /*job*/) const {}
};

#endif

}  // namespace dispatch
