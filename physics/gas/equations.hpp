// Hydrodynamics and MHD: a gas, and the Riemann solver that the user chose for it.
#pragma once

#include "physics/gas/hlld.hpp"
#include "physics/gas/ideal_gas.hpp"
#include "physics/model.hpp"

namespace dispatch {

template <class Real, bool Magnetic>
struct GasEquations : IdealGas<Real, Magnetic> {
  using Gas = IdealGas<Real, Magnetic>;

  bool always_hll;

  explicit GasEquations(const SolverSettings& settings)
      : Gas(settings.parameters.at("gamma")), always_hll(settings.riemann == "hll") {}

  bool has_default_choices() const { return !always_hll; }
  HOST_DEVICE GasEquations with_default_choices() const {
    GasEquations copy = *this;
    copy.always_hll = false;
    return copy;
  }

  template <class V, int Size>
  HOST_DEVICE State<V, Size> face_flux(State<V, Size> left, State<V, Size> right,
                                       const V& /*inverse_dx*/, bool cautious) const {
    if constexpr (Magnetic) {
      left[Gas::kField] = right[Gas::kField] = V(0.5) * (left[Gas::kField] + right[Gas::kField]);
    }
    const Fan<V> fan = outer_waves(*this, left, right);
    if (always_hll || cautious) return flux_hll(*this, left, right, fan);
    if constexpr (Magnetic) {
      return flux_hlld(*this, left, right, fan);
    } else {
      return flux_hllc(*this, left, right, fan);
    }
  }
};

template <class Real>
using Hydro = GasEquations<Real, false>;
template <class Real>
using Mhd = GasEquations<Real, true>;

}  // namespace dispatch
