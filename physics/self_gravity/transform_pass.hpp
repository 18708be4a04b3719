#pragma once

#include "patches/platform/team.hpp"
#include "patches/state.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch::poisson {

/// Multiplies an array by a matrix along its slowest axis, which then becomes the fastest.
struct TransformPass {
  static constexpr int kRun = 8;  ///< Outputs that the CPU finds at once. Matrix rows are padded.
  static constexpr int kOutputsPerItem = 256;

  const float* in;
  const float* matrix;
  const float* factors;  ///< For each output, or null.
  float* out;
  int rows;  ///< The size of the other axes together.
  int inputs, outputs;

  HOST_DEVICE static int padded(int count) { return (count + kRun - 1) / kRun * kRun; }
  int items() const { return (rows * padded(outputs) - 1) / kOutputsPerItem + 1; }

  HOST_DEVICE void operator()(int item, const Team& team) const {
#ifdef __CUDA_ARCH__
    constexpr int kWidth = 1;
#else
    constexpr int kWidth = kRun;
#endif
    using Run = State<float, kWidth>;
    const int pitch = padded(outputs), end = std::min(rows * pitch, (item + 1) * kOutputsPerItem);
    for (int n = item * kOutputsPerItem + team.lane * kWidth; n < end; n += team.size * kWidth) {
      const int row = n / pitch, first = n - row * pitch;
      Run sums{};
      for (int m = 0; m < inputs; ++m) {
        const float* entries = matrix + m * pitch + first;
        sums = sums + in[m * rows + row] * Run::from([&](int lane) { return entries[lane]; });
      }
      for (int lane = 0; lane < kWidth && first + lane < outputs; ++lane) {
        const int place = row * outputs + first + lane;
        out[place] = factors != nullptr ? factors[place] * sums[lane] : sums[lane];
      }
    }
  }
};

}  // namespace dispatch::poisson
