#include "src/simulation/regridder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "patches/mesh/balance.hpp"
#include "patches/platform/ranks.hpp"
#include "src/simulation/places.hpp"

namespace dispatch {
namespace {

/// Or each step, if that has more.
constexpr int kTicksPerRegrid = 8;
/// Moving patches has a cost too, so a load this much above the best one is left alone.
constexpr double kTolerableImbalance = 1.05;

bool overlaps(const Domain& domain, const PatchKey& key, const RefinedRegion& region) {
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    // So that a region which ends on a patch's edge does not take in the next one by rounding.
    const double inset = std::min(1e-6 * domain.cell_size(axis, key.level),
                                  0.25 * (region.upper[axis] - region.lower[axis]));
    if (domain.coordinate(key, axis, domain.patch) - inset <= region.lower[axis] ||
        domain.coordinate(key, axis, 0) + inset >= region.upper[axis]) {
      return false;
    }
  }
  return true;
}

}  // namespace

Regridder::Regridder(const Problem& problem, Engine& engine, Doubts& doubts)
    : problem_(problem),
      engine_(engine),
      doubts_(doubts),
      remesher_(engine.fields, engine.exchange),
      flags_(engine.fields.device()),
      refining_(engine.fields.device()),
      changing_level_(engine.fields.device()),
      new_patches_(engine.fields.device()) {
  if (problem.refinement.levels == 0) return;
  engine.fields.on_reserve([this](const Mesh& next) {
    flags_.reserve(next.own_count(), engine_.fields.stream());
    for (PatchList* list : {&refining_, &changing_level_, &new_patches_}) {
      engine_.scheduler.reserve(*list, next.own_count());
    }
  });
}

bool Regridder::is_due(const Clock& clock, int ticks) const {
  // Flags look a whole local step ahead, which is 16 ticks or more.
  return clock.step >= clock.regrid_step + std::max(1, kTicksPerRegrid / ticks);
}

bool Regridder::deepen_initial_mesh() {
  if (problem_.refinement.levels == 0) return false;
  const auto targets = find_targets(flags_from_rules(engine_.fastest_rate()), Purpose::start);
  if (!targets) return false;
  const Mesh& old = engine_.fields.mesh();
  Mesh next = adapted(old, *targets, owners_for_merging(old, *targets));
  if (ranks::count() > 1) {
    const std::int64_t total =
        ranks::reduced<std::int64_t>(next.own_count(), ranks::Reduction::sum);
    const std::vector<std::int8_t> one_bin(next.own_count());
    next = redistributed(next, partition(next, one_bin, {&total, 1})).first;
  }
  lay_out(engine_.fields, std::move(next));
  return true;
}

bool Regridder::adapt(double fastest) {
  return move_to(find_targets(flags_from_rules(fastest), Purpose::regrid));
}

bool Regridder::deepen_for_events() {
  if (problem_.refinement.levels == 0) return false;
  engine_.stepper.share();
  return move_to(
      find_targets(std::vector<Flags>(engine_.fields.mesh().own_count()), Purpose::events));
}

bool Regridder::move_to(const std::optional<std::vector<std::int8_t>>& found) {
  if (!found) return false;
  Fields& fields = engine_.fields;
  const std::vector<std::int8_t>& targets = *found;
  const Mesh& mesh = fields.mesh();
  const bool has_packages = !engine_.packages.empty();
  const std::vector<Origin> origins = origins_of_next(mesh, targets);
  engine_.scheduler.gather(changing_level_, has_packages ? mesh.own_count() : 0,
                           [&](int patch) { return targets[patch] < mesh.level(patch); });
  engine_.scheduler.gather(refining_, mesh.own_count(),
                           [&](int patch) { return targets[patch] > mesh.level(patch); });
  const auto refine = [&](std::byte* const* child_slots) {
    engine_.stepper.run_with_halos(refining_, [&](const Stream& stream, const Bunch& bunch) {
      engine_.stages.refine({stream, fields.table(), bunch}, child_slots);
    });
    if (has_packages) engine_.stages.change_level(engine_.job(changing_level_.whole()), -1);
  };
  remesher_.adapt(targets, refine, [&](std::span<const Merger> children) {
    engine_.stages.merge(engine_.job({}), children);
  });
  complete_new_patches(origins);
  return true;
}

std::vector<Regridder::Origin> Regridder::origins_of_next(const Mesh& mesh,
                                                          std::span<const std::int8_t> targets) {
  std::vector<Origin> origins;
  origins.reserve(mesh.own_count());
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    const int change = targets[patch] - mesh.level(patch);
    for (int n = change == 0 ? 1 : successors(mesh, patch, targets[patch]); n > 0; --n) {
      origins.push_back({patch, change});
    }
  }
  return origins;
}

void Regridder::complete_new_patches(std::span<const Origin> origins) {
  const int count = static_cast<int>(origins.size());
  const bool has_packages = !engine_.packages.empty();
  engine_.scheduler.gather(changing_level_, has_packages ? count : 0,
                           [&](int patch) { return origins[patch].change > 0; });
  engine_.scheduler.gather(new_patches_, count,
                           [&](int patch) { return origins[patch].change != 0; });
  if (has_packages) engine_.stages.change_level(engine_.job(changing_level_.whole()), 1);
  engine_.stages.end_regrid(engine_.job(new_patches_.whole()));
  std::vector<double> rates = engine_.written_rates();
  for (int patch = 0; patch < count; ++patch) {
    if (origins[patch].change == 0) rates[patch] = engine_.rates[origins[patch].patch];
  }
  engine_.rates = std::move(rates);
}

