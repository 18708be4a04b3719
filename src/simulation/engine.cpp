#include "src/simulation/engine.hpp"

namespace dispatch {
namespace {

bool is_multirate(const Problem& problem) {
  return problem.refinement.levels > 0 || problem.stepping == Stepping::local;
}

Kernels kernels_of(const Solver& solver, const Fields& fields) {
  const auto bind = [&](auto function) {
    return [&solver, &fields, function](const Stream& stream, const Bunch& bunch, auto... more) {
      (solver.*function)({stream, fields.table(), bunch}, more...);
    };
  };
  return {bind(&Solver::fill_halos),   bind(&Solver::advance),       bind(&Solver::measure),
          bind(&Solver::apply_floors), bind(&Solver::mark_failures), bind(&Solver::redo)};
}

}  // namespace

Storage storage_for(const Problem& problem, const Layout& layout, bool on_gpu) {
  const bool multirate = is_multirate(problem);
  const bool walls = std::ranges::any_of(
      problem.domain.boundary, [](const auto& sides) { return sides[0] != Boundary::periodic; });
  return {layout, multirate,
          multirate || walls ? Scheduler::scratch_slots(problem.scheduler, on_gpu) : 0, on_gpu};
}

Engine::Engine(const Problem& problem, Device& device, bool direct_mpi)
    : solver(problem.solver.model->make_solver({device, problem.domain, problem.solver,
                                                problem.initial, problem.refinement.criteria,
                                                problem.refinement.levels, is_multirate(problem)})),
      fields(device, problem.domain, storage_for(problem, solver->layout(), device.is_gpu())),
      exchange(fields, direct_mpi),
      scheduler(device, fields.stream(), problem.scheduler),
      stepper(fields, exchange, scheduler, kernels_of(*solver, fields)) {}

void Engine::initialise() {
  solver->initialise(job_for_all());
  stepper.unify_shared_faces();
  measure_rates();
}

void Engine::measure_rates() {
  solver->measure(job_for_all(), Moment::start);
  fields.request_rates();
  const std::span<const double> measured = fields.await_rates();
  rates.assign(measured.begin(), measured.end());
}

double Engine::fastest_rate() const {
  return ranks::reduced(rates.empty() ? 0 : std::ranges::max(rates), ranks::Reduction::max);
}

}  // namespace dispatch
