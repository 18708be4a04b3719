// What a source does to one cell.
#pragma once

#include "physics/gas/gas_cell.hpp"

namespace dispatch {

/// The places of a source's formulas. One that holds the gas has a density, a velocity, and a
/// pressure or its ratio to the density where the others have mass, momentum and energy.
namespace source_term {
constexpr int kMass = 0, kMomentum = 1, kEnergy = 4, kWhere = 5, kTimescale = 6, kScalars = 7;
}  // namespace source_term

/// Which of them the problem file gives.
struct GivenTerms {
  bool mass = false, momentum = false, energy = false;
  bool temperature = false;  ///< Whether the energy is given as pressure over density.
  unsigned own_scalars = 0;  ///< A bit for each that keeps the cell's own mass fraction.
};

/// Per unit volume.
struct Delivery {
  double mass;
  State<double, 3> momentum;
  double energy;
};

/// The least that may be left of an amount from which `loss` is taken. A loss that is far larger
/// takes no more, or the cell would run down to nothing.
HOST_DEVICE double least_left(double amount, double loss) {
  constexpr double kShareOfAmount = 0.1, kShareOfLoss = 1e-3;
  return max(kShareOfAmount * amount, min(amount, kShareOfLoss * loss));
}

/// Returns whether it had to be limited. Unless momentum or energy is given, mass arrives at rest
/// and cold, or leaves with its share, and a force leaves the internal energy alone.
template <class Real>
HOST_DEVICE bool deliver(GasCell<Real>& cell, const Delivery& delivery, const GivenTerms& given) {
  const auto& [mass, momentum, energy] = delivery;
  if (const double least = least_left(cell.density, -mass); cell.density + mass < least) {
    cell.scale(least / cell.density);
    return true;
  }
  const double internal = cell.internal, kinetic = cell.kinetic();
  const double kept = mass < 0 ? 1 + mass / cell.density : 1;
  cell.density += mass;
  cell.momentum = given.momentum ? cell.momentum + momentum : kept * cell.momentum;
  if (!cell.has_energy()) return false;
  if (given.energy || mass > 0) {
    const double total = given.energy ? energy : GasCell<Real>::kinetic_energy(mass, momentum);
    cell.internal += total - (cell.kinetic() - kinetic);
  } else {
    cell.internal *= kept;
  }
  const double least = least_left(internal, internal - cell.internal);
  if (!(cell.internal < least)) return false;
  cell.internal = least;
  return true;
}

/// Takes the gas `share` of the way to the given values. The others among its density, velocity
/// and temperature stay as they are.
template <class Real, class Values>
HOST_DEVICE void relax(GasCell<Real>& cell, const Values& values, const GivenTerms& given,
                       double share, double gamma) {
  using namespace source_term;
  const auto towards = [&](double now, double wanted) {
    return (1 - share) * now + share * wanted;
  };
  // A value that is not positive must fail the run, however small the share.
  const auto positive = [](double value) {
    return value > 0 ? value : std::numeric_limits<double>::quiet_NaN();
  };
  const double internal = cell.internal;
  if (given.mass) cell.scale(towards(cell.density, positive(values[kMass])) / cell.density);
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (!given.momentum) continue;
    cell.momentum[axis] =
        towards(cell.momentum[axis], cell.density * values[source_term::kMomentum + axis]);
  }
  if (!given.energy) return;
  const double wanted = positive(values[source_term::kEnergy]) / (gamma - 1);
  cell.internal =
      given.temperature ? towards(cell.internal, cell.density * wanted) : towards(internal, wanted);
}

/// Stores a cell in which `share` of the gas has the mass fractions `fraction(number)`.
template <class Real, class Fraction>
HOST_DEVICE State<double, 2> store_mixed(const GasCell<Real>& cell, const GivenTerms& given,
                                         double share, const Fraction& fraction) {
  cell.store_scalars([&](int n, double own) {
    return (given.own_scalars >> n & 1) != 0 ? own : own + share * (fraction(n) - own);
  });
  return cell.store();
}

}  // namespace dispatch
