#include "src/simulation/watch.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "patches/platform/ranks.hpp"
#include "physics/kernels/formula_loader.hpp"
#include "physics/kernels/locate.hpp"
#include "physics/limits/settings.hpp"
#include "src/simulation/places.hpp"

namespace dispatch {
namespace {

/// The `text` of the rank with the largest `amount`.
std::string text_of_largest(double amount, const std::string& text) {
  const bool largest = amount == ranks::reduced(amount, ranks::Reduction::max);
  return ranks::broadcast(
      text, ranks::reduced(largest ? ranks::self() : ranks::count() - 1, ranks::Reduction::min));
}

}  // namespace

void Watch::inspect_regions() {
  for (const auto& package : engine_.packages) package->check_start(engine_.whole_mesh());
  for (int number = 0; const auto& [where, source] : problem_.initial_regions) {
    const std::string kind = fmt::format("region {}", number++);
    if (find_cell(engine_, where)) continue;
    doubts_.raise(
        kind, fmt::format(
                  "{} sets no cell: it holds no cell's centre, or later regions cover it. The root "
                  "cells are "
                  "{:.3g} wide. Enlarge it, or make the mesh finer there with refinement.regions.",
                  source, problem_.domain.cell_size(0, 0)));
  }
  for (int side = 0; side < 6; ++side) {
    const std::vector<CitedFormula>& inflow = problem_.inflow_formulas[side];
    if (inflow.empty()) continue;
    inspect_beyond(side, inflow[0], "no gas enters");
    for (const CitedFormula& region : problem_.inflow_regions[side]) {
      inspect_beyond(side, region, "it sets none");
    }
  }
}

void Watch::inspect_beyond(int side, const CitedFormula& where, const std::string& outcome) {
  if (where.formula.uses(Operation::time)) return;
  FormulaLoader load(engine_.fields.device());
  count_cells_beyond(engine_.job_for_all(), side, load(where.formula));
  if (ranks::reduced(largest_rate(engine_.written_rates()), ranks::Reduction::max) > 0) return;
  doubts_.raise(fmt::format("empty {} {}", side, where.source),
                fmt::format("{} holds in no cell just beyond its side, so {}. The root cells are "
                            "{:.3g} wide. Widen it, or refine the mesh there.",
                            where.source, outcome, problem_.domain.cell_size(side / 2, 0)));
}

void Watch::inspect_walls() {
  if (!problem_.solver.model->magnetic) return;
  for (int side = 0; side < 2 * problem_.domain.dimensions; ++side) {
    if (problem_.domain.boundary[side / 2][side % 2] != Boundary::reflect) continue;
    const std::optional<Inflow>& inflow = problem_.surroundings.inflows[side / 2][side % 2];
    FormulaLoader load(engine_.fields.device());
    measure_field_through(engine_.job_for_all(), side, load(inflow ? inflow->where : Formula{}));
    const double through =
        ranks::reduced(largest_rate(engine_.written_rates()), ranks::Reduction::max);
    if (through <= kNotableShare * readout_.largest_field()) continue;
    doubts_.raise(
        fmt::format("field through wall {}", side),
        fmt::format("a field of up to {:.3g} crosses {}, a `reflect` wall, which is meant "
                    "for a field along it. Magnetic stress and energy will pass through. "
                    "Use reflect_normal_field there.",
                    through, describe_side(side)));
  }
}

Inspection Watch::inspection(double time, const Totals& totals) {
  return {time, totals.mass, totals.energy - totals.kinetic_energy - totals.magnetic_energy,
          [this](const std::string& kind, const std::string& text) { doubts_.raise(kind, text); },
          [this](const std::string& kind, const std::string& text) { grown_[kind] = text; }};
}

void Watch::preview_packages() {
  if (engine_.packages.empty()) return;
  const Inspection run = inspection(problem_.end_time, readout_.totals());
  for (const auto& package : engine_.packages) package->preview(engine_.whole_mesh(), run);
}

void Watch::note_floors(const Tally& tally, double time) {
  const auto note = [&](const LargestPatch& found, Worst& worst) {
    if (found.amount() > worst.amount)
      worst = {found.amount(), time, engine_.fields.mesh().key(found.patch())};
  };
  note(tally.most_mass, most_mass_);
  note(tally.most_energy, most_energy_);
}

void Watch::inspect(const Clock& clock, const Totals& totals) {
  const Inspection run = inspection(clock.time, totals);
  inspect_precision(run, totals.energy);
  for (const auto& package : engine_.packages) package->inspect(engine_.whole_mesh(), run);
  inspect_floors("mass", totals.floor_mass, totals.mass, most_mass_);
  if (problem_.is_adiabatic())
    inspect_floors("energy", totals.floor_energy, totals.energy, most_energy_);
}

void Watch::inspect_precision(const Inspection& run, double energy) {
  const bool single = problem_.solver.precision == Precision::float32 || problem_.solver.mixed;
  if (single && problem_.is_adiabatic() && run.internal_energy < kLeastHeatInSingle * energy) {
    doubts_.raise("precision",
                  fmt::format("single precision cannot hold the pressure: at t = {:.6g}, heat is "
                              "under {:.0e} of the energy in the box. Start the run with "
                              "solver.precision: double.",
                              run.time, kLeastHeatInSingle));
  }
}

void Watch::inspect_floors(const std::string& what, double added, double total,
                           const Worst& worst) {
  // What floors have added is part of the total, and may be most of it.
  const double share = added / std::min(total, std::abs(total - added));
  if (!(std::abs(share) > kNotableShare)) return;
  grown_["floor " + what] = fmt::format("floor_{} is {:.2g} of the {}", what, share, what);
  if (doubts_.has("floor " + what)) return;
  const std::string place = text_of_largest(
      worst.amount, worst.amount == 0
                        ? "before the restart"
                        : fmt::format("in {} at t = {:.6g}",
                                      describe_patch(problem_.domain, worst.key), worst.time));
  const bool dual_energy = what == "energy" && problem_.solver.dual_energy;
  const char* remedy =
      doubts_.has("precision") ? "Try solver.precision: double first."
      : problem_.find<LimitSettings>() != nullptr
          ? "That includes physics.limits: see that they are wide enough."
      : dual_energy
          ? "Dual energy gives up conservation where the gas is cold: make the mesh finer there."
      : what == "energy" ? "Try solver.dual_energy: true, a lower solver.cfl or a finer mesh there."
                         : "Try a lower solver.cfl or a finer mesh there, or a denser background.";
  doubts_.raise(
      "floor " + what,
      fmt::format("{} {} {:.2g} of the {} so far (floor_{} in history.csv), most of all {}. {}",
                  dual_energy ? "floors and dual energy have" : "floors have",
                  share > 0 ? "added" : "removed", std::abs(share), what, what, place, remedy));
}

void Watch::log_final_sizes() const {
  for (const auto& [kind, size] : grown_) log::line(fmt::format("In the end, {}.", size));
}

}  // namespace dispatch