void Regridder::warn_of_flips(std::span<const std::int8_t> targets) {
  const Mesh& mesh = engine_.fields.mesh();
  const Finding found = *first_finding(mesh, [&](int patch) {
    return flips_.is_too_often(patch, targets[patch] - mesh.level(patch)) ? targets[patch] : -1;
  });
  const PatchKey key = found.number < found.key.level ? parent_of(found.key) : found.key;
  std::vector<std::string> thresholds;
  for (std::size_t n = 0; const Criterion& criterion : problem_.refinement.criteria) {
    thresholds.push_back(fmt::format("{}, with refine_above = {:g} and coarsen_below = {:g}",
                                     problem_.refinement.criterion_sources[n++],
                                     criterion.refine_above, criterion.coarsen_below));
  }
  doubts_.raise("flips",
                fmt::format("the mesh flips back and forth: by t = {:.6g}, {} has been refined and "
                            "merged in turn in {} "
                            "regrids in a row, which smears it. Refining must not take a value "
                            "from over refine_above to "
                            "under coarsen_below, so lower coarsen_below. The criteria are {}.",
                            engine_.fields.time(), describe_patch(problem_.domain, key),
                            FlipCounter::kMostFlips, fmt::join(thresholds, "; ")));
}

void Regridder::rebalance(TimeBins& bins) {
  if (bins.loads.critical() <= kTolerableImbalance * bins.loads.least_critical()) return;
  const Move move =
      remesher_.migrate(partition(engine_.fields.mesh(), bins.of_patch, bins.loads.patches));
  move.carry(engine_.rates);
  flips_.follow(move);
  move.carry(bins.of_patch);
  engine_.fields.mesh().share(bins.of_patch);
  bins.changed = true;
}

std::vector<Flags> Regridder::flags_from_rules(double fastest) {
  engine_.stepper.share();
  const int shortest_steps =
      problem_.stepping == Stepping::local ? 1 << problem_.step_depth() : kTicksPerRegrid;
  const double horizon = shortest_steps * problem_.cfl / fastest;
  std::vector<Flags> flags = flags_from_criteria(horizon);
  for (const auto& package : engine_.packages) {
    package->flag_ahead(engine_.fields.mesh(), horizon, flags);
  }
  add_regions(flags);
  return flags;
}

std::optional<std::vector<std::int8_t>> Regridder::find_targets(std::vector<Flags> flags,
                                                                Purpose purpose) {
  const Mesh& mesh = engine_.fields.mesh();
  const bool at_start = purpose == Purpose::start, only_refines = purpose != Purpose::regrid;
  for (const auto& package : engine_.packages) {
    if (only_refines) package->flag(mesh, engine_.fields.time(), flags);
  }
  std::vector<std::int8_t> targets = wanted_levels(mesh, flags);
  for (int patch = 0; only_refines && patch < mesh.own_count(); ++patch) {
    targets[patch] = std::max(targets[patch], static_cast<std::int8_t>(mesh.level(patch)));
  }
  std::int64_t undefined = 0, changes = 0, flips = 0;
  balance(mesh, targets, [&](Poll poll) {
    undefined = changes = flips = 0;
    for (int patch = 0; patch < mesh.own_count(); ++patch) {
      const int change = targets[patch] - mesh.level(patch);
      undefined += flags[patch].undefined >= 0;
      changes += change != 0;
      flips += change != 0 && flips_.is_too_often(patch, change);
    }
    poll.sum(undefined).sum(changes).sum(flips).take();
  });
  if (undefined > 0 && !doubts_.has("criterion")) report_undefined(flags, at_start);
  if (flips > 0 && !doubts_.has("flips")) warn_of_flips(targets);
  if (purpose == Purpose::regrid || (changes > 0 && !at_start)) flips_.count(mesh, targets);
  if (changes == 0) return std::nullopt;
  return targets;
}

std::vector<Flags> Regridder::flags_from_criteria(double horizon) {
  Fields& fields = engine_.fields;
  std::vector<Flags> flags(fields.mesh().own_count());
  if (problem_.refinement.criteria.empty()) return flags;
  flags_.reserve(flags.size(), fields.stream());
  engine_.stepper.run_with_halos(
      engine_.stepper.all_patches(), [&](const Stream& stream, const Bunch& bunch) {
        engine_.solver->flag({stream, fields.table(), bunch}, horizon, flags_.data());
      });
  flags_.download(flags, fields.stream());
  return flags;
}

void Regridder::report_undefined(std::span<const Flags> flags, bool at_start) {
  const auto found =
      first_finding(engine_.fields.mesh(), [&](int patch) { return flags[patch].undefined; });
  const Box cells = engine_.fields.table().layout.cells();
  const std::string fault = fmt::format(
      "{} gives NaN in {} and t = {:.6g}",
      problem_.refinement.criterion_sources[found->number / cells.count()],
      describe_cell(problem_.domain, found->key, cells.cell(found->number % cells.count())),
      engine_.fields.time());
  const char* remedy = "Guard the formula with `max` or `if`.";
  if (at_start)
    throw SharedError(Status::bad_input,
                      fmt::format("{}, but must be a number. {}", fault, remedy));
  doubts_.raise("criterion", fmt::format("{}, so it refines nothing there. {}", fault, remedy));
}

void Regridder::add_regions(std::span<Flags> flags) const {
  const Mesh& mesh = engine_.fields.mesh();
  for (const RefinedRegion& region : problem_.refinement.regions) {
    for (int patch = 0; patch < mesh.own_count(); ++patch) {
      const PatchKey& key = mesh.key(patch);
      if (key.level > region.level || !overlaps(problem_.domain, key, region)) continue;
      (key.level < region.level ? flags[patch].finer : flags[patch].as_fine) |= 1U << kSelf;
    }
  }
}

}  // namespace dispatch
