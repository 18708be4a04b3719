#include "physics/self_gravity/filter.hpp"

#include <cmath>
#include <numbers>

#include "physics/self_gravity/transform_pass.hpp"

namespace dispatch::poisson {

SeparableFilter::Modes SeparableFilter::Modes::periodic(int points, int period) {
  return {points, period, [=](int point, int mode) {
            const double phase = 2 * std::numbers::pi * (point * mode % period) / period;
            return (std::cos(phase) + std::sin(phase)) / std::sqrt(period);
          }};
}

SeparableFilter::Modes SeparableFilter::Modes::odd(int points) {
  return {points, points, [=](int point, int mode) {
            return std::sqrt((mode + 1 == points ? 1.0 : 2.0) / points) *
                   std::sin(std::numbers::pi * (point + 0.5) * (mode + 1) / points);
          }};
}

SeparableFilter::SeparableFilter(Device& device, const std::vector<Modes>& axes,
                                 const std::vector<float>& factors)
    : factors_(device),
      between_{Buffer<float>(device, factors.size()), Buffer<float>(device, factors.size())} {
  const Stream stream(device);
  factors_.upload(factors, stream);
  for (const bool forward : {true, false}) {
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      Matrix matrix{forward ? axis->points : axis->count, forward ? axis->count : axis->points,
                    Buffer<float>(device)};
      const int pitch = TransformPass::padded(matrix.outputs);
      std::vector<float> entries(static_cast<std::size_t>(matrix.inputs) * pitch);
      for (int from = 0; from < matrix.inputs; ++from) {
        for (int to = 0; to < matrix.outputs; ++to) {
          entries[from * pitch + to] =
              static_cast<float>(forward ? axis->value(from, to) : axis->value(to, from));
        }
      }
      matrix.entries.upload(entries, stream);
      passes_.push_back(std::move(matrix));
      if (forward) points_ *= axis->points;
    }
  }
  stream.synchronise();
}

void SeparableFilter::apply(const CompiledKernels& kernels, const Stream& stream, const float* in,
                            float* out) const {
  int values = points_;
  for (std::size_t n = 0; n < passes_.size(); ++n) {
    const Matrix& matrix = passes_[n];
    const TransformPass pass{in,
                             matrix.entries.data(),
                             n + 1 == passes_.size() / 2 ? factors_.data() : nullptr,
                             n + 1 == passes_.size() ? out : between_[n % 2].data(),
                             values / matrix.inputs,
                             matrix.inputs,
                             matrix.outputs};
    kernels.launch(stream, pass.items(), pass);
    in = pass.out;
    values = pass.rows * pass.outputs;
  }
}

}  // namespace dispatch::poisson
