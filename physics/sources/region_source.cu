#include "physics/sources/region_source.hpp"

#include "physics/kernels/launch.hpp"
#include "physics/sources/messages.hpp"

namespace dispatch {
namespace {

Job over_parts(const Job& job) { return spread(job, PatchPart::count(job.table.layout)); }

}  // namespace

RegionSource::RegionSource(const Source& source, const PackageSetup& setup, KernelModule& module,
                           SourceTally* tally)
    : source_(source),
      module_(module),
      tally_(tally),
      moves_(where().formula.uses(Operation::time) || where().formula.uses(Operation::state)),
      sum_(setup.device, 1) {
  std::vector<Formula> terms;
  for (const CitedFormula& term : source.terms) terms.push_back(term.formula);
  loaded_ = {.terms = module.load(terms),
             .given = source.given,
             .law = GasLaw::of(setup.solver),
             .region = {},
             .relaxes = source.kind == Source::Kind::hold,
             .frame_velocity = setup.requests.frame_velocity};
  if (is_stiff()) stiffness_ = module.load(std::array{source.stiffness});
  if (!is_total() && (moves_ || where().formula.is_constant())) return;
  const auto bytes = [&](const char* name, Field::Centring centring) {
    return setup.fields.declare({source.name + name, 1, Field::Kind::cached, centring, 1});
  };
  loaded_.region = {module.load(std::array{where().formula}),
                    bytes(" touches", Field::Centring::patch)};
  if (moves_) loaded_.region.holds = bytes(" holds", Field::Centring::cells);
}

void RegionSource::add_kernels(KernelModule& module, Precision precision, bool any_is_stiff) {
  if (any_is_stiff) add_in_precision<MeasureStiffness>(module, precision);
  add_in_precision<SearchRegion>(module, precision);
  add_in_precision<ApplySource>(module, precision);
  add_in_precision<ForeseeSource>(module, precision);
}

void RegionSource::search(const WholeMesh& mesh, double time) {
  if (!loaded_.region.touches.exists()) return;
  if (std::exchange(mesh_version_, mesh.fields.mesh_version()) == mesh.fields.mesh_version() &&
      !moves_)
    return;
  launch_in_precision<SearchRegion>(module_, mesh.job, loaded_.law, loaded_.region, time,
                                    sum_.data());
  volume_ = sum_.collect(mesh.job.stream)[0];
  if (std::isnan(volume_)) refuse_undefined_region(where(), time);
  if (is_total()) loaded_.scale = volume_ > 0 ? 1 / volume_ : 0;
  if (volume_ == 0 && !first_time_empty_) first_time_empty_ = time;
}

void RegionSource::require_cells(double time) const {
  if (loaded_.region.touches.exists() && !moves_ && volume_ == 0)
    refuse_empty_region(where(), time);
}

std::optional<std::string> RegionSource::doubt() const {
  const Formula& formula = where().formula;
  const bool is_switch = !formula.uses(Operation::state) && !formula.depends_on(0) &&
                         !formula.depends_on(1) && !formula.depends_on(2);
  if (!first_time_empty_ || is_switch) return {};
  return doubt_undelivered_total(where(), *first_time_empty_);
}

void RegionSource::apply(const Job& job, bool measures) const {
  launch_in_precision<ApplySource>(module_, over_parts(job), loaded_, tally_, measures);
}

void RegionSource::write_least_rates(const Job& job) const {
  constexpr double kSubstepsToAnswer = 20;  // At a Courant number of 1.
  if (!is_stiff()) return;
  launch_in_precision<MeasureStiffness>(module_, job, loaded_.law, stiffness_,
                                        moves_ ? FieldPlace{} : loaded_.region.touches,
                                        kSubstepsToAnswer * loaded_.scale);
}

void RegionSource::foresee(const Job& job, double span) const {
  LoadedSource later = loaded_;
  if (moves_) later.region = {};
  launch_in_precision<ForeseeSource>(module_, over_parts(job), later, span);
}

}  // namespace dispatch
