// The closed list of schemes: linear and parabolic, each in single, double and mixed precision.
// Only a gas has more than the first two.
#pragma once

#include "physics/model.hpp"
#include "physics/numerics/godunov.hpp"

namespace dispatch {

/// Calls `function` with the scheme that the settings ask for.
template <class Equations, int Dimensions, class Function>
auto with_scheme(const SolverSettings& settings, const Function& function) {
  if constexpr (GasLike<Equations>) {
    const bool parabolic = settings.reconstruction == Reconstruction::parabolic;
    if constexpr (std::is_same_v<typename Equations::Real, double>) {
      using Single = typename Equations::InSingle;
      if (settings.mixed) {
        return parabolic
                   ? function(Godunov<Equations, Dimensions, Parabolic, Single>::of(settings))
                   : function(Godunov<Equations, Dimensions, MusclHancock, Single>::of(settings));
      }
    }
    if (parabolic) return function(Godunov<Equations, Dimensions, Parabolic>::of(settings));
  }
  return function(Godunov<Equations, Dimensions>::of(settings));
}

template <class Equations, class Function>
auto with_scheme(const SolverSettings& settings, int dimensions, const Function& function) {
  switch (dimensions) {
    case 1: return with_scheme<Equations, 1>(settings, function);
    case 2: return with_scheme<Equations, 2>(settings, function);
    default: return with_scheme<Equations, 3>(settings, function);
  }
}

}  // namespace dispatch
