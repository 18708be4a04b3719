// Makes `Equations` of an outside project's conservation law, with the HLL flux.
#pragma once

#include "physics/extension/constants.hpp"
#include "physics/gas/riemann.hpp"

namespace dispatch {

/// A bit for the first entry in the state of each field of one kind.
template <class Fields>
constexpr unsigned entries_of(const Fields& fields, extension::Field::Kind kind) {
  unsigned bits = 0;
  int entry = 0;
  for (const extension::Field& field : fields) {
    if (field.kind == kind) bits |= 1U << entry;
    entry += field.kind == extension::Field::Kind::vector ? 3 : 1;
  }
  return bits;
}

template <template <class> class LawOf, class RealType>
struct LawEquations {
  using Real = RealType;
  using Law = LawOf<Real>;
  static constexpr bool kMagnetic = false;
  static constexpr bool kHyperbolic = true;
  static constexpr int kVariables = std::tuple_size_v<typename Law::State>;
  static constexpr int kEnergy = -1;
  static constexpr unsigned kVectors = entries_of(Law::kFields, extension::Field::Kind::vector);
  static constexpr unsigned kPositive = entries_of(Law::kFields, extension::Field::Kind::positive);
  template <class V>
  using Values = State<V, kVariables>;
  using One = Values<Real>;

  static_assert(
      kVariables == Law::kFields.size() + 2 * __builtin_popcount(kVectors),
      "State needs three entries for each vector in kFields, and one for any other field");
  static_assert(kVariables <= 8, "a law may have at most 8 variables");

  Law law;

  explicit LawEquations(const SolverSettings& settings) : law(constructed<Law>(settings)) {}

  static bool has_default_choices() { return true; }
  HOST_DEVICE LawEquations with_default_choices() const { return *this; }

  template <class V>
  HOST_DEVICE Values<V> primitive(const Values<V>& u) const {
    return in_each_lane([&](const One& one) { return One{law.primitive(one.values)}; }, u);
  }
  template <class V>
  HOST_DEVICE Values<V> conserved(const Values<V>& w) const {
    return in_each_lane([&](const One& one) { return One{law.conserved(one.values)}; }, w);
  }
  HOST_DEVICE One flux(const One& w) const { return {law.flux(w.values)}; }

  template <class V>
  HOST_DEVICE static MaskOf<V> admissible(const Values<V>& w) {
    const V infinity = std::numeric_limits<Real>::infinity();
    MaskOf<V> sound = V(0) < infinity;
    UNROLL
    for (int n = 0; n < kVariables; ++n) {
      sound = sound && ((kPositive >> n & 1) != 0 ? w[n] > V(0) : abs(w[n]) < infinity);
    }
    return sound;
  }

  template <class V>
  HOST_DEVICE Values<V> face_flux(const Values<V>& left, const Values<V>& right,
                                  const V& /*inverse_dx*/) const {
    return in_each_lane([&](const One& l, const One& r) { return hll(l, r); }, left, right);
  }

  template <class V>
  HOST_DEVICE V signal_speed(const Values<V>& w, const V& /*inverse_dx*/) const {
    return in_each_lane([&](const One& one) { return State<Real, 1>{fastest(one)}; }, w)[0];
  }

  template <class V>
  HOST_DEVICE Values<V> jacobian_times(const Values<V>& w, const Values<V>& dw) const {
    return in_each_lane([&](const One& at, const One& by) { return transport(at, by); }, w, dw);
  }

  /// Nothing is known of what a floor should keep, so a cell that stays bad ends the run.
  HOST_DEVICE static One floored(const One& u, const One& /*earlier*/) { return u; }

  /// The history's mass is the first variable, and its momentum the first vector.
  HOST_DEVICE static Integrands integrands(const Values<double>& u) {
    if constexpr (kVectors == 0) {
      return Integrands::from([&](int n) { return n == kMassIntegrand ? u[0] : 0; });
    } else {
      const int first = lowest_bit(kVectors);
      return {u[0], u.pick(first), u.pick(first + 1), u.pick(first + 2)};
    }
  }

  HOST_DEVICE static bool changes_sign(int variable, int axis, Boundary /*wall*/) {
    return (kVectors << axis >> variable & 1) != 0;
  }

 private:
  /// A law is written for plain numbers, so that it may branch and call any function.
  template <class Function, class V, class... More>
  HOST_DEVICE static auto in_each_lane(const Function& function, const Values<V>& state,
                                       const More&... more) {
    if constexpr (Scalar<V>) {
      return function(state, more...);
    } else {
      constexpr int kLanes = kLanesOf<V>;
      constexpr int kResults = sizeof(function(One{}, lane_state(more, 0)...)) / sizeof(Real);
      std::array<std::array<Real, kLanes>, kResults> results;
      NO_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) {
        const auto result = function(lane_state(state, lane), lane_state(more, lane)...);
        UNROLL
        for (int n = 0; n < kResults; ++n) results[n][lane] = result[n];
      }
      return State<V, kResults>::from([&](int n) { return V::load(results[n].data()); });
    }
  }

  template <class V>
  HOST_DEVICE static One lane_state(const Values<V>& state, int lane) {
    return One::from([&](int n) { return state[n][lane]; });
  }

  HOST_DEVICE Real fastest(const One& w) const {
    const extension::Speeds<Real> speeds = law.speeds(w.values);
    return max(abs(speeds.least), abs(speeds.largest));
  }

  HOST_DEVICE One hll(const One& left, const One& right) const {
    const extension::Speeds<Real> l = law.speeds(left.values), r = law.speeds(right.values);
    const Fan<Real> fan{min(l.least, r.least), max(l.largest, r.largest), 0, 0};
    const bool moves = max(-fan.s_l, fan.s_r) > kLeastSpeed;
    return moves ? flux_hll(*this, left, right, fan) : Real(0.5) * (flux(left) + flux(right));
  }

  /// A(w) dw by central differences: that of the flux across the cell, turned into a change of the
  /// primitive variables over a time in which waves cross a small part of it.
  HOST_DEVICE One transport(const One& w, const One& dw) const {
    const Real speed = max(fastest(w - dw), fastest(w + dw));
    if (speed <= kLeastSpeed) return {};
    const One change = Real(0.0625) * reciprocal(speed) * (flux(w + dw) - flux(w - dw));
    const One u = conserved(w);
    return 4 * speed * (primitive(u + change) - primitive(u - change));
  }

  /// Its reciprocal is finite.
  static constexpr Real kLeastSpeed = 4 * std::numeric_limits<Real>::min();
};

}  // namespace dispatch
