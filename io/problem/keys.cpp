#include "io/problem/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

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

/// Adds `section`, and `keys` under it.
void add_section(Names& paths, const std::string& section, const Names& keys) {
  add_once(paths, section.substr(0, section.find("[]")));
  for (const std::string& key : keys) add_once(paths, fmt::format("{}.{}", section, key));
}

Names keys_of(const Model& model) {
  Names parameters;
  for (const Parameter& parameter : model.parameters) parameters.push_back(parameter.name);
  Names fields;
  for (const Variable& variable : model.variables) fields.push_back(variable.key);
  if (model.magnetic) fields.push_back(kVectorPotential);

  Names paths{"name", "constants"};
  add_section(paths, "physics", {"equations"});
  add_section(paths, "physics", parameters);
  add_section(paths, "mesh", {"cells", "lower", "upper", "patch"});
  add_section(paths, "mesh.boundary", {"x", "y", "z"});
  add_section(paths, "initial", fields);
  add_section(paths, "initial.regions[]", {"where"});
  add_section(paths, "initial.regions[]", fields);
  add_section(paths, "solver", {"precision", "cfl"});
  if (!model.riemann_solvers.empty()) add_section(paths, "solver", {"riemann", "limiter"});
  add_section(paths, "scheduler", {"bunch", "streams", "graphs"});
  add_section(paths, "time", {"end", "max_steps", "stepping"});
  add_section(paths, "refinement", {"levels"});
  add_section(paths, "refinement.criteria[]",
              {"jump", "value", "scale", "refine_above", "coarsen_below", "max_level"});
  add_section(paths, "refinement.regions[]", {"lower", "upper", "level"});
  for (const auto& [section, keys] : output_keys()) add_section(paths, section, keys);
  add_section(paths, "output.history", {"steps"});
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
  const std::string prefix = path.empty() ? "" : path + ".";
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
  if (key.find('.') != std::string::npos) return "In a file, indent a key under its section. ";
  if (contains(paths, key)) return "It belongs at the top level: check the indentation. ";
  Names homes;
  for (const std::string& path : paths) {
    if (path.ends_with("." + key)) homes.push_back(path.substr(0, path.rfind('.')));
  }
  if (homes.empty()) return "";
  return fmt::format("It belongs under `{}`: check the indentation. ", fmt::join(homes, "` or `"));
}

}  // namespace

std::vector<std::string> all_keys() {
  Names paths;
  for (const Model& model : models()) {
    for (const std::string& path : keys_of(model)) add_once(paths, path);
  }
  return paths;
}

void check_keys_are_known(const Node& root) {
  const Names paths = all_keys();
  find_strangers(root, "", paths, [&](const Node& stranger, const std::string& prefix) {
    refuse(stranger, fmt::format("`{}` is an unknown key here. {}{}", excerpt(stranger.key),
                                 hint(stranger.key, paths),
                                 suggest(stranger.key, keys_under(paths, prefix))));
  });
}

void check_keys_have_effect(const Node& root, const Model& model) {
  find_strangers(root, "", keys_of(model), [&](const Node& stranger, const std::string& prefix) {
    Names takers;
    for (const Model& other : models()) {
      if (contains(keys_of(other), prefix + stranger.key)) takers.push_back(other.name);
    }
    refuse(stranger, fmt::format("it has no effect on the {} equations. Remove it, or set "
                                 "physics.equations to {}.",
                                 model.name, fmt::join(takers, " or ")));
  });
}

}  // namespace dispatch::input
