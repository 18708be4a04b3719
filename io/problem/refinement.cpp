// `refinement`.
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "io/problem/sections.hpp"
#include "physics/self_gravity/settings.hpp"

namespace dispatch::input {
namespace {

/// The default is left out of the resolved file, so that it follows a later change of `levels`.
int read_level(const Node* node, int levels, const FormulaScope& constants) {
  if (node == nullptr) return levels;
  const auto level = static_cast<int>(read_count(*node, constants, 1, kMaxLevels));
  if (level > levels) {
    refuse(*node, fmt::format("refinement.levels is {}. Lower this, or raise that.", levels));
  }
  return level;
}

Criterion read_jump(const Section& entry, const Node& jump, const FormulaScope& constants,
                    const FormulaScope& state) {
  const Quantity tested = read_quantity(jump, state);
  Criterion criterion{.value = tested.formula, .jump = true};
  if (criterion.value.is_constant()) {
    refuse(jump, fmt::format("a constant has no jump. Name a variable, such as {}.",
                             state.state.front()));
  }
  if (criterion.value.uses_state(kPotentialVariable) || criterion.value.uses_derivatives()) {
    refuse(jump,
           "a jump needs the halo, where there is no `potential` and no derivative. Test it as a "
           "`value`.");
  }
  criterion.scale = read_non_negative(entry.get("scale"), constants, tested.dimension);
  criterion.refine_above =
      read_positive(entry.require("refine_above"), constants, dimension::kNone);
  const Node& coarsen = entry.get_derived("coarsen_below", criterion.refine_above / 4);
  criterion.coarsen_below = read_non_negative(coarsen, constants, dimension::kNone);
  if (criterion.coarsen_below > criterion.refine_above / 2) {
    refuse(coarsen, fmt::format("refining halves a jump, so with refine_above = {} a patch would "
                                "refine and coarsen in turn. Use at most {}; {} works well.",
                                criterion.refine_above, criterion.refine_above / 2,
                                criterion.refine_above / 4));
  }
  return criterion;
}

Criterion read_value(const Section& entry, const Node& value, const FormulaScope& constants,
                     const FormulaScope& state) {
  if (const Node* scale = entry.find("scale")) {
    refuse(*scale, "it has no effect on a `value` criterion. Remove it, or use `jump`.");
  }
  const Quantity tested = read_quantity(value, state);
  Criterion criterion{.value = tested.formula};
  criterion.refine_above =
      read_number(entry.require("refine_above", "4"), constants, tested.dimension);
  const Node& coarsen = entry.require("coarsen_below", "2");
  criterion.coarsen_below = read_number(coarsen, constants, tested.dimension);
  if (criterion.coarsen_below >= criterion.refine_above) {
    refuse(coarsen, fmt::format("a patch would refine and coarsen in turn. It must be less than "
                                "refine_above, which is {}.",
                                criterion.refine_above));
  }
  return criterion;
}

/// Its value is the square of the cells that are wanted, over those that the Jeans length has.
Criterion read_jeans(const Section& entry, const Node& jeans, const FormulaScope& constants,
                     const Problem& problem) {
  for (const char* key : {"scale", "refine_above", "coarsen_below"}) {
    if (const Node* idle = entry.find(key))
      refuse(*idle, "it has no effect on a `jeans` criterion. Remove it.");
  }
  const auto* gravity = problem.find<SelfGravitySettings>();
  if (gravity == nullptr)
    refuse(jeans, "the gas has a Jeans length only if physics.self_gravity makes it attract.");
  double widest = 0;
  for (int axis = 0; axis < problem.domain.dimensions; ++axis)
    widest = std::max(widest, problem.domain.cell_size(axis, 0));
  const double cells = read_positive(jeans, constants) * widest / problem.domain.cell_size(0, 0);
  const auto times = [](Formula a, Formula b) {
    return combine(Operation::multiply, std::move(a), std::move(b));
  };
  const Formula crowding =
      times(times(constant_formula(cells * cells * gravity->constant / std::numbers::pi),
                  state_variable(0)),
            combine(Operation::square, {{{Operation::dx}}}));
  return {.value = combine(Operation::divide, crowding, sound_speed_squared(problem)),
          .refine_above = 1,
          .coarsen_below = 0.16};
}

/// The one of its keys that says what a criterion tests.
const Node& test_of(const Section& entry) {
  std::vector<const Node*> given{entry.find("jump"), entry.find("value"), entry.find("jeans")};
  std::erase(given, nullptr);
  if (given.size() != 1)
    refuse(entry.node(),
           "a criterion needs either `jump` or `value`, and not both, or else `jeans`.");
  return *given[0];
}

/// A value such as a cell's mass falls by a fixed factor with each level.
std::optional<std::string> foresee_flips(const Criterion& criterion, const std::string& source) {
  FormulaPoint coarse{.position = {0.3, 0.4, 0.5}, .dx = 1};
  std::array<double, 2> factors{};
  for (int trial = 0; trial < 2; ++trial) {
    coarse.state.fill(0.7 + trial);
    coarse.dx = 0.1 + trial;
    coarse.level = trial;
    FormulaPoint fine = coarse;
    fine.dx /= 2;
    ++fine.level;
    factors[trial] = criterion.value(fine) / criterion.value(coarse);
  }
  const double refined = factors[0] * criterion.refine_above;
  if (criterion.jump || !(std::abs(factors[0] - factors[1]) < 1e-9) ||
      !(refined < criterion.coarsen_below))
    return {};
  return fmt::format(
      "{} can make the mesh flip back and forth: refining takes a value from refine_above = {:g} "
      "to "
      "{:g}, which is under coarsen_below = {:g}. Set coarsen_below under {:g}.",
      source, criterion.refine_above, refined, criterion.coarsen_below, refined);
}

Criterion read_criterion(const Section& entry, const FormulaScope& constants,
                         const Problem& problem) {
  const FormulaScope state = analysis_scope(constants, problem);
  const Node& test = test_of(entry);
  Criterion criterion = test.key == "jump"    ? read_jump(entry, test, constants, state)
                        : test.key == "value" ? read_value(entry, test, constants, state)
                                              : read_jeans(entry, test, constants, problem);
  criterion.max_level = read_level(entry.find("max_level"), problem.refinement.levels, constants);
  return criterion;
}

RefinedRegion read_region(const Section& entry, const FormulaScope& constants,
                          const Problem& problem) {
  const Domain& domain = problem.domain;
  const Node& from = entry.require("lower");
  const Node& to = entry.require("upper");
  const auto [lower, upper] = read_box(from, to, domain.dimensions, constants);
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    if (lower[axis] < domain.upper[axis] && upper[axis] > domain.lower[axis]) continue;
    refuse(entry.node(), fmt::format("it lies outside the box, in which {} runs from {} to {}.",
                                     kAxisNames[axis], domain.lower[axis], domain.upper[axis]));
  }
  return {lower, upper, read_level(entry.find("level"), problem.refinement.levels, constants)};
}

}  // namespace

