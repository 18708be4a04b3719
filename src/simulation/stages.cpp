// A step, from top to bottom.
#include "src/simulation/stages.hpp"

#include "patches/reflux.hpp"

namespace dispatch {

void Stages::begin_step(const WholeMesh& mesh, double time, double dt) const {
  each_package(&Package::before_step, mesh, time, dt);
}

// Before each tick but the first:

void Stages::between_ticks(const WholeMesh& mesh, int ticks) const {
  each_package(&Package::between_ticks, mesh, ticks);
}

// At each tick, for each bunch of the patches that are due:

void Stages::fill_halos(const Job& job) const {
  if (!job.table.has_slabs) return;
  solver_.fill_halos(job);
  each_package(&Package::after_halos, job);
  solver_.fill_inflows(job);
}

void Stages::advance(const Job& job) const {
  const Fused fused = solver_.integrator().fused();
  each_package(&Package::before_fluxes, job, fused);
  solver_.integrator().advance(job);
  if (last_effect(&Package::after_fluxes, job, fused) != Effect::none) {
    solver_.measure(job, Moment::end);
  }
  solver_.measure_inflows(job, Moment::end);
}

// If that has left cells inadmissible, for a few rounds:

void Stages::correct_fluxes(const Job& job, int round) const {
  each_package(&Package::before_fluxes, job, Fused{});
  solver_.integrator().correct_fluxes(job, round);
  each_package(&Package::after_flux_correction, job);
  measure(job, Moment::end);
}

// If some still are:

void Stages::apply_floors(const Job& job) const {
  solver_.apply_floors(job, Moment::end, Coverage::whole);
  measure(job, Moment::end);
}

// The clock moves on. If the step must end before all substeps have:

void Stages::cut_short(const Job& job) const {
  each_package(&Package::before_cutting_short, job);
  cut_substeps_short(job.stream, job.table, job.bunch);
}

// For the patches whose substep has ended:

void Stages::reflux(const Job& job, Coverage coverage) const {
  each_package(&Package::before_reflux, job);
  dispatch::reflux(job.stream, job.table, job.bunch);
  each_package(&Package::after_reflux, job);
  solver_.apply_floors(job, Moment::start, coverage);
}

void Stages::end_substep(const Job& job, bool ends_step) {
  effect_of_sources_ = last_effect(&Package::after_substep, job, ends_step);
}

// After the last tick:

void Stages::end_step(const WholeMesh& mesh, double time, double dt, const Note& note) const {
  for (const auto& package : packages_) note(package->after_step(mesh, time, dt));
}

// After that, and after whatever else changes the gas or the mesh:

void Stages::settle(const WholeMesh& mesh, Occasion occasion) const {
  each_package(&Package::settle, mesh, occasion);
}

// If any are due, once the mesh is fine enough for them:

void Stages::apply_events(const WholeMesh& mesh, double time, const Note& note) const {
  for (const auto& package : packages_) note(package->apply_events(mesh, time));
}

// In a regrid:

void Stages::refine(const Job& job, std::byte* const* child_slots) const {
  solver_.refine(job, child_slots);
  each_package(&Package::after_prolongation, job, child_slots);
}

void Stages::merge(const Job& job, std::span<const Merger> children) const {
  each_package(&Package::after_restriction, job, children);
}

void Stages::change_level(const Job& job, int direction) const {
  each_package(&Package::on_changed_level, job, direction);
}

void Stages::end_regrid(const Job& job) const {
  each_package(&Package::after_regrid, job);
  // Prolongation can round a pressure below zero.
  solver_.apply_floors(job, Moment::start, Coverage::whole);
  measure(job, Moment::start);
}

void Stages::measure(const Job& job, Moment moment) const {
  solver_.measure(job, moment);
  solver_.measure_inflows(job, moment);
}

Kernels Stages::kernels(const std::function<WholeMesh()>& whole_mesh) {
  const auto bind = [this](auto stage) {
    return [this, stage](const Stream& stream, const Bunch& bunch, auto... more) {
      (this->*stage)({stream, fields_.table(), bunch}, more...);
    };
  };
  return {bind(&Stages::fill_halos),
          bind(&Stages::advance),
          bind(&Stages::apply_floors),
          bind(&Stages::mark_failures),
          bind(&Stages::correct_fluxes),
          bind(&Stages::cut_short),
          bind(&Stages::reflux),
          bind(&Stages::end_substep),
          [this, whole_mesh](int ticks) { between_ticks(whole_mesh(), ticks); }};
}

}  // namespace dispatch
