// The arithmetic that formulas are written in, for one float or double. pack.hpp has the same
// names for SIMD packs. On the GPU, division and roots are good to a few units in the last place.
#pragma once

#include <cmath>
#include <concepts>
#include <utility>

#include "patches/geometry.hpp"
#include "patches/state.hpp"

namespace dispatch {

template <class T>
concept Scalar = std::floating_point<T>;

template <Scalar T>
HOST_DEVICE T select(bool condition, T then, T otherwise) {
  return condition ? then : otherwise;
}
/// Guards work that few cells need: `if (any(mask))`, then `select`.
HOST_DEVICE bool any(bool mask) { return mask; }

template <Scalar T>
HOST_DEVICE T abs(T x) {
  return std::fabs(x);
}

// Neither min nor max may be relied on to pass a NaN on.
template <Scalar T>
HOST_DEVICE T min(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 4) return fminf(a, b);
#endif
  return a < b ? a : b;
}
template <Scalar T>
HOST_DEVICE T max(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 4) return fmaxf(a, b);
#endif
  return a > b ? a : b;
}

#ifdef __CUDA_ARCH__

/// x, with its sign changed if `by` is negative.
HOST_DEVICE float flip_sign(float x, float by) {
  return __int_as_float(__float_as_int(x) ^ (__float_as_int(by) & 0x80000000));
}
HOST_DEVICE double flip_sign(double x, double by) {
  return __hiloint2double(__double2hiint(x) ^ (__double2hiint(by) & 0x80000000), __double2loint(x));
}

// A formula that a kernel uses in several places is built from these two, which the compiler does
// not regroup: two patches must get the same bits for a cell that both read.
HOST_DEVICE float product(float a, float b) { return __fmul_rn(a, b); }
HOST_DEVICE double product(double a, double b) { return __dmul_rn(a, b); }
HOST_DEVICE float multiply_add(float a, float b, float c) { return __fmaf_rn(a, b, c); }
HOST_DEVICE double multiply_add(double a, double b, double c) { return __fma_rn(a, b, c); }

HOST_DEVICE float reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
HOST_DEVICE float sqrt(float x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// The hardware's estimates have 22 bits, and one cubic step triples them. The library's versions
// take several times as long, to round correctly and to handle subnormal numbers.
HOST_DEVICE double reciprocal(double x) {
  double y = x;
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(y));
  const double error = multiply_add(-x, y, 1.0);
  return multiply_add(multiply_add(error, error, error), y, y);
}
HOST_DEVICE double sqrt(double x) {
  double y = __dadd_rn(x, 1e-300);  // So that the root of 0 is 0.
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(y));
  const double root = product(x, y);
  const double error = multiply_add(-root, y, 1.0);
  return multiply_add(product(root, error), multiply_add(error, 0.375, 0.5), root);
}

#else

template <Scalar T>
HOST_DEVICE T flip_sign(T x, T by) {
  return std::signbit(by) ? -x : x;
}
template <Scalar T>
HOST_DEVICE T product(T a, T b) {
  return a * b;
}
template <Scalar T>
HOST_DEVICE T multiply_add(T a, T b, T c) {
  return a * b + c;
}
template <Scalar T>
HOST_DEVICE T reciprocal(T x) {
  return 1 / x;
}
template <Scalar T>
HOST_DEVICE T sqrt(T x) {
  return std::sqrt(x);
}

#endif

template <Scalar T>
HOST_DEVICE T inverse_sqrt(T x) {
#ifdef __CUDA_ARCH__
  return rsqrt(x);
#else
  return reciprocal(sqrt(x));
#endif
}

/// a / b, rounded well enough that it is 1 if they are equal.
template <Scalar T>
HOST_DEVICE T quotient(T a, T b) {
#ifdef __CUDA_ARCH__
  // The hardware's reciprocal takes a subnormal double for 0. The tails of a scalar are full of
  // them.
  if (sizeof(T) == 8 && abs(b) < T(0x1p-1000)) {
    a *= T(0x1p100);
    b *= T(0x1p100);
  }
  const T estimate = product(a, reciprocal(b));
  return multiply_add(multiply_add(-estimate, b, a), reciprocal(b), estimate);
#else
  return a / b;
#endif
}