ProblemKeys refinement_keys() {
  const std::string test = "refinement.criteria[].", box = "refinement.regions[].";
  const Form corner = list_of(Type::number, 1, 3);
  return {
      Key("refinement", Type::section, "Where the mesh is refined."),
      no_less(Key("refinement.levels", Type::count,
                  "Levels above the root grid. Each halves the cell size.")
                  .by_default("0"),
              [](const Problem& earlier, const Clock&, const Problem& now) {
                return ProblemKey::Bound{now.refinement.levels,
                                         static_cast<double>(earlier.refinement.levels)};
              }),
      Key("refinement.criteria", list_of(Type::section),
          "Tests, each with one of `jump`, `value` and `jeans`."),
      Key(test + "jump", Type::formula,
          "A formula q of the state. Tests |grad q| dx / (|q| + scale).")
          .in_any_units(),
      Key(test + "value", Type::formula, "A formula of the state, tested as it is.").in_any_units(),
      Key(test + "jeans", Type::number, "The least number of cells in a Jeans length.")
          .needing(Capability::gas),
      Key(test + "scale", Type::number,
          "For a jump in a q that passes through zero, in the units of q.")
          .in_any_units()
          .by_default("0"),
      Key(test + "refine_above", Type::number, "A patch refines where the test exceeds this.")
          .in_any_units()
          .required("0.1"),
      Key(test + "coarsen_below", Type::number,
          "Patches may coarsen below this. Required with `value`.")
          .in_any_units()
          .by_default_derived("refine_above / 4"),
      Key(test + "max_level", Type::count, "The finest level that this test asks for.")
          .by_default_derived("refinement.levels"),
      Key("refinement.regions", list_of(Type::section), "Boxes that stay refined."),
      Key(box + "lower", corner, "The lower corner.").in(dimension::kLength).required("[0, 0]"),
      Key(box + "upper", corner, "The upper corner.")
          .in(dimension::kLength)
          .required("[0.25, 0.25]"),
      Key(box + "level", Type::count, "The region is never coarser than this.")
          .by_default_derived("refinement.levels"),
  };
}

