// What lets one text compile for the CPU and the GPU.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__ __forceinline__
#else
#define HOST_DEVICE inline __attribute__((always_inline))
#endif

// Small loops must unroll, or the arrays that they index leave the registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

namespace dispatch {

using Int3 = std::array<int, 3>;
using Long3 = std::array<std::int64_t, 3>;
using Double3 = std::array<double, 3>;

enum class Precision { float32, float64 };

constexpr int bytes_per_value(Precision precision) {
  return precision == Precision::float32 ? 4 : 8;
}

/// Calls `function` with a zero of the precision's type.
template <class Function>
decltype(auto) with_real(Precision precision, Function&& function) {
  return precision == Precision::float32 ? function(0.0F) : function(0.0);
}

}  // namespace dispatch
