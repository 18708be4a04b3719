// The work of packages that one GPU thread does along with the solver's, so that a cell's memory is
// touched once. Each step belongs to the step of Column that calls it.
#pragma once

#include "physics/dual_energy/in_march.hpp"
#include "physics/gpu/extras.hpp"
#include "physics/numerics/flux_recorder.hpp"
#include "physics/scalars/in_march.hpp"

namespace dispatch {

template <class Plan>
class FusedWork {
  using Shape = typename Plan::Shape;
  using Real = typename Shape::Real;
  using Values = typename Shape::Values;
  using Equations = typename Plan::Scheme::Equations;
  using Flux = typename Plan::Flux;
  using Extras = typename ExtraValues<Plan>::Values;
  using Fluxes = State<Real, Plan::kCarriedFluxes>;
  static constexpr int kDimensions = Shape::kDimensions, kScalars = Plan::kScalars;
  static constexpr int kCarried = kScalars + (Plan::kHasDualEnergy ? 1 : 0);

 public:
  HOST_DEVICE FusedWork(const Equations& equations, const ThreadState<Plan>& thread)
      : equations_(equations), at_(thread), scalars_(thread), energy_(thread) {}

  HOST_DEVICE void fetch_cell(int k) {
    fetched_.begin_plane(k);
    fetched_.fetch(at_.table, at_.header, at_.inputs, at_.view(k), at_.cell(k));
  }
  HOST_DEVICE void forget_old_cell() { forget(old_); }
  HOST_DEVICE void fetch_old_cell(int k) {
    if constexpr (kCarried > 0) {
      old_ = old_.from([&](int n) { return at_.start().at(variable(n), at_.cell(k)); });
    }
  }
  HOST_DEVICE void take_fetched(Real density) {
    above_ =
        fetched_.take(at_.table, at_.header, at_.inputs, density, {at_.cell(0)[0], at_.cell(0)[1]});
  }
  HOST_DEVICE void keep_as_below() { below_ = above_; }
  HOST_DEVICE void publish_plane(int k) const {
    if constexpr (Plan::kExtras > 0) at_.put(at_.planes.extras(k), above_);
  }

  /// For the predictor in plane k, as Accelerations.
  struct Gravity {
    const FusedWork& work;
    int k;

    HOST_DEVICE static bool acts(int axis) { return Plan::pulls_along(axis); }
    HOST_DEVICE Flux operator()(int axis, int side) const {
      if constexpr (Plan::kHasGravity) return converted<Flux>(work.extras(k, axis, side)[axis]);
      return 0;
    }
  };

  /// After the solver's predictor. `gas(axis, side)` gives the cell and its neighbours.
  template <class Gas>
  HOST_DEVICE void predict(int k, const Gas& gas, Real steepness) {
    if constexpr (Plan::kHasGravity) {
      // In 3D the next cell to be updated is the one below.
      constexpr int kNext = kDimensions == 3 ? -1 : 0;
      const Extras next = extras(k, 2, kNext);
      gravity_.prepare(
          equations_, at_.header.gravity, gas(2, kNext),
          State<Real, 3>::from([&](int axis) { return Plan::pulls_along(axis) ? next[axis] : 0; }));
    }
    if constexpr (kScalars > 0) {
      const auto fractions = [&](int axis, int side) {
        const Extras all = extras(k, axis, side);
        return State<Real, kScalars>::from([&](int n) { return all[Plan::kAccelerations + n]; });
      };
      scalars_.predict(k, gas, fractions, steepness);
    }
    if constexpr (Plan::kHasDualEnergy) energy_.survey(equations_, gas);
    if constexpr (Plan::kExtras > 0) below_ = extras(k, 2, 0);
  }

  HOST_DEVICE void forget_bottom() { forget(bottom_fluxes_); }
  /// The lower face along an axis, from the solver's states and flux there.
  HOST_DEVICE void solve_face(int axis, const Values& below, const Values& above, Real mass_flux) {
    if constexpr (kCarried > 0) {
      Fluxes fluxes;
      if constexpr (kScalars > 0) {
        const State<Real, kScalars> of_scalars = scalars_.fluxes(axis, mass_flux);
        UNROLL
        for (int n = 0; n < kScalars; ++n) fluxes[n] = of_scalars[n];
      }
      if constexpr (Plan::kHasDualEnergy) {
        const auto of_energy =
            GasOnFace<Real>::between(axis, below, above).fluxes(equations_.inverse_gamma_less_one);
        fluxes[kScalars] = of_energy[0];
        fluxes[kScalars + 1] = of_energy[1];
      }
      if (axis == 2) {
        vertical_outflow_ = fluxes - std::exchange(bottom_fluxes_, fluxes);
      } else {
        at_.put(at_.planes.carried_fluxes(axis), fluxes);
      }
    }
  }

