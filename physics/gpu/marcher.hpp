// The solver's GPU kernel and its launch. Include it from .cu files only.
#pragma once

#include "patches/platform/cuda.hpp"
#include "physics/gpu/march.hpp"
#include "physics/solver.hpp"

namespace dispatch {

#ifdef __CUDACC__

/// The registers that a thread may hold, which decide how many blocks share a multiprocessor.
template <class Scheme>
constexpr int register_budget() {
  using Shape = typename Scheme::Shape;
  constexpr int kStateWords = Shape::kVariables * sizeof(typename Shape::Real) / 4;
  if (Shape::kDimensions < 3) return kStateWords <= 5 ? 48 : kStateWords <= 10 ? 80 : 168;
  return kStateWords <= 2 ? 64 : kStateWords <= 5 ? 96 : 168;
}

template <class Scheme>
struct BlockOfThreads {
  Column<Scheme> column;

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

template <class Scheme>
__global__ void __maxnreg__(register_budget<Scheme>())
    advance_patches(const __grid_constant__ Scheme scheme, const __grid_constant__ PatchTable table,
                    const Bunch bunch, const Tile tile) {
  using Shape = typename Scheme::Shape;
  extern __shared__ __align__(16) std::byte planes[];
  __shared__ BlockHeader<Shape> header;

  const int tiles = tile.per_patch(table.layout.patch);
  const int item = blockIdx.x / tiles;
  const int patch = bunch.patches[item];
  const int thread = threadIdx.x;
  header.views.find(table, patch, bunch.first_scratch + item, Team{thread, tile.threads()});
  if (thread == 0) header.slot = table.records[patch].slot;
  BlockOfThreads<Scheme> threads{{scheme, table, tile, patch, static_cast<int>(blockIdx.x % tiles),
                                  thread, header, reinterpret_cast<typename Shape::Real*>(planes)}};
  __syncthreads();
  advance_tile<Column<Scheme>>(threads, table.layout.patch);
  raise_rate(&table.rates[patch], threads.column.rate());
}

template <class Scheme>
class Marcher {
  using Shape = typename Scheme::Shape;
  static constexpr int kEntryBytes = Planes<Shape>::kValuesPerEntry * sizeof(typename Shape::Real);

 public:
  Marcher(const Device& device, int patch) {
    if (!device.is_gpu()) return;
    const int room = static_cast<int>(device.shared_memory() - sizeof(BlockHeader<Shape>));
    tile_ = choose_tile(Shape::kDimensions, patch, Column<Scheme>::kHasEdges, room / kEntryBytes);
    check(cudaFuncSetAttribute(advance_patches<Scheme>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               room),
          "reserving shared memory");
  }

  void advance(const Scheme& scheme, const Job& job) const {
    const int blocks = job.bunch.count * tile_.per_patch(job.table.layout.patch);
    advance_patches<<<blocks, tile_.threads(), tile_.plane_size() * kEntryBytes,
                      job.stream.handle()>>>(scheme, job.table, job.bunch, tile_);
    check(cudaGetLastError(), "launching the solver");
  }

 private:
  Tile tile_;
};

#else

/// Without CUDA no stream is on a GPU, so this is never asked to advance.
template <class Scheme>
struct Marcher {
  Marcher(const Device& /*device*/, int /*patch*/) {}
  void advance(const Scheme& /*scheme*/, const Job& /*job*/) const {}
};

#endif

}  // namespace dispatch
