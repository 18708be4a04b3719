// A linear operator on a small array that separable transforms make diagonal. They are dense, so
// any length will do.
#pragma once

#include <functional>
#include <vector>

#include "patches/platform/buffer.hpp"
#include "patches/platform/compiled_kernels.hpp"

namespace dispatch::poisson {

class SeparableFilter {
 public:
  /// Orthonormal modes along one axis, of which the array may cover only the first points.
  struct Modes {
    int points, count;
    std::function<double(int point, int mode)> value;

    /// Those of Hartley, for any even kernel with this period.
    static Modes periodic(int points, int period);
    /// For values that vanish half a cell beyond both ends.
    static Modes odd(int points);
  };

  /// `factors` has one for each combination of modes, with the first axis fastest.
  SeparableFilter(Device& device, const std::vector<Modes>& axes,
                  const std::vector<float>& factors);

  void apply(const CompiledKernels& kernels, const Stream& stream, const float* in,
             float* out) const;

 private:
  struct Matrix {
    int inputs, outputs;
    Buffer<float> entries;
  };

  std::vector<Matrix> passes_;
  int points_ = 1;
  Buffer<float> factors_;
  std::array<Buffer<float>, 2> between_;
};

}  // namespace dispatch::poisson
