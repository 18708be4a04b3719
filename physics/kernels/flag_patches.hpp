// Tests the refinement criteria in every cell.
#pragma once

#include "patches/mesh/flags.hpp"
#include "patches/patch_part.hpp"
#include "physics/kernels/cell_values.hpp"
#include "physics/kernels/derivatives.hpp"
#include "physics/kernels/formula_points.hpp"

namespace dispatch {

struct LoadedCriterion {
  LoadedFormulas value;
  int variable = -1;  ///< If the value is no more than that.
  bool jump = false;
  double scale = 0, refine_above = 0, coarsen_below = 0;
  int max_level = 0;
};

template <class Equations, int Dimensions>
struct FlagPatches {
  using Shape = ShapeOf<Equations, Dimensions>;
  using Real = typename Shape::Real;
  static constexpr int kDimensions = Shape::kDimensions;
  static constexpr TeamPolicy kTeams{.resident =
                                         4};  // The interpreter's registers would allow two.

  PatchTable table;
  Bunch bunch;
  Equations equations;
  const LoadedCriterion* criteria;
  int count;
  double horizon;
  Flags* flags;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    prefetch(table.start<Real>(record), table.layout.cells(), Shape::kVariables, team);
    TEAM_SHARED Views<Shape> views;
    views.find(table, patch, bunch.first_scratch + item, team);
    team.synchronise();

    // A jump needs each value seven times, so they are found once, some planes at a time.
    TEAM_SHARED std::array<double, kStoredValues> stored;
    const Box cells = table.layout.cells();
    const Box widened = grown(cells, kDimensions, 1);
    const int depth = kDimensions < 3 ? 1 : kStoredValues / (widened.size[0] * widened.size[1]) - 2;
    Flags found;
    for (int number = 0; number < count; ++number) {
      const LoadedCriterion criterion = criteria[number];
      if (record.key.level > criterion.max_level) continue;
      for (Box part = cells; part.first[2] < cells.size[2]; part.first[2] += depth) {
        part.size[2] = std::min(depth, cells.size[2] - part.first[2]);
        const Values values{stored.data(), grown(part, kDimensions, criterion.jump ? 1 : 0)};
        evaluate(criterion, patch, views, values, team);
        team.synchronise();
        for_each_cell(part, team, [&](const Int3& at) {
          if (std::isnan(values[at])) {
            found.undefined = std::max(found.undefined, number * cells.count() + cells.number(at));
          }
          const double measure = criterion.jump ? jump(values, at, criterion) : values[at];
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

  HOST_DEVICE void evaluate(const LoadedCriterion& criterion, int patch, const Views<Shape>& views,
                            const Values& values, const Team& team) const {
    const auto state = [&](const Int3& at) -> const Block<Real>& {
      return views.blocks[direction_of(at, table.layout.patch)];
    };
    if (criterion.variable >= 0) {
      return for_each_cell(values.box, team, [&](const Int3& at) {
        values[at] =
            primitive_variable<Shape>(equations, table.layout, state(at), at, criterion.variable);
      });
    }
    for_each_point(
        values.box, team, criterion.value,
        PatchPoints(table, table.records[patch], table.tick->time),
        [&](const Int3& at, FormulaState& seen) {
          read_formula_state<Shape>(equations, table.layout, state(at), at, seen);
          if constexpr (GasLike<Equations>) {
            if (criterion.value.use_derivatives) read_derivatives<Real>(table, patch, at, seen);
          }
        },
        [&](const Int3& at, const auto& value) { values[at] = value[0]; });
  }

  HOST_DEVICE typename Shape::Values primitive(const Views<Shape>& views, const Int3& at) const {
    return equations.primitive(views.read(at, table.layout.patch).centred());
  }

  /// Or 0 where that is well under both thresholds, as in most cells, which spares a root.
  HOST_DEVICE static double jump(const Values& values, const Int3& at,
                                 const LoadedCriterion& criterion) {
    double squares = 0;
    UNROLL
    for (int axis = 0; axis < kDimensions; ++axis) {
      squares += square(values[moved(at, axis, 1)] - values[moved(at, axis, -1)]);
    }
    const double size = abs(values[at]) + criterion.scale;
    const double least = max(0.0, min(criterion.coarsen_below, criterion.refine_above));
    if (squares == 0 || squares < square(1.9 * least * size)) return 0;
    return 0.5 * sqrt(squares) / size;
  }

  /// The patch itself, and the directions into which a cell's signals can travel in `horizon`.
  HOST_DEVICE unsigned within_reach(const typename Shape::Values& w, const PatchRecord& record,
                                    const Int3& at) const {
    unsigned directions = 1U << kSelf;
    UNROLL
    for (int axis = 0; axis < kDimensions; ++axis) {
      const auto inverse_dx = static_cast<Real>(table.inverse_dx(record, axis));
      const double cells =
          table.layout.halo + horizon * inverse_dx * signal_speed(equations, w, axis, inverse_dx);
      const int step = direction_of(moved({}, axis, 1)) - kSelf;
      directions |= (at[axis] < cells ? directions >> step : 0) |
                    (table.layout.patch - 1 - at[axis] < cells ? directions << step : 0);
    }
    return directions;
  }
};

}  // namespace dispatch
