// Kernels that look at the current state of patches without changing it.
#pragma once

#include "patches/platform/shared_maximum.hpp"
#include "physics/integrands.hpp"
#include "physics/kernels/cell_values.hpp"
#include "physics/kernels/derivatives.hpp"
#include "physics/kernels/formula_points.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

template <class Equations>
struct Integrate {
  using Shape = AnyShapeOf<Equations>;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  ExactSum* sums;
  FieldExtremes* extremes;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const Block<Real> state = table.start<Real>(record);
    const double volume = table.cell_volume(record);
    double finest = 0;
    for (int axis = 0; axis < table.layout.dimensions; ++axis) {
      finest = max(finest, table.root_inverse_dx[axis]);
    }

    Integrands integrals{};
    double divergence = 0;
    double magnetic_energy = 0;
    const auto add = [&](const Int3& at, Integrands& sum) {
      const Cell<Shape> cell = Cell<Shape>::read(state, at, table.layout.dimensions);
      const Integrands densities = Equations::integrands(in_double(cell.centred()));
      sum = sum + densities;
      if constexpr (Shape::kFaces > 0) {
        magnetic_energy = max(magnetic_energy, densities[kIntegrands - 1]);
        divergence = max(divergence, abs(sum_over_axes<Shape::kFaces>([&](int axis) {
                           const double upper = cell.face(axis, 1);
                           return (upper - cell.face(axis, 0)) * table.root_inverse_dx[axis];
                         })));
      }
    };
    // A single thread sums plane by plane, since the rounding of one long sum of equal values adds
    // up.
    Box part = table.layout.cells();
    const int planes = part.size[2];
    if (team.size == 1) part.size[2] = 1;
    for (; part.first[2] < planes; part.first[2] += part.size[2]) {
      Integrands sum{};
      for_each_cell(part, team, [&](const Int3& at) { add(at, sum); });
      integrals = integrals + sum;
    }

    add_over_team(team, integrals, volume, sums);
    if constexpr (Shape::kFaces > 0) {
      const FieldExtremes own{team.max(divergence) / finest, sqrt(2 * team.max(magnetic_energy))};
      if (team.lane != 0) return;
      raise_to(&extremes->divergence, own.divergence);
      raise_to(&extremes->field, own.field);
    }
  }
};

/// Adds the integral of each formula to a sum, or if there are no `sums`, raises a maximum to it.
template <class Equations>
struct IntegrateFormulas {
  using Shape = AnyShapeOf<Equations>;
  static constexpr int kMostFormulas = 16;  ///< Their sums stay in registers.

  PatchTable table;
  Bunch bunch;
  Equations equations;
  LoadedFormulas formulas;
  ExactSum* sums;
  SharedMaximum* maxima;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const auto state = table.start<typename Shape::Real>(record);
    const auto for_each_formula = [&](const auto& body) {
      const int count = formulas.size();
#ifdef __CUDACC_RTC__
      UNROLL  // Only here is their number known.
#else
      NO_UNROLL
#endif
          for (int n = 0; n < count; ++n) body(n);
    };
    const auto larger = [](double a, double b) { return SharedMaximum::larger(a, b); };
    auto own = State<double, kMostFormulas>::from(
        [&](int) { return sums != nullptr ? 0 : -std::numeric_limits<double>::infinity(); });
    for_each_point(
        table.layout.cells(), team, formulas, PatchPoints(table, record, table.tick->time),
        [&](const Int3& at, FormulaState& seen) {
          read_formula_state<Shape>(equations, table.layout, state, at, seen);
          if constexpr (GasLike<Equations>) {
            if (formulas.use_derivatives)
              read_derivatives<typename Shape::Real>(table, bunch.patches[item], at, seen);
          }
        },
        [&](const Int3& /*at*/, const auto& values) {
          if (sums != nullptr) return for_each_formula([&](int n) { own[n] += values[n]; });
          for_each_formula([&](int n) { own[n] = larger(own[n], values[n]); });
        });
    for_each_formula([&](int n) {
      if (sums != nullptr)
        return add_over_team<1>(team, {own[n]}, table.cell_volume(record), sums + n);
      const double largest = team.reduce(own[n], larger);
      if (team.lane == 0) maxima[n].raise_atomically(largest);
    });
  }
};

template <class Equations>
struct Extract {
  using Shape = AnyShapeOf<Equations>;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Equations equations;
  int variable;
  Real* values;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> state = table.start<Real>(record);
    const Box cells = table.layout.cells();
    const Block<Real> out =
        table.layout.block(values + static_cast<std::ptrdiff_t>(item) * cells.count(), cells, 1);
    for_each_cell(cells, team, [&](const Int3& at) {
      out.at(0, at) = variable == kPotentialVariable
                          ? static_cast<Real>(potential_in(table, record, at, table.tick->time))
                          : primitive_variable<Shape>(equations, table.layout, state, at, variable);
    });
  }
};

template <class Equations>
struct Evaluate {
  PatchTable table;
  Bunch bunch;
  Equations equations;
  LoadedFormula formula;
  double* values;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const auto state = table.start<typename Equations::Real>(record);
    const Box cells = table.layout.cells();
    const PatchPoints points(table, record, table.tick->time);
    const Block<double> out =
        table.layout.block(values + static_cast<std::ptrdiff_t>(item) * cells.count(), cells, 1);
    for_each_cell(cells, team, [&](const Int3& at) {
      FormulaPoint point = points.point_at(centre_of(at));
      read_formula_state<AnyShapeOf<Equations>>(equations, table.layout, state, at, point.state);
      points.read_potential(at, point.state);
      if constexpr (GasLike<Equations>) {
        if (formula.uses_derivatives)
          read_derivatives<typename Equations::Real>(table, bunch.patches[item], at, point.state);
      }
      out.at(0, at) = formula(point);
    });
  }
};

}  // namespace dispatch
