#include "src/simulation/engine.hpp"

#include "physics/gravity/gravity.hpp"

namespace dispatch {
namespace {

bool is_multirate(const Problem& problem) {
  return problem.refinement.levels > 0 || problem.stepping == Stepping::local;
}

Kernels kernels_of(const Engine& engine) {
  const auto bind = [&](auto function) {
    return [&engine, function](const Stream& stream, const Bunch& bunch, auto... more) {
      (*engine.solver.*function)({stream, engine.fields.table(), bunch}, more...);
    };
  };
  const auto add_sources = [&engine](const Stream& stream, const Bunch& bunch) {
    for (const auto& term : engine.source_terms)
      term->apply({stream, engine.fields.table(), bunch});
  };
  const auto with_gravity = [&](auto function) {
    return [&engine, function](const Stream& stream, const Bunch& bunch) {
      const Gravity* gravity = engine.solver->gravity();
      if (gravity != nullptr) (gravity->*function)({stream, engine.fields.table(), bunch});
    };
  };
  return {bind(&Solver::fill_halos),
          bind(&Solver::advance),
          bind(&Solver::measure),
          bind(&Solver::apply_floors),
          bind(&Solver::mark_failures),
          bind(&Solver::redo),
          add_sources,
          with_gravity(&Gravity::prepare_cut),
          with_gravity(&Gravity::reflux)};
}

}  // namespace

Storage storage_for(const Problem& problem, const Layout& layout, bool on_gpu) {
  const bool multirate = is_multirate(problem);
  const bool gravity = problem.surroundings.gravity.has_value();
  const bool needs_scratch =
      multirate || problem.domain.has_walls() || gravity || layout.scalars > 0;
  return {layout, multirate,
          needs_scratch ? Scheduler::scratch_slots(problem.scheduler, on_gpu) : 0, on_gpu, gravity};
}

SolverSetup solver_setup(const Problem& problem, Device& device) {
  return {device,
          problem.domain,
          problem.solver,
          problem.initial,
          problem.surroundings,
          problem.refinement.criteria,
          problem.refinement.levels,
          is_multirate(problem)};
}

Engine::Engine(const Problem& problem, Device& device, bool direct_mpi)
    : solver(problem.solver.model->make_solver(solver_setup(problem, device))),
      fields(device, problem.domain, storage_for(problem, solver->layout(), device.is_gpu())),
      exchange(fields, direct_mpi),
      scheduler(device, fields.stream(), problem.scheduler),
      stepper(fields, exchange, scheduler, kernels_of(*this)) {
  for (const SourceTermMaker& make : problem.solver.model->source_terms) {
    source_terms.push_back(make(solver_setup(problem, device)));
  }
}

void Engine::initialise() {
  solver->initialise(job_for_all());
  stepper.unify_shared_faces();
  measure_rates();
}

void Engine::measure_rates() {
  solver->measure(job_for_all(), Moment::start);
  rates = written_rates();
}

std::vector<double> Engine::written_rates() const {
  fields.request_rates();
  const std::span<const double> written = fields.await_rates();
  return {written.begin(), written.end()};
}

double Engine::fastest_on_root_grid(std::span<const double> own) const {
  if (!fields.storage().multirate) return ranks::reduced(largest_rate(own), ranks::Reduction::max);
  const int order = solver->rate_order();
  double fastest = 0;
  for (int patch = 0; patch < std::ssize(own); ++patch) {
    const auto finer =
        static_cast<double>(std::int64_t{1} << order * fields.records()[patch].key.level);
    fastest = std::max(fastest, own[patch] / finer);
  }
  return ranks::reduced(fastest, ranks::Reduction::max);
}

double Engine::fastest_rate() const {
  return ranks::reduced(largest_rate(rates), ranks::Reduction::max);
}

}  // namespace dispatch
