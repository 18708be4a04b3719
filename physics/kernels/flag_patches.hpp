// Tests the refinement criteria in every cell.
#pragma once

#include "physics/kernels/cell_values.hpp"
#include "physics/kernels/loaded_conditions.hpp"

namespace dispatch {

template <class Scheme>
struct FlagPatches {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  static constexpr int kDimensions = Shape::kDimensions;

  PatchTable table;
  Bunch bunch;
  Scheme scheme;
  std::span<const LoadedCriterion> criteria;
  double horizon;
  Flags* flags;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    TEAM_SHARED Views<Shape> views;
    views.find(table, patch, bunch.first_scratch + item, team);
    team.synchronise();

    // A jump needs each value seven times, so they are found once, some planes at a time.
    TEAM_SHARED std::array<double, kStoredValues> stored;
    const Box cells = table.layout.cells();
    const Box widened = grown(cells, kDimensions, 1);
    const int depth = kDimensions < 3 ? 1 : kStoredValues / (widened.size[0] * widened.size[1]) - 2;
    Flags found;
    for (const LoadedCriterion& criterion : criteria) {
      if (record.key.level > criterion.max_level) continue;
      for (Box part = cells; part.first[2] < cells.size[2]; part.first[2] += depth) {
        part.size[2] = std::min(depth, cells.size[2] - part.first[2]);
        const Values values{stored.data(), grown(part, kDimensions, criterion.jump ? 1 : 0)};
        for_each_cell(values.box, team, [&](const Int3& at) {
          values[at] = formula_value(criterion.value, scheme, table, record.key,
                                     views.blocks[direction_of(at, table.layout.patch)], at);
        });
        team.synchronise();
        for_each_cell(part, team, [&](const Int3& at) {
          if (std::isnan(values[at])) {
            const int number = static_cast<int>(&criterion - criteria.data());
            found.undefined = std::max(found.undefined, number * cells.count() + cells.number(at));
          }
          const double measure = criterion.jump ? jump(values, at, criterion.scale) : values[at];
          if (measure >= criterion.coarsen_below) found.as_fine |= 1U << kSelf;
          if (!(measure > criterion.refine_above)) return;
          const unsigned directions = within_reach(primitive(views, at), record, at);
          (record.key.level < criterion.max_level ? found.finer : found.as_fine) |= directions;
        });
        team.synchronise();
      }
    }
    found = {team.either(found.finer), team.either(found.as_fine),
             static_cast<int>(team.max(found.undefined))};
    if (team.lane == 0) flags[patch] = found;
  }

 private:
  /// All that a patch of 16 needs, and three planes of the largest.
  static constexpr int kStoredValues =
      kDimensions == 3 ? 18 * 18 * 18 : (kLargestPatch + 2) * (kLargestPatch + 2);

  /// A criterion's formula in a box of cells.
  struct Values {
    double* data;
    Box box;

    HOST_DEVICE double& operator[](const Int3& at) const { return data[box.number(at)]; }
  };

  HOST_DEVICE typename Shape::Values primitive(const Views<Shape>& views, const Int3& at) const {
    return scheme.equations.primitive(views.read(at, table.layout.patch).centred());
  }

  HOST_DEVICE static double jump(const Values& values, const Int3& at, double scale) {
    double squares = 0;
    UNROLL
    for (int axis = 0; axis < kDimensions; ++axis) {
      squares += square(values[moved(at, axis, 1)] - values[moved(at, axis, -1)]);
    }
    return squares == 0 ? 0 : 0.5 * sqrt(squares) / (abs(values[at]) + scale);
  }

  /// The patch itself, and the directions into which a cell's signals can travel in `horizon`.
  HOST_DEVICE unsigned within_reach(const typename Shape::Values& w, const PatchRecord& record,
                                    const Int3& at) const {
    unsigned directions = 1U << kSelf;
    UNROLL
    for (int axis = 0; axis < kDimensions; ++axis) {
      const auto inverse_dx = static_cast<Real>(table.inverse_dx(record, axis));
      const double cells = kHalo + horizon * inverse_dx * scheme.signal_speed(w, axis, inverse_dx);
      const int step = direction_of(moved({}, axis, 1)) - kSelf;
      directions |= (at[axis] < cells ? directions >> step : 0) |
                    (table.layout.patch - 1 - at[axis] < cells ? directions << step : 0);
    }
    return directions;
  }
};

}  // namespace dispatch
