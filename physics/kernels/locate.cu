#include "physics/kernels/locate.hpp"

#include "physics/kernels/launch.hpp"
#include "physics/kernels/loaded_formula.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {
namespace {

template <class Real>
struct LocateCell {
  PatchTable table;
  Bunch bunch;
  LoadedFormula condition;
  int variables;  ///< That the condition may use.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const Box cells = table.layout.cells();
    double found = 0;
    for_each_cell(cells, team, [&](const Int3& at) {
      if (found != 0) return;
      FormulaPoint point = point_in(table.domain, record.key, centre_of(at), table.tick->time);
      for (int n = 0; n < variables; ++n) {
        point.state[n] = table.layout.at_centre(table.start<Real>(record), n, at);
      }
      if (condition(point) != 0) found = cells.count() - cells.number(at);
    });
    found = team.max(found);
    if (team.lane == 0) table.rates[patch] = found == 0 ? 0 : 1 + cells.count() - found;
  }
};

/// Calls `body(face, holds)` for a patch's faces on a side of the box, if it has any. `holds` is
/// whether `condition` does in the cell beyond.
template <class Body>
HOST_DEVICE void for_faces_on_side(const PatchTable& table, const PatchKey& key, int side,
                                   const LoadedFormula& condition, const Team& team,
                                   const Body& body) {
  if (!table.domain.is_wall(key, side / 2, 2 * (side % 2) - 1)) return;
  for_each_cell(table.layout.register_box(side), team, [&](const Int3& at) {
    const Double3 beyond = centre_of(moved(at, side / 2, side % 2 - 1));
    body(at, condition(point_in(table.domain, key, beyond, table.tick->time)) != 0);
  });
}

struct CountCellsBeyond {
  PatchTable table;
  Bunch bunch;
  int side;
  LoadedFormula condition;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    double count = 0;
    for_faces_on_side(table, table.records[patch].key, side, condition, team,
                      [&](const Int3& /*at*/, bool holds) { count += holds ? 1 : 0; });
    count = team.sum(count);
    if (team.lane == 0) table.rates[patch] = count;
  }
};

template <class Real>
struct MeasureFieldThrough {
  PatchTable table;
  Bunch bunch;
  int side;
  LoadedFormula except;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const Block<Real> state = table.start<Real>(table.records[patch]);
    double largest = 0;
    for_faces_on_side(
        table, table.records[patch].key, side, except, team, [&](const Int3& at, bool excepted) {
          const double field = state.at(table.layout.face_variable(side / 2), at, side / 2);
          if (!excepted) largest = max(largest, abs(field));
        });
    largest = team.max(largest);
    if (team.lane == 0) table.rates[patch] = largest;
  }
};

}  // namespace

void locate_cell(const Job& job, const LoadedFormula& condition, bool uses_state) {
  launch_in_precision<LocateCell>(
      job, condition,
      uses_state ? job.table.layout.solved() + job.table.layout.scalars.components : 0);
}

void count_cells_beyond(const Job& job, int side, const LoadedFormula& condition) {
  launch<CountCellsBeyond>(job, side, condition);
}

void measure_field_through(const Job& job, int side, const LoadedFormula& except) {
  launch_in_precision<MeasureFieldThrough>(job, side, except);
}

}  // namespace dispatch
