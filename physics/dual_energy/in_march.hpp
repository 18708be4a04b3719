// Dual energy's part in the solver's GPU kernel.
#pragma once

#include "physics/dual_energy/face_gas.hpp"
#include "physics/dual_energy/switch.hpp"
#include "physics/gpu/thread_state.hpp"

namespace dispatch {

/// Takes each of a column's cells through `survey`, `advance` and `reconcile`. The next cell's
/// survey comes before its own advance.
template <class Plan>
class ColumnEnergy {
  using Shape = typename Plan::Shape;
  using Real = typename Shape::Real;
  using Values = typename Shape::Values;
  static constexpr int kDimensions = Shape::kDimensions;

 public:
  HOST_DEVICE explicit ColumnEnergy(const ThreadState<Plan>& thread) : at_(thread) {}

  /// `gas(axis, side)` gives the primitive state of a cell and of its neighbours.
  template <class Equations, class Gas>
  HOST_DEVICE void survey(const Equations& equations, const Gas& gas) {
    const Motion<Real> own = Motion<Real>::of_primitive(gas(0, 0));
    Real mixing = 0, least = std::numeric_limits<Real>::max(), most = 0;
    UNROLL
    for (int face = 0; face < 2 * kDimensions; ++face) {
      const Values beside = gas(face / 2, 2 * (face % 2) - 1);
      mixing = max(mixing, energy_of_mixing(own, Motion<Real>::of_primitive(beside)));
      least = min(least, beside[Equations::kPressure]);
      most = max(most, beside[Equations::kPressure]);
    }
    const Around found{mixing, warmth_around(least, most) * equations.inverse_gamma_less_one};
    around_ = kDimensions == 3 ? std::exchange(around_above_, found) : found;
  }

  /// `before` and `after` are the conserved states around the update.
  HOST_DEVICE void advance(Real carried, const Values& before, const Values& after) {
    carried_ = carried;
    mixing_ = max(around_.mixing, energy_of_mixing(Motion<Real>::of_conserved(before),
                                                   Motion<Real>::of_conserved(after)));
    warm_around_ = around_.warmth > mixing_;
  }

  /// Needs the new field in `u`, whose energy it may change. Stores both energies of plane k.
  HOST_DEVICE void reconcile(int k, Values& u) {
    using stored_gas::kEnergy;
    Energies<Real> energies(at_.table.layout, stored_gas::Conserved<Real>::from([&](int n) {
                              return n < Shape::kVariables ? u[n] : 0;
                            }),
                            carried_);
    const bool remembers = at_.table.multirate;
    bool warm = warm_around_ || energies.from_total() > mixing_;
    if (!warm && (remembers || energies.total_resolves_it())) warm = is_shocked(k);
    if (remembers) {
      at_.header.warm[at_.table.layout.cells().number(at_.cell(k))] = warm && energies.is_sound();
    }
    energies.reconcile(warm);
    at_.end().at(at_.table.layout.internal_energy.first, at_.cell(k)) = energies.carried;
    if (!(abs(energies.total - u[kEnergy]) > 0)) return;
    added_ += energies.total - u[kEnergy];
    at_.end().at(kEnergy, at_.cell(k)) = u[kEnergy] = energies.total;
  }

  /// To the total energy.
  HOST_DEVICE Real added() const { return added_; }

 private:
  struct Around {
    Real mixing, warmth;
  };

  /// Only cold gas comes here, so it reads the wider stencil from memory.
  HOST_DEVICE bool is_shocked(int k) const {
    bool shocked = false;
    NO_UNROLL
    for (int axis = 0; axis < kDimensions && !shocked; ++axis) {
      shocked = is_shock_along(axis, at_.header.views, at_.edge(), at_.cell_afresh(k), mixing_);
    }
    return shocked;
  }

  ThreadState<Plan> at_;
  Around around_{}, around_above_{};
  Real carried_ = 0, mixing_ = 0, added_ = 0;
  bool warm_around_ = false;
};

}  // namespace dispatch
