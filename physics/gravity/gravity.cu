#include "physics/gravity/gravity.hpp"

#include "physics/gravity/corrections.hpp"
#include "physics/gravity/measures.hpp"
#include "physics/gravity/substep.hpp"
#include "physics/kernels/launch.hpp"

namespace dispatch {

Gravity::Gravity(const SolverSetup& setup, bool adiabatic)
    : load_(setup.device), adiabatic_(adiabatic) {
  for (int axis = 0; axis < 3; ++axis) {
    acceleration_[axis] = load_(setup.surroundings.gravity.value()[axis]);
    for (int side = 0; side < 2; ++side) {
      const std::optional<Inflow>& inflow = setup.surroundings.inflows[axis][side];
      const bool open = setup.domain.boundary[axis][side] == Boundary::outflow;
      closed_[2 * axis + side] =
          load_(open && inflow ? inflow->where : constant_formula(open ? 0 : 1));
    }
  }
}

void Gravity::fill_accelerations(const Job& job) const {
  with_shape(job.table.layout,
             [&]<class One>(One) { launch<FillAccelerations<One>>(job, acceleration_); });
}

void Gravity::kick(const Job& job) const {
  with_shape(job.table.layout, [&]<class One>(One) { launch<KickCells<One>>(job, adiabatic_); });
}

void Gravity::reflux(const Job& job) const {
  launch_in_precision<KickRefluxedMass>(job, acceleration_, adiabatic_);
}

void Gravity::prepare_cut(const Job& job) const {
  if (adiabatic_) launch_in_precision<OffsetBlendHeating>(job, acceleration_);
}

void Gravity::regrid(const Job& job, int direction) const {
  if (adiabatic_) launch_in_precision<WorkWithinParents>(job, acceleration_, direction);
}

void Gravity::measure_pull(const Job& job) const { launch<MeasurePull>(job, acceleration_); }

void Gravity::measure_intake(const Job& job, ExactSum* sums) const {
  launch_in_precision<MeasureIntake>(job, acceleration_, closed_, sums);
}

}  // namespace dispatch
