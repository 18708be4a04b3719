#pragma once

#include "physics/numerics/cfl_rate.hpp"

namespace dispatch {

/// Writes the table's rates. V is a number on the GPU, and a SIMD pack on the CPU.
template <class Equations, int Dimensions, class V = typename Equations::Real>
struct MeasureRates {
  using Shape = ShapeOf<Equations, Dimensions>;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Equations equations;
  Moment moment;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const Block<Real> state = table.state_at<Real>(table.records[patch], moment);
    const auto spacing = Spacing<Real>::of(table, table.records[patch]);
    V rates = V(0);
    for_each_pack<V>(table.layout.cells(), team, [&](const Int3& at) {
      const auto u = State<V, Shape::kVariables>::from(
          [&](int n) { return centred<V>(state, n, at, Shape::face_axis(n)); });
      rates =
          max(rates, cfl_rate<Dimensions>(equations, equations.primitive(u), spacing.inverse_dx));
    });
    const double largest = team.max(largest_lane(rates));
    if (team.lane == 0) table.rates[patch] = largest;
  }
};

}  // namespace dispatch
