// An acceleration as a quadratic of the offset from some point.
#pragma once

#include <utility>

#include "physics/gravity/point_masses.hpp"
#include "physics/numerics/columns.hpp"

namespace dispatch::sinks {

// The terms of a Taylor series in x, y and z come in order of degree: 1; x, y, z; xx, xy, xz, yy
// ...

HOST_DEVICE constexpr int terms_up_to(int degree) {
  return (degree + 1) * (degree + 2) * (degree + 3) / 6;
}

struct Powers {
  int x = 0, y = 0, z = 0;

  HOST_DEVICE static constexpr Powers of(int term) {
    int degree = 0, rest = 0;
    while (terms_up_to(degree) <= term) ++degree;
    for (term -= terms_up_to(degree - 1); term > rest;) term -= ++rest;
    return {degree - rest, rest - term, term};
  }
  HOST_DEVICE constexpr int degree() const { return x + y + z; }
  HOST_DEVICE constexpr int term() const {
    return terms_up_to(degree() - 1) + (y + z) * (y + z + 1) / 2 + z;
  }
  /// The axis of one of its factors.
  HOST_DEVICE constexpr int axis(int factor) const {
    return factor < x ? 0 : factor < x + y ? 1 : 2;
  }
  HOST_DEVICE constexpr Powers times(const Powers& other) const {
    return {x + other.x, y + other.y, z + other.z};
  }
};

constexpr int kMonomials = terms_up_to(2), kDerivatives = terms_up_to(3);

/// Each over its factorials.
template <class V>
HOST_DEVICE State<V, kMonomials> monomials(const State<V, 3>& at) {
  const V x = at[0], y = at[1], z = at[2];
  return {V(1), x, y, z, x * x / 2, x * y, x * z, y * y / 2, y * z, z * z / 2};
}

template <class V>
struct alignas(16) Expansion {
  using Triple = State<V, 3>;
  using Weights = State<V, kMonomials>;

  /// Of minus the potential, by term. The first is not used.
  State<V, kDerivatives> derivatives;

  /// From `derivative(term)`, which gets the number of a term as a constant.
  template <class Derivative>
  HOST_DEVICE static Expansion from(const Derivative& derivative) {
    return from(derivative, std::make_integer_sequence<int, kDerivatives - 1>{});
  }

  /// Of a unit G m that lies at `way`.
  HOST_DEVICE static Expansion of_point(const Triple& way) {
    const V inverse = inverse_sqrt(dot(way, way)), size = square(inverse);
    const Triple n = inverse * way;
    return from([&](auto term) {
      constexpr Powers kPowers = Powers::of(term);
      constexpr int kA = kPowers.axis(0), kB = kPowers.axis(1), kC = kPowers.axis(2);
      if (kPowers.degree() == 1) return size * n[kA];
      if (kPowers.degree() == 2) return size * inverse * (3 * n[kA] * n[kB] - V(kA == kB ? 1 : 0));
      // The axes are in order, so the middle one is in any pair that is equal.
      const V product = 15 * n[kA] * n[kB] * n[kC];
      return square(size) * (kA == kC   ? product - 9 * n[kA]
                             : kA == kB ? product - 3 * n[kC]
                             : kB == kC ? product - 3 * n[kA]
                                        : product);
    });
  }

  /// With the monomials of an offset it gives the acceleration there, and with the moments of some
  /// mass the force on that.
  HOST_DEVICE Triple weighted(const Weights& weights) const {
    return {series<1>(weights), series<2>(weights), series<3>(weights)};
  }

  /// The same about another point.
  HOST_DEVICE Expansion about(const Triple& offset) const {
    const Weights weights = monomials(offset);
    return from([&](auto term) { return series<decltype(term)::value>(weights); });
  }

  /// The same in a unit of length that is `ratio` times as long.
  HOST_DEVICE Expansion scaled(V ratio) const {
    const Triple factors{square(ratio), square(ratio) * ratio, square(square(ratio))};
    return from([&](auto term) {
      constexpr int kDegree = Powers::of(term).degree();
      return factors[kDegree - 1] * derivatives[term];
    });
  }

  /// The acceleration at (0, 0, z).
  HOST_DEVICE Triple on_z_axis(V z) const {
    const auto of_order = [&](int order) -> Triple {
      return {derivatives[Powers{1, 0, order}.term()], derivatives[Powers{0, 1, order}.term()],
              derivatives[Powers{0, 0, order + 1}.term()]};
    };
    return of_order(0) + z * (of_order(1) + z / 2 * of_order(2));
  }

 private:
  template <class Derivative, int... Terms>
  HOST_DEVICE static Expansion from(const Derivative& derivative,
                                    std::integer_sequence<int, Terms...> /*terms*/) {
    return {{V(0), derivative(std::integral_constant<int, Terms + 1>{})...}};
  }

  /// The Taylor series of one derivative, as far as it is known.
  template <int Term, int Last = terms_up_to(3 - Powers::of(Term).degree()) - 1>
  HOST_DEVICE V series(const Weights& weights) const {
    constexpr int kHigher = Powers::of(Term).times(Powers::of(Last)).term();
    const V last = weights[Last] * derivatives[kHigher];
    if constexpr (Last > 0) return series<Term, Last - 1>(weights) + last;
    return last;
  }
};

/// What all the other images of a unit G m add to the nearest one, in a periodic box.
struct Images {
  using Triple = State<float, 3>;

  /// By the place of a point from that nearest image, on a lattice around it. Null without images.
  const Expansion<float>* table = nullptr;
  Int3 reach{};       ///< Of the lattice, in intervals to either side.
  Triple spacing{};   ///< In `length`.
  double length = 1;  ///< The unit in the table.

  /// About a point from which the nearest image lies at `way`, in `length`.
  HOST_DEVICE Expansion<float> about(const Triple& way) const {
    Int3 node{};
    Triple offset{};
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const float place =
          clamp_size(-way[axis] * reciprocal(spacing[axis]), static_cast<float>(reach[axis]));
      const float nearest = std::floor(place + 0.5F);
      node[axis] = static_cast<int>(nearest);
      offset[axis] = (place - nearest) * spacing[axis];
    }
    const Expansion<float> entry =
        in_global_memory(table)[Box{-1 * reach, 2 * reach + Int3{1, 1, 1}}.number(node)];
    return entry.about(offset);
  }
};

}  // namespace dispatch::sinks
