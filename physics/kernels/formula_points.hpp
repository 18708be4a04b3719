// The one loop that evaluates formulas in the cells of a box: thread by thread on the GPU, and in
// batches on the CPU.
#pragma once

#include "patches/halo/boundary.hpp"
#include "physics/gravity/potential.hpp"
#include "physics/kernels/loaded_formula.hpp"
#include "physics/numerics/real.hpp"

#ifndef __CUDACC_RTC__
#include "physics/formula/batch.hpp"
#endif

namespace dispatch {

/// The centres of the cells in and around a patch, at one time.
class PatchPoints {
 public:
  HOST_DEVICE PatchPoints(const PatchTable& table, const PatchRecord& record, double time)
      : table_(table), record_(record), time_(time) {}

  /// That of `Domain::coordinate`, and 0 along an unused axis. `offset` is in cells.
  HOST_DEVICE double coordinate_at(int axis, double offset) const {
    if (axis >= table_.layout.dimensions) return 0;
    const auto first = static_cast<double>(record_.key.index[axis] * table_.layout.patch);
    return multiply_add(first + offset, table_.dx(record_, axis), table_.domain.lower[axis]);
  }
  HOST_DEVICE double coordinate(int axis, int index) const {
    return coordinate_at(axis, index + 0.5);
  }
  HOST_DEVICE FormulaPoint point(const Double3& position) const {
    return {position, time_, table_.dx(record_, 0), static_cast<double>(record_.key.level)};
  }
  HOST_DEVICE FormulaPoint point_at(const Double3& offset) const {
    return point(
        {coordinate_at(0, offset[0]), coordinate_at(1, offset[1]), coordinate_at(2, offset[2])});
  }
  /// Only a patch's own cells have one.
  HOST_DEVICE void read_potential(const Int3& cell, FormulaState& state) const {
    if (!table_.layout.potential.exists() || direction_of(cell, table_.layout.patch) != kSelf)
      return;
    state[kPotentialVariable] = potential_in(table_, record_, cell, table_.tick->time);
  }

 protected:
  const PatchTable& table_;
  PatchRecord record_;
  double time_;
};

/// The same, but a cell outside the box stands for the one of which it is an image or a period.
class ImagePoints : public PatchPoints {
 public:
  /// Walls along `open_axis` are disregarded.
  HOST_DEVICE ImagePoints(const PatchTable& table, const PatchRecord& record, double time,
                          int open_axis = -1)
      : PatchPoints(table, record, time), open_axis_(open_axis) {}

  /// `shift` moves the point from the original's centre, in cells.
  HOST_DEVICE double coordinate(int axis, int index, double shift = 0) const {
    const Domain& domain = table_.domain;
    double offset = image(axis, index).original()[axis] + 0.5 + shift;
    if (domain.boundary[axis][0] == Boundary::periodic) {
      const auto cells = static_cast<double>(domain.cells[axis] << record_.key.level);
      const double place = static_cast<double>(record_.key.index[axis] * domain.patch) + offset;
      offset += place < 0 ? cells : place >= cells ? -cells : 0;
    }
    return coordinate_at(axis, offset);
  }
  /// The cell of which this one is an image, or itself.
  HOST_DEVICE Int3 original(const Int3& cell) const {
    const auto along = [&](int axis) { return image(axis, cell[axis]).original()[axis]; };
    return {along(0), along(1), along(2)};
  }
  /// -1 beyond a wall that mirrors the component of a vector along `axis`, and otherwise 1.
  template <class Real>
  HOST_DEVICE Real sign(int axis, int index) const {
    return static_cast<Real>(image(axis, index).of({{1}, {}}).values[0]);
  }

  HOST_DEVICE static bool changes_sign(int /*variable*/, int /*axis*/, Boundary /*wall*/) {
    return true;
  }

 private:
  HOST_DEVICE BoundaryImage<Shape<float, 1, 3, false>, ImagePoints> image(int axis,
                                                                          int index) const {
    return {table_.domain, record_.key, moved({}, axis, index), table_.layout.patch, open_axis_};
  }

  int open_axis_;
};

/// For formulas of position and time alone.
struct WithoutState {
  HOST_DEVICE void operator()(const Int3& /*cell*/, FormulaState& /*state*/) const {}
};

#ifndef __CUDACC_RTC__
template <class D, class Points, class ReadState, class Body>
void for_each_point_in_batches(const Box& box, const FormulaGraph& graph, const Points& points,
                               const ReadState& read_state, const Body& body) {
  struct Values {
    const FormulaBatch& batch;
    int point;
    D operator[](int n) const { return load_as<D>(batch.results(n) + point); }
  };
  std::array<int, kMaxStateVariables> used{};
  int used_count = 0;
  for (const FormulaGraph::Step& step : graph.steps()) {
    const Instruction& one = step.instruction;
    if (one.operation == Operation::state) used[used_count++] = static_cast<int>(one.value);
  }
  const bool uses_potential =
      std::count(used.begin(), used.begin() + used_count, kPotentialVariable) > 0;
  FormulaBatch& batch = FormulaBatch::of_this_thread();
  FormulaState state{};
  const int width = box.size[0], rows = std::min(box.size[1], FormulaBatch::kMostPoints / width);
  for (int i = 0; i < width; ++i) {
    const double x = points.coordinate(0, box.first[0] + i);
    for (int j = 0; j < rows; ++j) batch.x[i + j * width] = x;
  }
  for (int first_row = 0; first_row < box.size[1]; first_row += rows) {
    Box part{moved(box.first, 1, first_row), {width, std::min(rows, box.size[1] - first_row), 1}};
    for (int j = 0; j < part.size[1]; ++j) {
      std::fill_n(&batch.y[j * width], width, points.coordinate(1, part.first[1] + j));
    }
    for (; part.first[2] < box.first[2] + box.size[2]; ++part.first[2]) {
      int point = 0;
      const auto gather = [&](const Int3& at) {
        read_state(at, state);
        if (uses_potential) points.read_potential(at, state);
        for (int n = 0; n < used_count; ++n) batch.state[used[n]][point] = state[used[n]];
        ++point;
      };
      if (used_count > 0) for_each_cell(part, Team{}, gather);
      batch.evaluate(graph, points.point({0, 0, points.coordinate(2, part.first[2])}),
                     part.count());
      point = 0;
      for_each_pack<D>(part, Team{}, [&](const Int3& at) {
        body(at, Values{batch, point});
        point += kLanesOf<D>;
      });
    }
  }
}
#endif

/// Calls `body(cell, values)`, in no particular order, where `values[n]` is that of formula n.
/// `read_state(cell, state)` gives the formulas the state that they may use. On the CPU the values
/// may be packs of doubles, D, for the cells from `cell` on.
template <class D = double, class Points, class ReadState, class Body>
HOST_DEVICE void for_each_point(const Box& box, [[maybe_unused]] const Team& team,
                                const LoadedFormulas& formulas, const Points& points,
                                const ReadState& read_state, const Body& body) {
#ifdef __CUDA_ARCH__
  for_each_cell(box, team, [&](const Int3& at) {
    FormulaPoint point = points.point(
        {points.coordinate(0, at[0]), points.coordinate(1, at[1]), points.coordinate(2, at[2])});
#ifndef __CUDACC_RTC__
    if (formulas.use_state)
#endif
    {
      read_state(at, point.state);
      points.read_potential(at, point.state);
    }
    body(at, formulas(point));
  });
#else
  for_each_point_in_batches<D>(box, *formulas.graph, points, read_state, body);
#endif
}

}  // namespace dispatch
