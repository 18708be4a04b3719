// Heat diffusion, T_t = diffusivity * Laplacian(T): central in space, forward Euler in time.
#pragma once

#include <limits>

#include "patches/domain.hpp"
#include "physics/integrands.hpp"
#include "physics/numerics/real.hpp"
#include "physics/solver.hpp"

namespace dispatch {

template <class RealType>
struct Heat {
  using Real = RealType;
  static constexpr bool kMagnetic = false;
  static constexpr bool kHyperbolic = false;  ///< Faces see the cells' own values, without slopes.
  static constexpr int kVariables = 1;
  static constexpr int kEnergy = -1;
  static constexpr unsigned kVectors = 0;
  template <class V>
  using Values = State<V, 1>;

  Real diffusivity;

  explicit Heat(const SolverSettings& settings)
      : diffusivity(static_cast<Real>(settings.parameters.at("diffusivity"))) {}

  static bool has_default_choices() { return true; }
  HOST_DEVICE Heat with_default_choices() const { return *this; }

  template <class V>
  HOST_DEVICE static Values<V> primitive(const Values<V>& u) {
    return u;
  }
  template <class V>
  HOST_DEVICE static Values<V> conserved(const Values<V>& w) {
    return w;
  }
  template <class V>
  HOST_DEVICE static MaskOf<V> admissible(const Values<V>& w) {
    return abs(w[0]) < V(std::numeric_limits<Real>::infinity());
  }

  template <class V>
  HOST_DEVICE Values<V> face_flux(const Values<V>& left, const Values<V>& right,
                                  const V& inverse_dx) const {
    return {product(diffusivity * inverse_dx, left[0] - right[0])};
  }

  /// The speed at which a Courant number of 1 is the limit of stability.
  template <class V>
  HOST_DEVICE V signal_speed(const Values<V>& /*w*/, const V& inverse_dx) const {
    return V(2) * diffusivity * inverse_dx;
  }

  HOST_DEVICE static Integrands integrands(const Values<double>& u) { return {0, 0, 0, 0, u[0]}; }
  /// Every wall insulates.
  HOST_DEVICE static bool changes_sign(int /*variable*/, int /*axis*/, Boundary /*wall*/) {
    return false;
  }
};

inline Model heat_model() {
  return {
      .name = "heat",
      .parameters = {{"diffusivity",
                      {},
                      0,
                      "Heat needs a positive diffusivity, such as 0.01.",
                      dimension::kSpeed * dimension::kLength,
                      "The positive D in dT/dt = D Laplacian(T)."}},
      .variables = {{"temperature", "temperature", -1, "temp", "temperature", true, false,
                     dimension::kTemperature}},
      .riemann_solvers = {},
      .make_solver = make_solver_for<Heat<float>, Heat<double>>,
      .known_variables = true,
  };
}

}  // namespace dispatch
