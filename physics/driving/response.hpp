#pragma once

namespace dispatch {

/// Integrals over the box, which say what an impulse along the force `a` will do.
enum Response {
  kGasMass,
  kMomentumX,
  kForceX = kMomentumX + 3,  ///< Of density * a.
  kWork = kForceX + 3,       ///< Of momentum . a.
  kForceSquared,             ///< Of density * a^2.
  kKineticEnergy,
  kThermalEnergy,  ///< 0 for an isothermal gas.
  kResponses
};

}  // namespace dispatch
