// Hydrodynamics and MHD: a gas, and the Riemann solver that the user chose for it.
#pragma once

#include "physics/gas/isothermal_riemann.hpp"

namespace dispatch {

template <class Gas>
struct GasEquations : Gas {
  using InSingle = GasEquations<typename Gas::InSingle>;
  /// What NVRTC includes to compile kernels for these equations.
  static constexpr const char* kHeader = "physics/gas/equations.hpp";

  bool always_hll;

  /// From SolverSettings, which NVRTC cannot read.
  template <class Settings>
  explicit GasEquations(const Settings& settings)
      : Gas(settings.parameters.at(Gas::kParameter)), always_hll(settings.riemann == "hll") {}

  bool has_default_choices() const { return !always_hll; }
  HOST_DEVICE GasEquations with_default_choices() const {
    GasEquations copy = *this;
    copy.always_hll = false;
    return copy;
  }

  template <class V, int Size>
  HOST_DEVICE MaskOf<V> calls_for_hll(const State<V, Size>& w, const State<V, Size>& steepest,
                                      int dimensions) const {
    return V(always_hll) > V(0) || Gas::calls_for_hll(w, steepest, dimensions);
  }

  template <class V, int Size>
  HOST_DEVICE State<V, Size> face_flux(const State<V, Size>& below, const State<V, Size>& above,
                                       const V& /*inverse_dx*/) const {
    auto [left, right, use_hll] = FaceStates<V, Size>(below, above);
    if constexpr (Gas::kMagnetic) {
      left[Gas::kField] = right[Gas::kField] = V(0.5) * (left[Gas::kField] + right[Gas::kField]);
    }
    const Fan<V> fan = outer_waves(*this, left, right);
    if (!any(!use_hll)) return flux_hll(*this, left, right, fan);
    const State<V, Size> flux = sharp_flux(left, right, fan);
    return any(use_hll) ? select(use_hll, flux_hll(*this, left, right, fan), flux) : flux;
  }

 private:
  template <class V, int Size>
  HOST_DEVICE State<V, Size> sharp_flux(const State<V, Size>& left, const State<V, Size>& right,
                                        const Fan<V>& fan) const {
    if constexpr (Gas::kMagnetic) {
      return flux_hlld(*this, left, right, fan);
    } else {
      return flux_hllc(*this, left, right, fan);
    }
  }
};

template <class Real>
using Hydro = GasEquations<IdealGas<Real, false>>;
template <class Real>
using Mhd = GasEquations<IdealGas<Real, true>>;
template <class Real>
using IsothermalHydro = GasEquations<IsothermalGas<Real, false>>;
template <class Real>
using IsothermalMhd = GasEquations<IsothermalGas<Real, true>>;

}  // namespace dispatch