void follow_overridden_levels(const Section& root, const FormulaScope& constants,
                              Problem& problem) {
  Node* refinement = root.find("refinement");
  const Node* levels = refinement != nullptr ? refinement->find("levels") : nullptr;
  if (levels == nullptr || !levels->from_override) return;
  const std::int64_t finest = read_count(*levels, constants, 0, kMaxLevels);
  const auto lower = [&](Node* section, const char* list, const char* key) {
    if (section == nullptr || section->find(list) == nullptr) return;
    for (Node& entry : section->find(list)->children) {
      Node* level = entry.find(key);
      if (level == nullptr || level->from_override ||
          read_count(*level, constants, 0, kMaxLevels) <= finest)
        continue;
      problem.notes.push_back(
          fmt::format("lowered {} to refinement.levels = {}", describe(*level), finest));
      level->text = std::to_string(finest);
    }
  };
  if (finest == 0) {
    std::erase_if(refinement->children, [](const Node& node) { return !node.from_override; });
  }
  lower(refinement, "criteria", "max_level");
  lower(refinement, "regions", "level");
  lower(root.find("output"), "spectra", "level");
}

void read_refinement(const Section& refinement, const FormulaScope& constants, Problem& problem) {
  Refinement& settings = problem.refinement;
  const Node& levels = refinement.get("levels");
  settings.levels = static_cast<int>(read_count(levels, constants, 0, kMaxLevels));
  check_resolution(levels, problem.domain, settings.levels);

  const std::vector<Section> criteria = refinement.sections("criteria");
  const std::vector<Section> regions = refinement.sections("regions");
  const bool asked = !criteria.empty() || !regions.empty();
  if (settings.levels == 0 && asked) {
    refuse(levels, fmt::format("then refinement.{} has no effect. Give it 1 or more levels, or "
                               "remove the section, as --set refinement=null does.",
                               criteria.empty() ? "regions" : "criteria"));
  }
  if (settings.levels > 0 && !asked) {
    refuse(levels,
           "nothing says where to refine, so it has no effect. Add `criteria` or `regions`.");
  }
  for (const Section& entry : criteria) {
    const Criterion& criterion =
        settings.criteria.emplace_back(read_criterion(entry, constants, problem));
    settings.criterion_sources.push_back(introduce(test_of(entry)));
    if (const auto doubt = foresee_flips(criterion, settings.criterion_sources.back())) {
      problem.warnings.push_back({"flips", *doubt});
    }
  }
  for (const Section& entry : regions) {
    settings.regions.push_back(read_region(entry, constants, problem));
  }
}

}  // namespace dispatch::input
