#pragma once

#include "patches/platform/portable.hpp"

namespace dispatch {

/// The variables of one cell, or of a SIMD pack of cells, with the arithmetic of a vector.
template <class Value, int Size>
struct State {
  std::array<Value, Size> values;

  HOST_DEVICE Value& operator[](int n) { return values[n]; }
  HOST_DEVICE const Value& operator[](int n) const { return values[n]; }

  /// Variable n, where n is known only at run time. A plain index would spill the state to memory.
  HOST_DEVICE Value pick(int n) const {
    Value picked = values[0];
    UNROLL
    for (int other = 1; other < Size; ++other) picked = other == n ? values[other] : picked;
    return picked;
  }

  /// The state whose variable n is `function(n)`.
  template <class Function>
  HOST_DEVICE static State from(const Function& function) {
    State state;
    UNROLL
    for (int n = 0; n < Size; ++n) state[n] = function(n);
    return state;
  }

  HOST_DEVICE friend State operator+(const State& a, const State& b) {
    return from([&](int n) { return a[n] + b[n]; });
  }
  HOST_DEVICE friend State operator-(const State& a, const State& b) {
    return from([&](int n) { return a[n] - b[n]; });
  }
  HOST_DEVICE friend State operator*(const Value& factor, const State& a) {
    return from([&](int n) { return factor * a[n]; });
  }
};

}  // namespace dispatch
