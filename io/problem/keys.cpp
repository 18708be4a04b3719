#include "io/problem/keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "io/problem/packages.hpp"
#include "io/problem/sections.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch::input {
namespace {

using Names = std::vector<std::string>;

bool contains(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

void add_once(Names& names, const std::string& name) {
  if (!contains(names, name)) names.push_back(name);
}

Names paths_of(std::span<const Key> keys) {
  Names paths;
  for (const Key& key : keys) paths.push_back(key.path);
  return paths;
}

/// Those that more equations take come first.
ProblemKeys further_physics_keys(const Names& scalars) {
  ProblemKeys keys = temperature_keys();
  append(keys, package_keys(scalars));
  std::ranges::stable_sort(keys, {}, &Key::needs);
  return keys;
}

/// An outside project cannot state the dimension of a constant, so it has that of the key with its
/// name, as `density` or `centre`. Most have no namesake, and are pure numbers.
void lend_dimensions(ProblemKeys& keys, const Model& model) {
  for (const Parameter& parameter : model.parameters) {
    if (parameter.dimension) continue;
    const auto own = std::ranges::find(keys, "physics." + parameter.name, &Key::path);
    const auto namesake = std::ranges::find_if(keys, [&](const Key& key) {
      return key.path.ends_with("." + parameter.name) && !key.path.starts_with("physics.") &&
             !key.path.starts_with("units.");
    });
    if (namesake != keys.end()) own->dimension = namesake->dimension;
  }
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
    const std::string key = contains(keys, "*") ? "*" : child.key;
    if (!contains(keys, key)) report(child, prefix);
    find_strangers(child, prefix + key, paths, report);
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

ProblemKeys keys_of(const Model& model, const Names& scalars) {
  ProblemKeys keys;
  for (const ProblemKeys& part :
       {name_keys(), constant_keys(), table_keys(), unit_keys(), equation_keys(model), mesh_keys(),
        inflow_keys(model, scalars), initial_keys(model, scalars), solver_keys(model),
        further_physics_keys(scalars), scheduler_keys(), time_keys(), refinement_keys(),
        output_keys(), image_keys(), analysis_keys(), history_keys()}) {
    append(keys, part);
  }
  lend_dimensions(keys, model);
  std::erase_if(keys, [&](const Key& key) { return !model.has(key.needs); });
  return keys;
}

std::vector<Key> all_keys(const Names& scalars) {
  std::vector<Key> all;
  for (const Model& model : models()) {
    for (const Key& key : keys_of(model, scalars)) {
      if (find_key(all, key.path) == nullptr) all.push_back(key);
    }
  }
  return all;
}

void check_keys_are_known(const Node& root, std::span<const Key> all) {
  const Names paths = paths_of(all);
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

void check_keys_have_effect(const Node& root, const Model& model, std::span<const Key> own) {
  const Names paths = paths_of(own);
  find_strangers(root, "", paths, [&](const Node& stranger, const std::string& prefix) {
    Names takers;
    for (const Model& other : models()) {
      if (std::ranges::count(keys_of(other), prefix + stranger.key, &Key::path) == 0) continue;
      if (other.name == model.name) refuse(stranger, clash_of_namesakes(model, other));
      add_once(takers, other.name);
    }
    refuse(stranger, fmt::format("it has no effect on the {} equations. Remove it, or set "
                                 "physics.equations to {}.",
                                 model.name, fmt::join(takers, " or ")));
  });
}

}  // namespace dispatch::input
