#include "io/problem/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "physics/formula/spelling.hpp"

namespace dispatch::input {
namespace {

using Names = std::vector<std::string>;

/// Stands for every side of every axis.
const std::string kInflow = "mesh.boundary.x[]";

bool contains(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

void add_once(Names& names, const std::string& name) {
  if (!contains(names, name)) names.push_back(name);
}

/// Adds `section`, and `keys` under it.
void add_section(Names& paths, const std::string& section, const Names& keys) {
  add_once(paths, section.ends_with("[]") ? section.substr(0, section.size() - 2) : section);
  for (const std::string& key : keys) add_once(paths, fmt::format("{}.{}", section, key));
}

void add_state(Names& paths, const std::string& section, const Names& fields) {
  add_section(paths, section, fields);
  add_section(paths, section + ".regions[]", {"where"});
  add_section(paths, section + ".regions[]", fields);
}

Names keys_of(const Model& model, const Names& scalars = {}) {
  Names parameters;
  for (const Parameter& parameter : model.parameters) parameters.push_back(parameter.name);
  Names fields;
  for (const Variable& variable : model.variables) fields.push_back(variable.key);
  if (has_variable(model, "pressure")) fields.push_back(kTemperatureKey);
  fields.insert(fields.end(), scalars.begin(), scalars.end());

  Names paths{"name", "constants"};
  add_section(paths, "units", {"length", "time", "mass"});
  add_section(paths, "physics", {"equations"});
  add_section(paths, "physics", parameters);
  if (has_variable(model, "density")) {
    add_section(paths, "physics", {"scalars", "fractions", "gravity"});
    add_section(paths, "physics.driving",
                {"band", "correlation_time", "solenoidal_fraction", "power", "mach", "seed"});
  }
  add_section(paths, "mesh", {"cells", "lower", "upper", "patch"});
  add_section(paths, "mesh.boundary", {"x", "y", "z"});
  add_state(paths, kInflow, fields);
  add_section(paths, kInflow, {"where", "elsewhere"});
  if (model.magnetic) fields.push_back(kVectorPotential);
  add_state(paths, "initial", fields);
  add_section(paths, "initial", {"file"});
  add_section(paths, "solver", {"precision", "cfl"});
  if (!model.riemann_solvers.empty()) add_section(paths, "solver", {"riemann", "limiter"});
  if (has_variable(model, "pressure")) {
    add_section(paths, "solver", {"dual_energy"});
    add_section(paths, "physics", {"mean_molecular_weight"});
    add_section(paths, "physics.cooling",
                {"rate", "table", "columns", "skip_lines", "logarithms", "floor", "heating",
                 "factor", "particle_weight"});
  }
  add_section(paths, "scheduler", {"bunch", "streams", "graphs"});
  add_section(paths, "time", {"end", "max_steps", "max_dt", "least_step", "stepping"});
  add_section(paths, "refinement", {"levels"});
  add_section(paths, "refinement.criteria[]",
              {"jump", "value", "scale", "refine_above", "coarsen_below", "max_level"});
  add_section(paths, "refinement.regions[]", {"lower", "upper", "level"});
  for (const auto& [section, keys] : output_keys()) add_section(paths, section, keys);
  add_section(paths, "output.history", {"steps", "sums"});
  return paths;
}

/// The keys directly under `prefix`, which is empty or ends in a dot.
Names keys_under(const Names& paths, const std::string& prefix) {
  Names keys;
  for (const std::string& path : paths) {
    if (path.starts_with(prefix) && path.find('.', prefix.size()) == std::string::npos) {
      keys.push_back(path.substr(prefix.size()));
    }
  }
  return keys;
}

using Report = std::function<void(const Node& stranger, const std::string& prefix)>;

/// Reports each key that `paths` lacks. Where no keys are expected, the value's reader judges.
void find_strangers(const Node& node, const std::string& path, const Names& paths,
                    const Report& report) {
  if (node.kind == Node::Kind::list) {
    for (const Node& entry : node.children) find_strangers(entry, path + "[]", paths, report);
    return;
  }
  const bool is_side = path.starts_with("mesh.boundary.") && std::ranges::count(path, '.') == 2;
  const std::string prefix = path.empty() ? "" : (is_side ? kInflow : path) + ".";
  const Names keys = keys_under(paths, prefix);
  if (keys.empty()) return;
  for (const Node& child : node.children) {
    if (!contains(keys, child.key)) report(child, prefix);
    find_strangers(child, prefix + child.key, paths, report);
  }
}

std::string hint(const std::string& key, const Names& paths) {
  if (key.find_first_of(":= ") != std::string::npos) {
    return "Write `key: value`, with a space after the colon. ";
  }
  if (key.find_first_of("0123456789") == 0) return "Write decimals with a point: 0.5. ";
  if (key == kVectorPotential) return "Only `initial` takes it; give an inflow `magnetic`. ";
  if (key.find('.') != std::string::npos) return "In a file, indent a key under its section. ";
  if (contains(paths, key)) return "It belongs at the top level: check the indentation. ";
  Names homes;
  for (const std::string& path : paths) {
    if (!path.ends_with("." + key) || path.starts_with(kInflow + ".regions")) continue;
    homes.push_back(path.substr(0, path.rfind('.')));
  }
  if (homes.empty()) return "";
  return fmt::format("It belongs under `{}`: check the indentation. ", fmt::join(homes, "` or `"));
}

/// Why a key that `other` takes does nothing in `model`, which has the same name.
std::string clash_of_namesakes(const Model& model, const Model& other) {
  const std::string& ours = model.parameters.front().name;
  const std::string& theirs = other.parameters.front().name;
  return fmt::format(
      "it has no effect on the {} equations with physics.{}. Remove it, or give "
      "physics.{} in place of that.",
      model.name, ours, theirs);
}

}  // namespace

bool has_variable(const Model& model, std::string_view name) {
  return !model.foreign && std::ranges::count(model.variables, name, &Variable::name) > 0;
}

std::vector<std::string> all_keys(const Names& scalars) {
  Names paths;
  for (const Model& model : models()) {
    for (const std::string& path : keys_of(model, scalars)) add_once(paths, path);
  }
  return paths;
}

void check_keys_are_known(const Node& root, const Names& scalars) {
  const Names paths = all_keys(scalars);
  const Report report = [&](const Node& stranger, const std::string& prefix) {
    refuse(stranger, fmt::format("`{}` is an unknown key here. {}{}", excerpt(stranger.key),
                                 hint(stranger.key, paths),
                                 suggest(stranger.key, keys_under(paths, prefix))));
  };
  // A slip in `physics.scalars` makes strangers of the scalars elsewhere, so it comes first.
  for (const Node& section : root.children) {
    if (section.key == "physics") find_strangers(section, section.key, paths, report);
  }
  find_strangers(root, "", paths, report);
}

void check_keys_have_effect(const Node& root, const Model& model, const Names& scalars) {
  const Names paths = keys_of(model, scalars);
  find_strangers(root, "", paths, [&](const Node& stranger, const std::string& prefix) {
    Names takers;
    for (const Model& other : models()) {
      if (!contains(keys_of(other), prefix + stranger.key)) continue;
      if (other.name == model.name) refuse(stranger, clash_of_namesakes(model, other));
      add_once(takers, other.name);
    }
    refuse(stranger, fmt::format("it has no effect on the {} equations. Remove it, or set "
                                 "physics.equations to {}.",
                                 model.name, fmt::join(takers, " or ")));
  });
}

}  // namespace dispatch::input
