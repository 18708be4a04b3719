#include "src/simulation/regridder.hpp"

#include <fmt/format.h>

#include "patches/mesh/balance.hpp"
#include "patches/mesh/partition.hpp"
#include "src/simulation/places.hpp"

namespace dispatch {
namespace {

/// With global steps. With local ones, every step ends in a regrid.
constexpr int kStepsPerRegrid = 8;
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

bool changes_nothing(const Tree& tree, std::span<const std::int8_t> targets) {
  return std::ranges::equal(tree.leaves(), targets, {}, &PatchKey::level);
}

}  // namespace

Regridder::Regridder(const Problem& problem, Engine& engine, Doubts& doubts)
    : problem_(problem),
      engine_(engine),
      doubts_(doubts),
      adapter_(engine.fields.device()),
      flags_(engine.fields.device()),
      refining_(engine.fields.device()),
      changing_level_(engine.fields.device()),
      new_patches_(engine.fields.device()) {}

bool Regridder::is_due(const Clock& clock) const {
  const int interval = problem_.stepping == Stepping::local ? 1 : kStepsPerRegrid;
  return problem_.refinement.levels > 0 && clock.step >= clock.regrid_step + interval;
}

bool Regridder::deepen_initial_mesh() {
  if (problem_.refinement.levels == 0) return false;
  std::vector<std::int8_t> targets = find_targets(true);
  const Tree& tree = engine_.fields.mesh().tree();
  for (int leaf = 0; leaf < tree.size(); ++leaf) {
    targets[leaf] = std::max(targets[leaf], static_cast<std::int8_t>(tree.level(leaf)));
  }
  balance(engine_.fields.mesh(), targets);
  if (changes_nothing(tree, targets)) return false;
  lay_out(engine_.fields, std::make_shared<Tree>(tree.adapted(targets)));
  return true;
}

bool Regridder::adapt() {
  Fields& fields = engine_.fields;
  const std::vector<std::int8_t> targets = find_targets(false);
  if (const auto key = flips_.count(fields.mesh().tree(), targets)) warn_of_flips(*key);
  if (changes_nothing(fields.mesh().tree(), targets)) return false;
  if (migrate(fields, engine_.exchange, owners_for_merging(fields.mesh(), targets),
              engine_.rates)) {
    engine_.stepper.share();
  }
  const Mesh& mesh = fields.mesh();
  const bool has_packages = !engine_.packages.empty();
  const std::vector<Origin> origins = origins_of_next(mesh, targets);
  ranks::together([&] {
    engine_.scheduler.gather(changing_level_, has_packages ? mesh.own_count() : 0, [&](int patch) {
      return targets[mesh.leaf(patch)] < mesh.key(patch).level;
    });
    engine_.scheduler.gather(refining_, mesh.own_count(), [&](int patch) {
      return targets[mesh.leaf(patch)] > mesh.tree().level(mesh.leaf(patch));
    });
  });
  adapter_.adapt(fields, targets, [&](std::byte* const* child_slots) {
    engine_.stepper.run_with_halos(refining_, [&](const Stream& stream, const Bunch& bunch) {
      engine_.stages.refine({stream, fields.table(), bunch}, child_slots);
    });
    if (has_packages) engine_.stages.change_level(engine_.job(changing_level_.whole()), -1);
  });
  complete_new_patches(origins);
  return true;
}

std::vector<Regridder::Origin> Regridder::origins_of_next(const Mesh& mesh,
                                                          std::span<const std::int8_t> targets) {
  std::vector<Origin> origins;
  origins.reserve(mesh.own_count());
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    const int leaf = mesh.leaf(patch), change = targets[leaf] - mesh.tree().level(leaf);
    for (int n = change == 0 ? 1 : successors(mesh.tree(), leaf, targets[leaf]); n > 0; --n) {
      origins.push_back({patch, change});
    }
  }
  return origins;
}

void Regridder::complete_new_patches(std::span<const Origin> origins) {
  const int count = static_cast<int>(origins.size());
  const bool has_packages = !engine_.packages.empty();
  ranks::together([&] {
    engine_.scheduler.gather(changing_level_, has_packages ? count : 0,
                             [&](int patch) { return origins[patch].change > 0; });
    engine_.scheduler.gather(new_patches_, count,
                             [&](int patch) { return origins[patch].change != 0; });
  });
  if (has_packages) engine_.stages.change_level(engine_.job(changing_level_.whole()), 1);
  engine_.stages.end_regrid(engine_.job(new_patches_.whole()));
  std::vector<double> rates = engine_.written_rates();
  for (int patch = 0; patch < count; ++patch) {
    if (origins[patch].change == 0) rates[patch] = engine_.rates[origins[patch].patch];
  }
  engine_.rates = std::move(rates);
}

void Regridder::warn_of_flips(const PatchKey& key) {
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

bool Regridder::rebalance(std::span<const std::int8_t> time_bins) {
  if (ranks::count() == 1) return false;
  std::vector<int> owners = partition(time_bins, ranks::count());
  const auto load = [&](std::span<const int> by) {
    return critical_load(by, time_bins, ranks::count());
  };
  return load(engine_.fields.mesh().owners()) > kTolerableImbalance * load(owners) &&
         migrate(engine_.fields, engine_.exchange, std::move(owners), engine_.rates);
}

std::vector<std::int8_t> Regridder::find_targets(bool at_start) {
  engine_.stepper.share();
  std::vector<Flags> flags = flags_from_criteria();
  check_criteria(flags, at_start);
  add_regions(flags);
  return target_levels(engine_.fields.mesh(), flags);
}

std::vector<Flags> Regridder::flags_from_criteria() {
  Fields& fields = engine_.fields;
  std::vector<Flags> flags(fields.mesh().own_count());
  if (problem_.refinement.criteria.empty()) return flags;
  const int shortest_steps =
      problem_.stepping == Stepping::local ? 1 << problem_.step_depth() : kStepsPerRegrid;
  const double horizon = shortest_steps * problem_.cfl / engine_.fastest_rate();
  ranks::together([&] { flags_.reserve(flags.size(), fields.stream()); });
  engine_.stepper.run_with_halos(
      engine_.stepper.all_patches(), [&](const Stream& stream, const Bunch& bunch) {
        engine_.solver->flag({stream, fields.table(), bunch}, horizon, flags_.data());
      });
  flags_.download(flags, fields.stream());
  return flags;
}

void Regridder::check_criteria(std::span<const Flags> flags, bool at_start) {
  if (problem_.refinement.criteria.empty() || doubts_.has("criterion")) return;
  const auto found = first_finding(engine_, [&](int patch) { return flags[patch].undefined; });
  if (!found) return;
  const Box cells = engine_.fields.table().layout.cells();
  const std::string fault =
      fmt::format("{} gives NaN in {} and t = {:.6g}",
                  problem_.refinement.criterion_sources[found->number / cells.count()],
                  describe_cell(problem_.domain, engine_.fields.mesh().tree().leaves()[found->leaf],
                                cells.cell(found->number % cells.count())),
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
