// One substep of scalars on one tile of a patch, for those that the solver's GPU kernel leaves out.
#pragma once

#include "physics/scalars/column.hpp"

namespace dispatch {

/// Enough for any `scalar_tile` with its ring and rim.
constexpr int kScalarColumns = 13 * kWarp;

inline Tile scalar_tile(const Layout& layout) {
  if (layout.dimensions == 1) return {1, layout.patch, 1};
  if (layout.patch % 16 == 0) return {layout.dimensions, 16, 16};
  return layout.patch == 24 ? Tile{layout.dimensions, 24, 8} : Tile{layout.dimensions, 20, 10};
}

/// The compiler would otherwise work out the address of shared memory anew at each use.
template <class T>
HOST_DEVICE T& with_address_in_hand(T& shared) {
#ifdef __CUDA_ARCH__
  unsigned address = __cvta_generic_to_shared(&shared);
  asm volatile("" : "+r"(address));
  return *static_cast<T*>(__cvta_shared_to_generic(address));
#else
  return shared;
#endif
}

/// A thread's share of a tile's columns: one on the GPU, and all of them on the CPU.
template <class Column>
class OwnColumns {
 public:
  HOST_DEVICE OwnColumns(const Tile& tile, Tile::Place corner, const Team& team)
      : team_(team), in_use_(tile.columns() + tile.rim_size()) {
    for (int n = 0; n < count(); ++n) columns_[n].take_place(tile, corner, team.lane + n);
    team.synchronise();
  }

  /// Gives every column to `phase`, and waits for all of them.
  template <class Phase>
  HOST_DEVICE void each(const Phase& phase) {
    each_without_waiting(phase);
    wait();
  }
  template <class Phase>
  HOST_DEVICE void each_without_waiting(const Phase& phase) {
    for (int n = 0; n < count(); ++n) phase(columns_[n]);
  }
  HOST_DEVICE void wait() const { team_.synchronise(); }

 private:
#ifdef __CUDA_ARCH__
  static constexpr int kMost = 1;  ///< Spare threads have one too, so that no phase needs a branch.
#else
  static constexpr int kMost = kScalarColumns;
#endif
  HOST_DEVICE int count() const { return kMost == 1 ? 1 : in_use_; }

  Team team_;
  int in_use_;
  std::array<Column, kMost> columns_;
};

template <class Real, int Dimensions, bool Records>
struct AdvectScalars {
  static constexpr TeamPolicy kTeams{kScalarColumns, sizeof(Real) == 4 && !Records ? 3 : 2};

  PatchTable table;
  Bunch bunch;
  CoupledFields fields;
  int first_variable;
  int nx, ny;  ///< Of a tile.
  Real steepness;

  /// An item is one tile of a patch.
  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Tile tile{Dimensions, nx, ny};
    const int tiles = tile.per_patch(table.layout.patch);
    const int place = small_quotient(item, tiles);
    const int patch = bunch.patches[place];
    TEAM_SHARED ScalarPlanes<Real, Dimensions> shared;
    auto& planes = with_address_in_hand(shared);
    planes.find(table, patch, bunch.first_scratch + place, fields, team);
    OwnColumns<Column> columns(tile, tile.corner(table.layout.patch, item - tiles * place), team);
    const int end = table.layout.scalars.end();
    NO_UNROLL
    for (int n = first_variable; n < end; ++n) {
      if (team.lane == 0) planes.end = &table.end<Real>(table.records[patch]).at(n, {});
      const Task task{table, planes, n, steepness};
      Dimensions == 3 ? march_planes(columns, task) : cover_plane(columns, task);
    }
  }

 private:
  using Column = ScalarColumn<Real, Dimensions, Records>;
  using Task = typename Column::Task;

  /// Each turn of the loop uses what it loads, two barriers later. ptxas would wait at once for a
  /// load that is left to the next turn.
  HOST_DEVICE static void march_planes(OwnColumns<Column>& columns, const Task& task) {
    columns.each([&](Column& column) {
      column.fetch(task, -2);
      column.take_fetched();
      column.fetch(task, -1);
      column.take_fetched();
      column.publish(task);
      column.fetch(task, 0);
      column.take_fetched();
    });
    const int planes = task.edge();
    NO_UNROLL
    for (int k = -1; k <= planes; ++k) {
      columns.each([&](Column& column) {
        column.fetch(task, k + 2);
        if (k >= 0) column.fetch_mass_fluxes(task, k);
      });
      columns.each([&](Column& column) { column.predict(task, k); });
      columns.each_without_waiting([&](Column& column) {
        column.publish(task);
        if (k >= 0) column.solve_floor(task, k);
        if (k >= 0 && k < planes) column.solve_sides(task, k);
        column.take_fetched();
      });
    }
    columns.wait();
  }

  HOST_DEVICE static void cover_plane(OwnColumns<Column>& columns, const Task& task) {
    columns.each([&](Column& column) {
      column.fetch(task, 0);
      column.fetch_mass_fluxes(task, 0);
      column.take_fetched();
      column.publish(task);
      column.take_fetched();
    });
    columns.each([&](Column& column) { column.predict(task, 0); });
    columns.each([&](Column& column) { column.solve_sides(task, 0); });
  }
};

}  // namespace dispatch
