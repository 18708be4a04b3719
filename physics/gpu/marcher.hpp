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
  standard,  ///< The default limiter and Riemann solver, without gravity or dual energy.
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

/// Makes the compiler keep the address of a shared variable, which it would otherwise find anew
/// for each use, from a slow special register.
template <class T>
__device__ __forceinline__ T& with_kept_address(T& shared) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&shared));
  return *static_cast<T*>(__cvta_shared_to_generic(__shfl_sync(~0U, address, 0)));
}

__device__ inline void raise_rate(double* largest, double rate) {
  for (int gap = 16; gap > 0; gap /= 2) rate = max(rate, __shfl_down_sync(~0U, rate, gap));
  if (threadIdx.x % kWarp == 0 && rate != 0) raise_to(largest, rate);
}

template <class Shape, int PlaneEntries, class Equations>
__device__ __forceinline__ void load_rim(const Site<Shape, PlaneEntries>& site,
                                         const Equations& equations) {
  RimLoader<Shape, PlaneEntries> loader(site, threadIdx.x % kWarp);
  const int edge = site.table.layout.patch;
  for (int phase = 0; phase < loader.phase_count(edge); ++phase) {
    loader.keep_pace(phase, edge, equations);
    __syncthreads();
  }
}

template <class Scheme, Variant Kind>
__global__ void __launch_bounds__((kLimits<Scheme, Kind>.threads +
                                   kRimThreads<typename Scheme::Shape>),
                                  (kLimits<Scheme, Kind>.blocks))
    advance_patches(const __grid_constant__ Scheme scheme, const __grid_constant__ PatchTable table,
                    const Bunch bunch, const Tile tile) {
  using Shape = typename Scheme::Shape;
  constexpr int kEntries = kLimits<Scheme, Kind>.entries;
  using Thread = Column<Scheme, kEntries, Kind != Variant::standard>;
  extern __shared__ __align__(16) std::byte planes[];
  __shared__ BlockHeader<Shape> shared_header;
  BlockHeader<Shape>& header = with_kept_address(shared_header);

  const int edge = table.layout.patch;
  const int tiles = tile.per_patch(edge);
  const int item = blockIdx.x / tiles;
  const int patch = bunch.patches[item];
  const int thread = threadIdx.x;
  header.fill(table, patch, bunch.first_scratch + item, Team{thread, tile.threads()});
  const Site<Shape, kEntries> site{
      table, header, Planes<Shape, kEntries>(reinterpret_cast<typename Shape::Real*>(planes)), tile,
      tile.corner(edge, blockIdx.x - item * tiles)};
  BlockOfThreads<Thread> threads{
      {Kind == Variant::standard ? scheme.with_default_choices() : scheme, site, thread}};
  __syncthreads();
  if constexpr (kCrowded<Shape>) {
    if (thread >= tile.threads()) return load_rim(site, scheme.equations);
  }
  advance_tile<Thread>(threads, edge);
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
      if (scheme.has_default_choices() && !setup.surroundings.gravity &&
          !setup.settings.dual_energy) {
        use<Variant::standard>(setup.domain.patch);
        return;
      }
    }
    use<Variant::general>(setup.domain.patch);
  }

  void advance(const Scheme& scheme, const Job& job) const {
    const int blocks = job.bunch.count * tile_.per_patch(job.table.layout.patch);
    const int threads = tile_.threads() + kRimThreads<Shape>;
    kernel_<<<blocks, threads, bytes_, job.stream.handle()>>>(scheme, job.table, job.bunch, tile_);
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
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel_,
                                                          threads + kRimThreads<Shape>, bytes_),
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
