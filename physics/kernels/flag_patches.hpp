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

    Flags found;
    for (const LoadedCriterion& criterion : criteria) {
      if (record.key.level > criterion.max_level) continue;
      for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
        const double measure = indicator(criterion, views, record.key, at);
        if (measure >= criterion.coarsen_below) found.as_fine |= 1U << kSelf;
        if (!(measure > criterion.refine_above)) return;
        const unsigned directions = within_reach(primitive(views, at), record, at);
        (record.key.level < criterion.max_level ? found.finer : found.as_fine) |= directions;
      });
    }
    found = {team.either(found.finer), team.either(found.as_fine)};
    if (team.lane == 0) flags[patch] = found;
  }

 private:
  HOST_DEVICE typename Shape::Values primitive(const Views<Shape>& views, const Int3& at) const {
    return scheme.equations.primitive(views.read(at, table.layout.patch).centred());
  }

  HOST_DEVICE double value(const LoadedFormula& formula, const Views<Shape>& views,
                           const PatchKey& key, const Int3& at) const {
    return formula_value(formula, scheme, table, key,
                         views.blocks[direction_of(at, table.layout.patch)], at);
  }

  HOST_DEVICE double indicator(const LoadedCriterion& criterion, const Views<Shape>& views,
                               const PatchKey& key, const Int3& at) const {
    const double centre = value(criterion.value, views, key, at);
    if (!criterion.jump) return centre;
    double squares = 0;
    NO_UNROLL
    for (int axis = 0; axis < kDimensions; ++axis) {
      squares += square(value(criterion.value, views, key, moved(at, axis, 1)) -
                        value(criterion.value, views, key, moved(at, axis, -1)));
    }
    return squares == 0 ? 0 : 0.5 * sqrt(squares) / (abs(centre) + criterion.scale);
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
