// Small kernels around the solver: for the history, the time step and the zero of the potential.
#pragma once

#include "physics/gas/gas_law.hpp"
#include "physics/gravity/potential.hpp"
#include "physics/integrands.hpp"

namespace dispatch::poisson {

/// Each thread takes one of the first `count` patches of the table.
template <class Real, class Action>
struct ForHeaders {
  PatchTable table;
  int count;
  Action action;

  int items() const { return (count - 1) / Team::kGpuSize + 1; }
  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int end = std::min(count, (item + 1) * Team::kGpuSize);
    for (int patch = item * Team::kGpuSize + team.lane; patch < end; patch += team.size) {
      action(table, patch, *StoredPotential<Real>::in(table, table.records[patch].slot).header);
    }
  }
};

struct ShiftPotential {
  double by;

  HOST_DEVICE void operator()(const PatchTable& /*table*/, int /*patch*/,
                              PotentialHeader& header) const {
    header.offset += by;
  }
};

/// Writes to the table's rates a weighted sum of a patch's pull and its mean density.
struct WriteHeaderRate {
  double of_pull, of_density;
  bool root = false;            ///< Whether to take its square root.
  int most_level = kMaxLevels;  ///< Finer patches are left out.

  HOST_DEVICE void operator()(const PatchTable& table, int patch, PotentialHeader& header) const {
    if (table.records[patch].key.level > most_level) return;
    const double sum = of_pull * header.pull + of_density * header.mean_density;
    table.rates[patch] = root ? std::sqrt(sum) : sum;
  }
};

/// Raises the table's rates to the Jeans frequency of each patch's densest cell.
template <class Real>
struct MeasurePeakFrequency {
  PatchTable table;
  double squared_per_density;
  int finest_level;  ///< Its patches are left out.

  HOST_DEVICE void operator()(int patch, const Team& team) const {
    const PatchRecord& record = table.records[patch];
    if (record.key.level == finest_level) return;
    const Real* densities = table.start<Real>(record).data;
    Real peak = 0;
    for (int n = team.lane; n < table.layout.cells().count(); n += team.size)
      peak = max(peak, densities[n]);
    raise_to(&table.rates[patch], std::sqrt(squared_per_density * peak), team);
  }
};

/// Zeroes all that a patch keeps of the potential.
template <class Real>
struct ClearPotential {
  PatchTable table;
  double time;

  HOST_DEVICE void operator()(int patch, const Team& team) const {
    const auto stored = StoredPotential<Real>::in(table, table.records[patch].slot);
    for (int n = team.lane; n < table.layout.cells().count(); n += team.size) {
      stored.values[n] = 0;
      stored.rates[n] = 0;
    }
    if (team.lane == 0) *stored.header = {0, 0, time, 0, 0, 0, 0};
  }
};

template <class Real>
struct MeasureBinding {
  PatchTable table;
  GasLaw law;
  double background;
  ExactSum* energy;
  LargestPatch* crowding;  ///< Null, or for the largest density * (dx / speed of sound)^2.

  HOST_DEVICE void operator()(int patch, const Team& team) const {
    const PatchRecord& record = table.records[patch];
    const auto stored = StoredPotential<Real>::in(table, record.slot);
    const Block<Real> state = table.start<Real>(record);
    const double offset = stored.header->offset;
    const Box cells = table.layout.cells();
    double sum = 0;
    for (int n = team.lane; n < cells.count(); n += team.size) {
      sum += (state.data[n] - background) * (offset + stored.values[n]);
    }
    add_over_team<1>(team, {sum}, 0.5 * table.cell_volume(record), energy);
    if (crowding == nullptr) return;
    Real most = 0;
    for_each_cell(cells, team, [&](const Int3& at) {
      most = max(most, state.at(0, at) * reciprocal(law.sound_squared(table.layout, state, at)));
    });
    const double widest =
        max(table.dx(record, 0),
            table.layout.dimensions == 1
                ? 0
                : max(table.dx(record, 1), table.dx(record, table.layout.dimensions - 1)));
    const double found = team.max(most) * square(widest);
    if (team.lane == 0) crowding->offer(found, patch);
  }
};

}  // namespace dispatch::poisson
