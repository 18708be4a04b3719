// Kernels that look at the current state of patches without changing it.
#pragma once

#include "physics/kernels/cell_values.hpp"
#include "physics/solver.hpp"

namespace dispatch {

template <class Scheme>
struct MeasureRates {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Scheme scheme;
  Moment moment;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const Block<Real> state = table.state_at<Real>(table.records[patch], moment);
    const auto spacing = Spacing<Real>::of(table, table.records[patch]);
    Real rate = 0;
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      rate = max(rate, scheme.rate(Cell<Shape>::read(state, at).centred(), spacing));
    });
    const double largest = team.max(rate);
    if (team.lane == 0) table.rates[patch] = largest;
  }
};

template <class Equations, class Shape>
struct Integrate {
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  ExactSum* sums;
  FieldExtremes* extremes;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const Block<Real> state = table.start<Real>(record);
    const double volume = table.domain.cell_volume(record.key.level);
    double finest = 0;
    for (int axis = 0; axis < Shape::kDimensions; ++axis) {
      finest = max(finest, table.root_inverse_dx[axis]);
    }

    Integrands integrals{};
    double divergence = 0;
    double magnetic_energy = 0;
    const auto add = [&](const Int3& at, Integrands& sum) {
      const Cell<Shape> cell = Cell<Shape>::read(state, at);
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

template <class Scheme>
struct Extract {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Scheme scheme;
  int variable;
  Real* values;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Block<Real> state = table.start<Real>(table.records[bunch.patches[item]]);
    const Box cells = table.layout.cells();
    const Block<Real> out =
        table.layout.block(values + static_cast<std::ptrdiff_t>(item) * cells.count(), cells, 1);
    for_each_cell(cells, team, [&](const Int3& at) {
      out.at(0, at) = primitive_variable(scheme, state, at, variable);
    });
  }
};

template <class Scheme>
struct Evaluate {
  PatchTable table;
  Bunch bunch;
  Scheme scheme;
  LoadedFormula formula;
  double* values;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const auto state = table.start<typename Scheme::Real>(record);
    const Box cells = table.layout.cells();
    const Block<double> out =
        table.layout.block(values + static_cast<std::ptrdiff_t>(item) * cells.count(), cells, 1);
    for_each_cell(cells, team, [&](const Int3& at) {
      out.at(0, at) = formula_value(formula, scheme, table, record.key, state, at);
    });
  }
};

}  // namespace dispatch
