// `units`, and the choice of those that it leaves open.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/initial/file_kind.hpp"
#include "io/problem/sections.hpp"

namespace dispatch::input {
namespace {

using namespace dimension;

bool box_has_units(const Section& mesh, const FormulaScope& constants) {
  for (const char* corner : {"lower", "upper"}) {
    const Node* list = mesh.find(corner);
    if (list == nullptr || list->kind != Node::Kind::list) continue;
    for (const Node& entry : list->children) {
      if (read_quantity(entry, constants).dimension != kNone) return true;
    }
  }
  return false;
}

/// The one of `names` that is nearest to `ideal`, if within a factor `slack`; else a power of ten
/// of the first, which is the cgs unit.
std::string unit_near(double ideal, std::initializer_list<std::string_view> names, double slack) {
  if (!std::isnormal(ideal)) ideal = 1;  // The check of the initial state will say what is wrong.
  const auto distance = [&](std::string_view name) {
    return std::abs(std::log(find_unit(name)->size / ideal));
  };
  const std::string_view nearest = *std::ranges::min_element(names, {}, distance);
  if (distance(nearest) <= std::log(slack)) return fmt::format("1 {}", nearest);
  return fmt::format("1e{} {}", std::lround(std::log10(ideal)), *names.begin());
}

/// The geometric mean of the sound values of a formula, at some points across the box; 0 if none.
double typical(const Formula& formula, const Domain& domain) {
  constexpr int kSamples = 64;
  constexpr Double3 kStrides{0.8191725134, 0.6710436067, 0.5497004779};  // They fill a cube evenly.
  double logarithms = 0;
  int count = 0;
  for (int n = 0; n < kSamples; ++n) {
    FormulaPoint point;
    for (int axis = 0; axis < domain.dimensions; ++axis) {
      point.position[axis] =
          std::lerp(domain.lower[axis], domain.upper[axis], std::fmod(0.5 + n * kStrides[axis], 1));
    }
    const double value = std::abs(formula(point));
    if (!std::isnormal(value)) continue;
    logarithms += std::log(value);
    ++count;
  }
  return count == 0 ? 0 : std::exp(logarithms / count);
}

/// Fills in those that are not given from the run that wrote `initial.file`.
void inherit_units(const Node& file, const std::filesystem::path& problem_file,
                   const Section& units) {
  const std::filesystem::path path = read_path(file, problem_file);
  if (kind_of_file(path) == InitialFileKind::missing)
    refuse(file, "there is no such file to take `units` from.");
  const std::optional<Units> theirs = units_in(path);
  if (!theirs)
    refuse(
        file,
        "it does not say which units its values are in. Give length, time and mass under `units`.");
  const auto inherit = [&](const char* key, double size, const Dimension& dimension) {
    const Conversion named = theirs->to_customary(dimension);
    const bool is_named = find_unit(named.unit)->size == size;
    units.get_derived(key, is_named ? "1 " + named.unit
                                    : fmt::format("{} {}", size, theirs->to_cgs(dimension).unit));
  };
  inherit("length", theirs->length, kLength);
  inherit("time", theirs->time, kTime);
  inherit("mass", theirs->mass, kMass);
}

struct Scales {
  double width = 1, density = 0, speed = 0;
};

/// Reads the box and the initial state in cgs. `root` gains defaults.
Scales scales_of(const Section& root, const FormulaScope& cgs, Problem problem) {
  problem.solver.precision = Precision::float64;
  problem.solver.mixed = false;
  problem.domain = read_mesh(root.section("mesh"), cgs);
  read_parameters(root.section("physics"), cgs, problem);
  read_molecular_weight(root, cgs, problem);
  read_initial(root.section("initial"), cgs, problem);

  std::map<std::string, double> sizes = problem.solver.parameters;
  for (std::size_t n = 0; const Variable& variable : problem.solver.model->variables) {
    sizes[variable.key] += typical(problem.initial.variables[n++], problem.domain);
  }
  Scales scales{problem.domain.upper[0] - problem.domain.lower[0], sizes["density"]};
  scales.speed = sizes["velocity"] + sizes["sound_speed"] + sizes["diffusivity"] / scales.width;
  if (scales.density > 0) scales.speed += std::sqrt(sizes["pressure"] / scales.density);
  return scales;
}

}  // namespace

ProblemKeys unit_keys() {
  const auto unit = [](const std::string& name, const Dimension& dimension, const char* fallback) {
    return fixed_through_others(
        Key("units." + name, Type::number, "The run's unit of " + name + ".")
            .in(dimension)
            .by_default_derived(fallback));
  };
  return {
      fixed(Key("units", Type::section,
                "The units that the run works in, if the file has physical units."),
            [](const Problem& problem) { return units_text(problem.units); }),
      unit("length", kLength, "a unit near 1/20 of the box"),
      unit("time", kTime, "a unit near the time in which a typical signal crosses that length"),
      unit("mass", kMass, "a unit near the mass in that length cubed, at a typical density"),
  };
}

FormulaScope read_units(const Section& root, const std::filesystem::path& problem_file,
                        Problem& problem) {
  Node copy = root.node();  // What is read here must leave no defaults in the file.
  const Section draft(copy);
  FormulaScope scope;
  scope.base_sizes = {1, 1, 1};
  const FormulaScope cgs = read_constants(draft, problem_file, scope);
  if (root.find("units") == nullptr && !box_has_units(draft.section("mesh"), cgs)) return {};

  if (!problem.solver.model->has(Capability::known_variables)) {
    refuse(*root.section("physics").find("equations"),
           "the dimensions of that law's variables are not known. Write the file without units.");
  }
  const Section section = root.section("units");
  if (const Node* file = draft.section("initial").find("file");
      file != nullptr && section.node().children.size() < 3) {
    inherit_units(*file, problem_file, section);
  }
  const bool complete = section.node().children.size() == 3;
  const Scales scales = complete ? Scales{} : scales_of(draft, cgs, problem);
  Units units;
  const auto read = [&](const char* key, const std::string& fallback) {
    const Node& node = section.get_derived(key, fallback);
    const std::string text = node.text.starts_with("1 ") ? node.text.substr(2) : node.text;
    units.names += (units.names.empty() ? "" : ", ") + excerpt(text);
    return read_positive(node, cgs);
  };
  // A box of 100 pc is measured in pc, not in kpc.
  units.length = read(
      "length", unit_near(scales.width / 20, {"cm", "km", "Mm", "au", "pc", "kpc", "Mpc"}, 100));
  units.time = read(
      "time", unit_near(units.length / scales.speed, {"s", "day", "yr", "kyr", "Myr", "Gyr"}, 100));
  units.mass =
      read("mass", unit_near(scales.density * std::pow(units.length, 3), {"g", "kg", "Msun"}, 1e4));
  problem.units = units;
  problem.units_are_given = complete;
  scope.base_sizes = {units.mass, units.length, units.time};
  return scope;
}

}  // namespace dispatch::input