template <class V>
using MaskOf = decltype(std::declval<V>() < std::declval<V>());

/// min(|a|, |b|) if their signs agree, and otherwise a number that is not positive.
template <class V>
HOST_DEVICE V lesser_size_with_both_signs(const V& a, const V& b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 860
  if constexpr (sizeof(V) == 4) {
    float result;
    asm("min.ftz.xorsign.abs.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    return result;
  }
#endif
  return min(abs(a), flip_sign(b, a));
}

/// x, but no larger in size than `bound`, which must not be negative.
template <class V>
HOST_DEVICE V clamp_size(const V& x, const V& bound) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 860
  if constexpr (sizeof(V) == 4) return lesser_size_with_both_signs(x, bound);
#endif
  return flip_sign(min(abs(x), bound), x);
}

/// x, but no less than 0 and no more than 1.
template <class V>
HOST_DEVICE V saturate(const V& x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(V) == 4) return __saturatef(x);
#endif
  return min(max(x, V(0)), V(1));
}

template <class V, class Real>
HOST_DEVICE V load_as(const Real* from) {
  if constexpr (Scalar<V>) {
    return *from;
  } else {
    return V::load(from);
  }
}

template <class V, class Real>
HOST_DEVICE void store_to(Real* to, const V& value) {
  if constexpr (Scalar<V>) {
    *to = value;
  } else {
    value.store(to);
  }
}

/// One lane of a pack or of a mask.
template <class V>
HOST_DEVICE auto lane_of(const V& value, [[maybe_unused]] int lane) {
  if constexpr (requires { value[0]; }) {
    return value[lane];
  } else {
    return value;
  }
}

template <class V>
using RealOf = decltype(lane_of(std::declval<V>(), 0));
template <class V>
constexpr int kLanesOf = sizeof(V) / sizeof(RealOf<V>);

/// The V whose lanes `value(lane)` gives.
template <class V, class Value>
HOST_DEVICE V from_lanes(const Value& value) {
  std::array<RealOf<V>, kLanesOf<V>> lanes;
  UNROLL
  for (int lane = 0; lane < kLanesOf<V>; ++lane) lanes[lane] = value(lane);
  return load_as<V>(lanes.data());
}

/// Changes the precision of a number, or of each lane of a pack.
template <class To, class From>
HOST_DEVICE To converted(const From& value) {
  if constexpr (Scalar<To>) {
    return static_cast<To>(value);
  } else {
    return To::converted_from(value);
  }
}

template <class To, class From, int Size>
HOST_DEVICE State<To, Size> converted(const State<From, Size>& state) {
  return State<To, Size>::from([&](int n) { return converted<To>(state[n]); });
}

template <class V>
HOST_DEVICE double sum_of_lanes(const V& value) {
  double sum = 0;
  for (int lane = 0; lane < kLanesOf<V>; ++lane) sum += lane_of(value, lane);
  return sum;
}

template <class V>
HOST_DEVICE RealOf<V> largest_lane(const V& value) {
  RealOf<V> largest = lane_of(value, 0);
  for (int lane = 1; lane < kLanesOf<V>; ++lane) largest = max(largest, lane_of(value, lane));
  return largest;
}

/// Like `for_each_cell`, with the first cell of each V. They must fill the rows of the box.
template <class V, class Body>
HOST_DEVICE void for_each_pack(const Box& box, const Team& team, const Body& body) {
  const Box packs{{}, {box.size[0] / kLanesOf<V>, box.size[1], box.size[2]}};
  for_each_cell(packs, team, [&](const Int3& at) {
    body(box.first + Int3{kLanesOf<V> * at[0], at[1], at[2]});
  });
}

template <class V>
HOST_DEVICE V square(const V& x) {
  return x * x;
}

}  // namespace dispatch
