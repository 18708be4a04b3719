#include "physics/driving/random_force.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "patches/geometry.hpp"

namespace dispatch {
namespace {

constexpr double kKnotsPerCorrelation = 32;
/// After this many knots, less than a rounding error is left of a process's past.
constexpr double kKnotsRemembered = 40 * kKnotsPerCorrelation;
const double kKeptPerKnot = std::exp(-1 / kKnotsPerCorrelation);
/// So that rounding drops no mode from the ends of the band.
constexpr double kSlack = 1 + 1e-12;

/// The sides of the box over the shortest; 0 on unused axes.
Double3 aspect(const Domain& domain) {
  Double3 sides{};
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    sides[axis] = domain.upper[axis] - domain.lower[axis];
  }
  const double shortest = std::ranges::min(std::span(sides).first(domain.dimensions));
  for (double& side : sides) side /= shortest;
  return sides;
}

/// In the unit of the band.
Double3 wave_vector(const Domain& domain, const Int3& waves) {
  Double3 k = aspect(domain);
  for (int axis = 0; axis < domain.dimensions; ++axis) k[axis] = waves[axis] / k[axis];
  return k;
}

double length(const Double3& k) { return std::hypot(k[0], k[1], k[2]); }

/// A complex Gaussian of unit mean square.
std::complex<double> gaussian(std::uint64_t hash) {
  const auto uniform = [&](double which) {
    return (static_cast<double>(interpreter::stir(hash, which) >> 12) + 0.5) * 0x1p-52;
  };
  return std::polar(std::sqrt(-std::log(uniform(0))), 2 * std::numbers::pi * uniform(1));
}

}  // namespace

Double3 most_waves(const Domain& domain, const std::array<double, 2>& band) {
  Double3 most = aspect(domain);
  for (double& waves : most) waves = std::floor(waves * band[1] * kSlack);
  return most;
}

std::vector<ForceMode> modes_in_band(const Domain& domain, const std::array<double, 2>& band) {
  const Double3 most = most_waves(domain, band);
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.first[axis] = -static_cast<int>(most[axis]);
    box.size[axis] = 1 - 2 * box.first[axis];
  }
  std::vector<ForceMode> modes;
  // The second half of the box mirrors the first, and the mean is between them.
  for (int n = box.count() / 2 + 1; n < box.count(); ++n) {
    const double k = length(wave_vector(domain, box.cell(n)));
    if (k * kSlack >= band[0] && k <= band[1] * kSlack) modes.push_back({box.cell(n)});
  }
  return modes;
}

RandomForce::RandomForce(const DrivingSettings& settings, const Domain& domain)
    : settings_(settings),
      domain_(domain),
      earlier_(advanced(modes_in_band(domain, settings.band), 0, 0)),
      later_(advanced(earlier_, 1, kKeptPerKnot)) {}

std::vector<ForceMode> RandomForce::at(double time) {
  const double knots = time / settings_.correlation_time * kKnotsPerCorrelation;
  const double last = std::floor(knots);
  for (auto behind = static_cast<int>(std::clamp(last - knot_, 0.0, kKnotsRemembered)); behind > 0;
       --behind) {
    knot_ = last - behind + 1;
    earlier_ = later_;
    later_ = advanced(earlier_, knot_ + 1, kKeptPerKnot);
  }
  std::vector<ForceMode> modes = earlier_;
  for (std::size_t n = 0; n < modes.size(); ++n) {
    for (int axis = 0; axis < 3; ++axis) {
      modes[n].amplitude[axis] +=
          (knots - last) * (later_[n].amplitude[axis] - earlier_[n].amplitude[axis]);
    }
    shape(modes[n]);
  }
  return modes;
}

std::vector<double> RandomForce::memory() const {
  std::vector<double> values{knot_};
  for (const ForceMode& mode : earlier_) {
    for (const std::complex<double>& value : mode.amplitude) {
      values.insert(values.end(), {value.real(), value.imag()});
    }
  }
  return values;
}

void RandomForce::resume(std::span<const double> memory) {
  knot_ = memory[0];
  for (std::size_t n = 1; ForceMode & mode : earlier_) {
    for (std::complex<double>& value : mode.amplitude) {
      value = {memory[n], memory[n + 1]};
      n += 2;
    }
  }
  later_ = advanced(earlier_, knot_ + 1, kKeptPerKnot);
}

std::vector<ForceMode> RandomForce::advanced(std::vector<ForceMode> modes, double knot,
                                             double kept) const {
  using interpreter::stir;
  const double fresh = std::sqrt(1 - kept * kept);
  for (ForceMode& mode : modes) {
    std::uint64_t hash = stir(stir(0, static_cast<double>(settings_.seed)), knot);
    for (const int waves : mode.waves) hash = stir(hash, waves);
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      mode.amplitude[axis] = kept * mode.amplitude[axis] + fresh * gaussian(stir(hash, axis));
    }
  }
  return modes;
}

void RandomForce::shape(ForceMode& mode) const {
  const Double3 k = wave_vector(domain_, mode.waves);
  const double size = length(k);
  const int across = domain_.dimensions - 1;
  const double solenoidal = std::sqrt(settings_.solenoidal_fraction / across);
  const double compressive = std::sqrt(1 - settings_.solenoidal_fraction);
  const double weight = std::pow(size, -0.5 * across);  // Each shell gets the same power.

  std::complex<double> along = 0;
  for (int axis = 0; axis < 3; ++axis) along += mode.amplitude[axis] * k[axis] / size;
  for (int axis = 0; axis < 3; ++axis) {
    const std::complex<double> parallel = along * k[axis] / size;
    mode.amplitude[axis] =
        weight * (solenoidal * (mode.amplitude[axis] - parallel) + compressive * parallel);
  }
}

}  // namespace dispatch
