// The solver's GPU kernel. The program holds a few copies, and NVRTC compiles one for a problem
// whose packages can be fused, or whose scheme is not the plain one.
#pragma once

#include "patches/platform/team_kernel.hpp"
#include "physics/gpu/march.hpp"

namespace dispatch {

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

template <class Plan>
__device__ __forceinline__ void load_rim(const Site<Plan>& site,
                                         const typename Plan::Scheme& scheme) {
  RimLoader<Plan> loader(site, threadIdx.x % kWarp);
  const int edge = site.table.layout.patch;
  for (int phase = 0; phase < loader.phase_count(edge); ++phase) {
    loader.keep_pace(phase, edge, scheme);
    __syncthreads();
  }
}

/// Tallies what fused packages have added to the cells of one tile.
__device__ __forceinline__ void tally_tile(const PatchTable& table, int patch, int tile,
                                           const Unconserved<double>& own, const Team& team) {
  const PatchRecord& record = table.records[patch];
  const auto total = [&](double amount) {
    return team.any(amount != 0) ? table.cell_volume(record) * team.sum(amount) : 0;
  };
  const Unconserved<double> added{.floor_energy = total(own.floor_energy),
                                  .gravity_energy = total(own.gravity_energy),
                                  .gravity_energy_error = total(own.gravity_energy_error)};
  if (team.lane == 0) table.record_addition(record, Moment::end, added, tile);
}

template <class Plan>
__global__ void __launch_bounds__((Plan::kThreads +
                                   MarchTraits<typename Plan::Scheme>::kRimThreads),
                                  Plan::kBlocks)
    advance_patches(const __grid_constant__ typename Plan::Scheme scheme,
                    const __grid_constant__ PatchTable table,
                    const __grid_constant__ MarchInputs inputs, const Bunch bunch,
                    const Tile given_tile) {
#ifdef DISPATCH_KNOWN_TILE
  constexpr Tile tile DISPATCH_KNOWN_TILE;
#else
  Tile tile = given_tile;
  tile.halo = 1 + Plan::Scheme::kReach;
#endif
  extern __shared__ __align__(16) std::byte planes[];
  __shared__ BlockHeader<Plan> shared_header;
  BlockHeader<Plan>& header = with_kept_address(shared_header);

  await_earlier_kernels();
  const int edge = table.layout.patch;
  const int tiles = tile.per_patch(edge);
  const int item = blockIdx.x / tiles, number = blockIdx.x - item * tiles;
  const int patch = bunch.patches[item];
  const Team team{static_cast<int>(threadIdx.x), tile.threads()};
  header.fill(table, inputs, patch, bunch.first_scratch + item, team);
  const Site<Plan> site{
      table, inputs, header, Planes<Plan>(planes), tile, tile.corner(edge, number)};
  constexpr bool kDefaults = (Plan::kOptions & march::kDefaultChoices) != 0;
  BlockOfThreads<Column<Plan>> threads{
      {kDefaults ? scheme.with_default_choices() : scheme, site, team.lane}};
  __syncthreads();
  if constexpr (MarchTraits<typename Plan::Scheme>::kRegisterLimited) {
    if (team.lane >= team.size) return load_rim(site, scheme);
  }
  advance_tile<Column<Plan>>(threads, edge);
  raise_to(&table.rates[patch], threads.column.rate(), team);
  if constexpr (Plan::kHasGravity || Plan::kHasDualEnergy) {
    tally_tile(table, patch, number, threads.column.added(), team);
  }
}

}  // namespace dispatch
