// Registers the laws and source terms of an outside project. Include it from .cu files only.
#pragma once

#include "physics/extension/law.hpp"
#include "physics/package.hpp"
#include "physics/solver_for.hpp"

namespace dispatch {

template <template <class> class Law>
void add_law() {
  using Kind = extension::Field::Kind;
  Model model;
  name_after<Law<double>>(model);
  model.riemann_solvers = {"hll"};
  model.make_solver = make_solver_for<LawEquations<Law, float>, LawEquations<Law, double>>;
  static_assert(std::ranges::all_of(Law<double>::kFields,
                                    [](const extension::Field& field) {
                                      return std::string_view(field.name).size() <= 29;
                                    }),
                "snapshots need shorter names for the fields");
  for (const auto& [key, kind] : Law<double>::kFields) {
    for (int axis = 0; axis < (kind == Kind::vector ? 3 : 1); ++axis) {
      const std::string name = kind == Kind::vector ? key + std::string{'_', "xyz"[axis]} : key;
      const bool positive = kind == Kind::positive;
      model.variables.push_back(
          {name, key, kind == Kind::vector ? axis : -1, name, name, positive, positive});
    }
  }
  add_model(std::move(model));
}

/// The source sees a field that lives on faces at the cell's centre, and cannot change it.
template <class Source, class Real>
struct ApplySource {
  using Values = typename Source::State;
  static constexpr int kSeen = std::tuple_size_v<Values>;

  PatchTable table;
  Bunch bunch;
  Source source;
  double rehearsal = 0;  ///< If it is not 0, the time over which to act on the spare state instead.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> state = table.start<Real>(record);
    const Block<Real> result = rehearsal == 0 ? state : table.end<Real>(record);
    const double dt = rehearsal == 0 ? table.elapsed(record) : rehearsal;
    const double began = table.tick->time - (rehearsal == 0 ? dt : 0);
    if (rehearsal != 0) {
      for (int n = team.lane; n < table.state_values; n += team.size)
        result.data[n] = state.data[n];
      team.synchronise();
    }
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      Values u;
      UNROLL
      for (int n = 0; n < kSeen; ++n) u[n] = table.layout.at_centre(state, n, at);
      const extension::Event event{point_in(table.domain, record.key, centre_of(at)).position,
                                   began};
      u = source.advanced(u, event, static_cast<Real>(dt));
      UNROLL
      for (int n = 0; n < kSeen; ++n) {
        if (table.layout.face_axis(n) == kCellCentred) result.at(n, at) = u[n];
      }
    });
  }
};

template <template <class> class Source, class Real>
class SourceTermOf final : public Package {
 public:
  explicit SourceTermOf(const SolverSettings& settings)
      : source_(constructed<Source<Real>>(settings)) {}

  Effect after_substep(const Job& job, bool /*ends_step*/) const override {
    launch<ApplySource<Source<Real>, Real>>(job, source_);
    return Effect::changed;
  }

  Foresight foresight() const override { return Foresight::rates; }
  bool varies_in_time() const override { return true; }
  void foresee(const Job& job, const Solver& solver, double span) const override {
    launch<ApplySource<Source<Real>, Real>>(job, source_, span);
    solver.measure(job, Moment::end);
  }

 private:
  Source<Real> source_;
};

/// Adds new equations: those that the source names, with the source after any that they have.
template <template <class> class Source>
void add_source() {
  const std::string name = Source<double>::kName, base = Source<double>::kEquations;
  const auto found = std::ranges::find(models(), base, &Model::name);
  if (found == models().end()) {
    throw Error(Status::bad_input, "the source term " + name + " is for `" + base +
                                       "`, but no equations have that name. If it adds to another "
                                       "source term, list that first.");
  }
  if (found->variables.size() < std::tuple_size_v<typename Source<double>::State>) {
    throw Error(Status::bad_input, "the State of the source term " + name + " is longer than the " +
                                       std::to_string(found->variables.size()) + " variables of " +
                                       base + ".");
  }
  Model model = *found;
  name_after<Source<double>>(model);
  model.source_terms.emplace_back([](const PackageSetup& setup) {
    return with_real(setup.solver.precision, [&](auto sample) -> std::unique_ptr<Package> {
      return std::make_unique<SourceTermOf<Source, decltype(sample)>>(setup.solver);
    });
  });
  add_model(std::move(model));
}

}  // namespace dispatch
