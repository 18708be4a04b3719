// What lets one text compile for the CPU and the GPU.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

// Code that the host seldom runs compiles far sooner if inlining is left to the compiler.
#if defined(__CUDACC__)
#define HOST_DEVICE __host__ __device__ __forceinline__
#elif defined(DISPATCH_SELDOM_RUN)
#define HOST_DEVICE inline
#else
#define HOST_DEVICE inline __attribute__((always_inline))
#endif

#ifdef __CUDACC__
#define OUT_OF_LINE __host__ __device__ __attribute__((noinline))
#else
#define OUT_OF_LINE __attribute__((noinline))
#endif

// For a kernel of many small lambdas, of which the host's compiler would leave most out of line.
#ifdef __CUDA_ARCH__
#define FLATTEN
#else
#define FLATTEN __attribute__((flatten))
#endif

// Small loops must unroll, or the arrays that they index leave the registers. GCC ignores these
// where the loop's condition holds a call.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#else
#define UNROLL _Pragma("GCC unroll 16")
#define NO_UNROLL _Pragma("GCC unroll 1")
#endif

// A variable of which a team of threads has one copy.
#ifdef __CUDA_ARCH__
#define TEAM_SHARED __shared__
#else
#define TEAM_SHARED
#endif

namespace dispatch {

using Int3 = std::array<int, 3>;
using Long3 = std::array<std::int64_t, 3>;
using Double3 = std::array<double, 3>;

// The library compares integers by memcmp. In a kernel, nvcc drops such a call and all that depends
// on it, without a word.
HOST_DEVICE bool operator==(const Int3& a, const Int3& b) {
  return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}
HOST_DEVICE bool operator==(const Long3& a, const Long3& b) {
  return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

HOST_DEVICE int lowest_bit(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

enum class Precision { float32, float64 };

constexpr int bytes_per_value(Precision precision) {
  return precision == Precision::float32 ? 4 : 8;
}

constexpr const char* precision_name(Precision precision) {
  return precision == Precision::float32 ? "single" : "double";
}

/// Calls `function` with a zero of the precision's type.
template <class Function>
decltype(auto) with_real(Precision precision, Function&& function) {
  return precision == Precision::float32 ? function(0.0F) : function(0.0);
}

}  // namespace dispatch