  /// `after` is what the solver's fluxes have made of `before`, in plane k. `vertical_mass_fluxes`
  /// is the sum of those through the cell's two faces along z.
  HOST_DEVICE void update_cell(int k, const Values& before, Values& after,
                               Real vertical_mass_fluxes) {
    if constexpr (Plan::kHasGravity) {
      gravity_.kick(before, after, [&](int axis) {
        if (axis == 2) return vertical_mass_fluxes;
        const auto fluxes = at_.planes.fluxes(axis);
        return Real{fluxes[at_.entry][0]} + Real{fluxes[at_.entry + at_.step(axis)][0]};
      });
    }
    if constexpr (kCarried > 0) {
      const auto outflow = [&](int axis) {
        if (axis == 2) return vertical_outflow_;
        const auto fluxes = at_.planes.carried_fluxes(axis);
        return fluxes[at_.entry + at_.step(axis)] - fluxes[at_.entry];
      };
      const Spacing<Real>& spacing = at_.header.spacing;
      UNROLL
      for (int n = 0; n < kScalars; ++n) {
        at_.end().at(variable(n), at_.cell(k)) = updated_scalar<kDimensions>(
            old_[n], [&](int axis) { return outflow(axis)[n]; }, spacing);
      }
      if constexpr (Plan::kHasDualEnergy) {
        const State<Real, 2> lost = sum_over_axes<kDimensions>([&](int axis) {
          const Fluxes through = outflow(axis);
          return spacing.dt_over_dx[axis] *
                 State<Real, 2>{through[kScalars], through[kScalars + 1]};
        });
        energy_.advance(advanced_internal_energy(old_[kScalars], lost, equations_.gamma_less_one),
                        before, after);
      }
    }
  }

  /// Once `u` has the cell's new magnetic field too.
  HOST_DEVICE void complete_cell([[maybe_unused]] int k, [[maybe_unused]] Values& u) {
    if constexpr (Plan::kHasDualEnergy) energy_.reconcile(k, u);
  }

  /// For refluxing: the carried variables' fluxes on the patch's surface, in plane k.
  HOST_DEVICE void keep_surface([[maybe_unused]] int k) const {
    if constexpr (kCarried > 0) {
      const FluxRecorder<Shape> recorder{at_.table, at_.header.slot, at_.header.register_faces};
      const Int3 cell = at_.cell_afresh(k);
      UNROLL
      for (int axis = 0; axis < kDimensions; ++axis) {
        if (!at_.has_face(axis) || (axis < 2 && k == at_.edge())) continue;
        const Fluxes fluxes =
            axis == 2 ? bottom_fluxes_ : at_.planes.carried_fluxes(axis)[at_.entry];
        UNROLL
        for (int n = 0; n < kCarried; ++n) recorder.scalar(axis, cell, variable(n), fluxes[n]);
      }
    }
  }

  /// To the column's cells, per unit volume.
  HOST_DEVICE Unconserved<double> added() const {
    return {.floor_energy = energy_.added(),
            .gravity_energy = gravity_.work().energy,
            .gravity_energy_error = gravity_.work().error};
  }

 private:
  /// The place in the state of a carried variable.
  HOST_DEVICE int variable(int n) const {
    return n < kScalars ? Shape::kVariables + n : at_.table.layout.internal_energy.first;
  }
  HOST_DEVICE Extras extras(int k, int axis, int side) const {
    if (axis < 2 || side == 0) return at_.planes.extras(k)[at_.entry + side * at_.step(axis)];
    if (MarchTraits<typename Plan::Scheme>::kLead > 0)
      return at_.planes.extras(k + side)[at_.entry];
    return side < 0 ? below_ : above_;
  }

  Equations equations_;
  ThreadState<Plan> at_;
  ColumnGravity<Equations, kDimensions> gravity_;
  ColumnScalars<Plan> scalars_;
  ColumnEnergy<Plan> energy_;

  ExtraValues<Plan> fetched_{};
  Extras below_{}, above_{};
  Fluxes bottom_fluxes_{}, vertical_outflow_{};
  State<Real, kCarried> old_{};
};

}  // namespace dispatch
