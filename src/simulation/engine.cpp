#include "src/simulation/engine.hpp"

#include <utility>

#include "io/log.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

bool is_multirate(const Problem& problem) {
  return problem.refinement.levels > 0 || problem.stepping == Stepping::local;
}

FieldList fields_of_solver(const Problem& problem) {
  const Model& model = *problem.solver.model;
  return {"solved",
          {.precision = problem.solver.precision,
           .dimensions = problem.domain.dimensions,
           .patch = problem.domain.patch,
           .variables = static_cast<int>(model.variables.size()),
           .staggered = model.magnetic,
           .mixed = problem.solver.mixed,
           .halo = problem.solver.halo()}};
}

Stages::Packages make_packages(const Problem& problem, const PackageSetup& setup) {
  Stages::Packages packages;
  for (const SourceTermMaker& make : problem.solver.model->source_terms) {
    packages.push_back(make(setup));
  }
  for (const auto& settings : problem.packages) packages.push_back(settings->make(setup));
  return packages;
}

std::unique_ptr<Solver> make_solver(const Problem& problem, Device& device, Engine& engine) {
  std::vector<Formula> integrands;
  for (const HistorySum& sum : problem.output.history_sums) integrands.push_back(sum.integrand);
  std::vector<Formula> maximised;
  for (const HistoryExtreme& extreme : problem.output.history_extremes)
    maximised.push_back(extreme.maximised);
  std::vector<Formula> stop;
  if (problem.stop && !problem.stop->of_sinks) stop.push_back(problem.stop->condition);
  return problem.solver.model->make_solver(
      {device, problem.domain, engine.declared.layout(), problem.solver, engine.requests,
       engine.compiler, problem.initial, problem.surroundings, integrands, maximised, stop,
       problem.refinement.criteria, problem.refinement.levels});
}

}  // namespace

Storage storage_for(const Problem& problem, const FieldList& declared, bool on_gpu) {
  const bool multirate = is_multirate(problem);
  const bool needs_scratch =
      multirate || problem.domain.has_walls() || declared.scratch_values() > 0;
  return {declared.layout(),
          multirate,
          needs_scratch ? Scheduler::scratch_slots(problem.scheduler, on_gpu) : 0,
          on_gpu,
          declared.cached_bytes(),
          declared.scratch_values(),
          problem.domain.open_sides != 0};
}

Engine::Engine(const Problem& problem, Device& device, const Transport& transport)
    : compiler(device),
      declared(fields_of_solver(problem)),
      packages(make_packages(problem, {device, problem.domain, problem.solver, problem.surroundings,
                                       problem.refinement.levels, is_multirate(problem), declared,
                                       requests, compiler})),
      solver(make_solver(problem, device, *this)),
      fields(device, problem.domain, storage_for(problem, declared, device.is_gpu())),
      stages(*solver, packages, fields),
      exchange(fields, transport),
      channel_of_packages(exchange.open_channel()),
      scheduler(device, fields.stream(), problem.scheduler),
      stepper(fields, exchange, scheduler, stages.kernels([this] { return whole_mesh(); }),
              problem.step_depth()) {
  compiler.start(fields.table());
}

std::vector<std::pair<const PackageSettings*, Package*>> Engine::packages_of(
    const Problem& problem) const {
  std::vector<std::pair<const PackageSettings*, Package*>> pairs;
  auto package = packages.end() - std::ssize(problem.packages);
  for (const auto& settings : problem.packages)
    pairs.emplace_back(settings.get(), package++->get());
  return pairs;
}

void Engine::finish_compiling() {
  const std::optional<std::string> failure = compiler.finish();
  if (!solver->integrator().has_kernels()) {
    throw SharedError(
        Status::bad_input,
        "solver.reconstruction: parabolic cannot run on this GPU: " +
            (failure ? "it needs NVRTC, and " + *failure + ". Use linear, or --device cpu."
                     : "its shared memory is too small. Use linear, or solver.precision: mixed."));
  }
  if (!failure) return;
  log::warning(
      "formulas are interpreted and no physics is fused, which is several times slower, "
      "because NVRTC cannot be used: " +
      *failure);
}

void Engine::initialise() {
  solver->initialise(job_for_all());
  stepper.unify_shared_faces();
  measure_rates();
}

void Engine::evaluate(const Formula& formula, const Bunch& bunch, double* values) {
  auto found = std::ranges::find_if(loaded_, [&](const auto& one) { return one.first == formula; });
  if (found == loaded_.end()) found = loaded_.insert(found, {formula, loader_(formula)});
  solver->evaluate(job(bunch), found->second, values);
}

void Engine::measure_rates() {
  stages.measure(job_for_all(), Moment::start);
  rates = written_rates();
}

WholeMesh Engine::whole_mesh() {
  return {job_for_all(),
          fields,
          *solver,
          [this](double time, const auto& launch) {
            stepper.sweep(time, [&](const Stream& stream, const Bunch& bunch) {
              launch(Job{stream, fields.table(), bunch});
            });
          },
          [this](const auto& launch) {
            set_time(fields.time());
            launch(job_for_all());
            const double largest = largest_rate(written_rates());
            set_time(fields.time());
            return ranks::reduced(largest, ranks::Reduction::max);
          },
          channel_of_packages};
}

void Engine::note(Effect effect, double time) {
  if (effect == Effect::changed) rates_are_stale_ = true;
  if (effect == Effect::changed || effect == Effect::none) return;
  if (effect == Effect::changed_and_measured) {
    solver->measure_inflows(job_for_all(), Moment::start);
    rates = written_rates();
    rates_are_stale_ = false;
  } else if (!rates_are_stale_) {
    std::ranges::transform(rates, written_rates(), rates.begin(), std::ranges::max);
  }
  set_time(time);
}

void Engine::refresh_rates() {
  if (std::exchange(rates_are_stale_, false)) measure_rates();
}

std::vector<double> Engine::written_rates() const {
  fields.request_rates();
  const std::span<const double> written = fields.await_rates();
  return {written.begin(), written.end()};
}

double Engine::largest_on_root_grid(std::span<const double> own) const {
  if (!fields.storage().multirate) return largest_rate(own);
  const int order = solver->rate_order();
  double fastest = 0;
  for (int patch = 0; patch < std::ssize(own); ++patch) {
    const auto finer = static_cast<double>(std::int64_t{1} << order * fields.mesh().level(patch));
    fastest = std::max(fastest, own[patch] / finer);
  }
  return fastest;
}

double Engine::fastest_rate() const {
  return ranks::reduced(largest_rate(rates), ranks::Reduction::max);
}

}  // namespace dispatch
