// The shallow-water equations over a flat bed, and the friction of that bed.
#pragma once

#include <dispatch/extension.hpp>

namespace water {

using namespace dispatch::extension;

/// Primitive: depth h and velocity. Conserved: h and h times the velocity.
template <class Real>
struct ShallowWater {
  static constexpr const char* kName = "shallow_water";
  static constexpr std::array kFields{Field{"depth", Field::Kind::positive},
                                      Field{"velocity", Field::Kind::vector}};
  static constexpr std::array kConstants{Constant{.name = "g", .fallback = 9.81, .above = 0}};
  using State = std::array<Real, 4>;

  Real g;

  explicit ShallowWater(const Constants& constants) : g(static_cast<Real>(constants.at("g"))) {}

  DISPATCH_FUNCTION State conserved(const State& w) const {
    const auto [h, vx, vy, vz] = w;
    return {h, h * vx, h * vy, h * vz};
  }

  DISPATCH_FUNCTION State primitive(const State& u) const {
    const auto [h, qx, qy, qz] = u;
    return {h, qx / h, qy / h, qz / h};
  }

  DISPATCH_FUNCTION State flux(const State& w) const {
    const auto [h, vx, vy, vz] = w;
    return {h * vx, h * vx * vx + g * h * h / 2, h * vx * vy, h * vx * vz};
  }

  DISPATCH_FUNCTION Speeds<Real> speeds(const State& w) const {
    const Real c = std::sqrt(g * w[0]);
    return {w[1] - c, w[1] + c};
  }
};

/// Quadratic drag, v_t = -friction |v| v / h. Its exact solution holds for a step of any length.
template <class Real>
struct BedFriction {
  static constexpr const char* kName = "shallow_water_with_friction";
  static constexpr const char* kEquations = "shallow_water";
  static constexpr std::array kConstants{Constant{.name = "friction", .above = 0}};
  using State = std::array<Real, 4>;

  Real friction;

  explicit BedFriction(const Constants& constants)
      : friction(static_cast<Real>(constants.at("friction"))) {}

  DISPATCH_FUNCTION State advanced(const State& u, const Event& /*event*/, Real dt) const {
    const auto [h, qx, qy, qz] = u;
    const Real speed = std::sqrt(qx * qx + qy * qy + qz * qz) / h;
    const Real kept = 1 / (1 + friction * speed / h * dt);
    return {h, kept * qx, kept * qy, kept * qz};
  }
};

}  // namespace water
