// Super-time-stepping: s stages are stable for some s^2 / 4 explicit steps.
#pragma once

#include <algorithm>
#include <cmath>

#include "physics/diffusion/law.hpp"

namespace dispatch::diffusion {

/// RKL2 (Meyer, Balsara & Aslam 2014), whose amplification is 1 - b + b P_s(1 + w z). The stages
/// follow Legendre's recurrence for P_j alone, and b is applied at the end. The conditions for
/// second order are those on the amplification, so they still hold; and each stage needs only the
/// last change, which is kept apart from the state so that rounding does not build up.
class Superstep {
 public:
  /// For an explicit step of at most 1 / `rate`.
  Superstep(double dt, double rate, int dimensions) : dt_(dt), dimensions_(dimensions) {
    constexpr double kMargin = 1.05;  // For a rate that grows, and to damp the shortest waves.
    if (is_short(dt * rate, dimensions)) return;
    stages_ =
        std::max(2, static_cast<int>(std::ceil(std::sqrt(2.25 + 4 * kMargin * dt * rate) - 0.5)));
  }

  /// Whether one forward Euler stage errs by under an eighth of what the differences in space do.
  static bool is_short(double explicit_steps, int dimensions) {
    return 24 * explicit_steps <= dimensions;
  }

  int stages() const { return stages_; }
  /// `number` counts from 1.
  Stage stage(int number) const {
    if (stages_ == 1) return {.dt = dt_};
    return {dt_ / explicit_steps() * (2 * number - 1) / number, (number - 1.0) / number,
            number == 1, true};
  }
  /// b: the share of the stages' change that is kept.
  double share() const {
    return stages_ == 1 ? 1 : 2 * explicit_steps() / (stages_ * (stages_ + 1));
  }

  /// Whether it was good for the rate that its stages have met.
  bool allows(double rate) const {
    return stages_ == 1 ? is_short(dt_ * rate / 2, dimensions_) : dt_ * rate <= explicit_steps();
  }

 private:
  double explicit_steps() const { return (stages_ * stages_ + stages_ - 2) / 4.0; }

  double dt_;
  int dimensions_;
  int stages_ = 1;
};

}  // namespace dispatch::diffusion
