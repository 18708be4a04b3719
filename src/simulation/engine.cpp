#include "src/simulation/engine.hpp"

namespace dispatch {

Storage storage_for(const Problem& problem, const Layout& layout, bool on_gpu) {
  const bool multirate = problem.refinement.levels > 0 || problem.stepping == Stepping::local;
  const bool walls = std::ranges::any_of(
      problem.domain.boundary, [](const auto& sides) { return sides[0] != Boundary::periodic; });
  return {layout, multirate,
          multirate || walls ? Scheduler::scratch_slots(problem.scheduler, on_gpu) : 0, on_gpu};
}

Engine::Engine(const Problem& problem, Device& device, bool direct_mpi)
    : solver(problem.solver.model->make_solver({device, problem.domain, problem.solver,
                                                problem.initial, problem.refinement.criteria,
                                                problem.refinement.levels})),
      fields(device, problem.domain, storage_for(problem, solver->layout(), device.is_gpu())),
      exchange(fields, direct_mpi),
      scheduler(device, fields.stream(), problem.scheduler),
      stepper(fields, exchange, scheduler,
              {[this](const Stream& stream, const Bunch& bunch) {
                 solver->fill_halos({stream, fields.table(), bunch});
               },
               [this](const Stream& stream, const Bunch& bunch) {
                 solver->advance({stream, fields.table(), bunch});
               }}) {}

void Engine::initialise() {
  solver->initialise(job_for_all());
  stepper.unify_shared_faces();
  measure_rates();
}

void Engine::measure_rates() {
  solver->measure(job_for_all());
  fields.request_rates();
  const std::span<const double> measured = fields.await_rates();
  rates.assign(measured.begin(), measured.end());
}

double Engine::fastest_rate() const {
  return ranks::reduced(rates.empty() ? 0 : std::ranges::max(rates), ranks::Reduction::max);
}

}  // namespace dispatch
