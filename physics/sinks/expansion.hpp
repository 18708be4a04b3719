// An acceleration as a quadratic of the offset from some point.
#pragma once

#include "physics/gravity/point_masses.hpp"

namespace dispatch::sinks {

constexpr int kMonomials = 10;

/// 1, x, y, z, then the products of two: see `product_term`.
template <class V>
HOST_DEVICE State<V, kMonomials> monomials(const State<V, 3>& at) {
  return {V(1),          at[0],         at[1],         at[2],         at[0] * at[0],
          at[0] * at[1], at[0] * at[2], at[1] * at[1], at[1] * at[2], at[2] * at[2]};
}

/// The number of the product of two coordinates.
HOST_DEVICE constexpr int product_term(int a, int b) {
  return 4 + a + b + (a > 0 && b > 0 ? 1 : 0);
}

template <class V>
struct Expansion {
  using Triple = State<V, 3>;

  State<Triple, kMonomials> terms;

  /// Of a unit G m that lies at `way`.
  HOST_DEVICE static Expansion of_point(const Triple& way) {
    const V inverse = reciprocal(sqrt(dot(way, way))), size = square(inverse);
    const Triple n = inverse * way;
    const auto along = [](int axis) {
      return Triple::from([&](int i) { return V(i == axis ? 1 : 0); });
    };
    Expansion sum;
    sum.terms[0] = size * n;
    UNROLL
    for (int a = 0; a < 3; ++a) {
      sum.terms[1 + a] = size * inverse * (3 * n[a] * n - along(a));
      UNROLL
      for (int b = a; b < 3; ++b) {
        const Triple term =
            (5 * n[a] * n[b] - V(a == b ? 1 : 0)) * n - n[b] * along(a) - n[a] * along(b);
        sum.terms[product_term(a, b)] = V(a == b ? 1.5 : 3) * square(size) * term;
      }
    }
    return sum;
  }

  /// With the monomials of an offset it gives the acceleration there, and with the moments of some
  /// mass the force on that.
  HOST_DEVICE Triple weighted(const State<V, kMonomials>& weights) const {
    Triple sum{};
    UNROLL
    for (int n = 0; n < kMonomials; ++n) sum = sum + weights[n] * terms[n];
    return sum;
  }

  /// The same about another point.
  HOST_DEVICE Expansion about(const Triple& offset) const {
    Expansion moved = *this;
    moved.terms[0] = weighted(monomials(offset));
    UNROLL
    for (int a = 0; a < 3; ++a) {
      UNROLL
      for (int b = 0; b < 3; ++b) {
        moved.terms[1 + a] =
            moved.terms[1 + a] + V(a == b ? 2 : 1) * offset[b] * terms[product_term(a, b)];
      }
    }
    return moved;
  }

  /// Adds that of another, in whose units of length ours is `ratio`.
  HOST_DEVICE void add(const Expansion& other, V ratio) {
    UNROLL
    for (int n = 0; n < kMonomials; ++n) {
      const V factor = square(ratio) * (n == 0 ? 1 : n < 4 ? ratio : square(ratio));
      terms[n] = terms[n] + factor * other.terms[n];
    }
  }
};

/// What all the other images of a unit G m add to the nearest one, in a periodic box.
struct Images {
  /// By the place of a point from that nearest image, on a lattice around it. Null without images.
  const Expansion<float>* table = nullptr;
  Int3 reach{};       ///< Of the lattice, in intervals to either side.
  Vector spacing{};   ///< In `length`.
  double length = 1;  ///< The unit in the table.

  /// About a point from which the nearest image lies at `way`.
  HOST_DEVICE Expansion<float> about(const Vector& way) const {
    Int3 node{};
    State<float, 3> offset{};
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double place = -way[axis] * reciprocal(length * spacing[axis]), limit = reach[axis];
      const double within = max(-limit, min(limit, place));
      node[axis] = static_cast<int>(std::floor(within + limit + 0.5));
      offset[axis] = static_cast<float>((within + limit - node[axis]) * spacing[axis]);
    }
    return table[Box{{}, 2 * reach + Int3{1, 1, 1}}.number(node)].about(offset);
  }
};

}  // namespace dispatch::sinks
