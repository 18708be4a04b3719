#include "io/checkpoint/changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/problem/keys.hpp"
#include "io/problem/sections.hpp"
#include "io/problem/yaml.hpp"
#include "patches/platform/error.hpp"

namespace dispatch {
namespace {

struct Setting {
  std::string key, value;

  bool operator==(const Setting&) const = default;
};

input::ProblemKeys keys_for(const Problem& problem) {
  return input::keys_of(*problem.solver.model, problem.solver.scalars);
}

/// Values rather than the user's text, as a constant may change what the same text means.
std::vector<Setting> fixed_settings(const Problem& problem) {
  std::vector<Setting> settings;
  for (const input::ProblemKey& key : keys_for(problem)) {
    if (key.value_of) settings.push_back({key.path, key.value_of(problem)});
  }
  return settings;
}

[[noreturn]] void refuse(const std::string& change) {
  throw Error(Status::bad_input,
              change +
                  ". That cannot change on restart: set it back, or start a new run with "
                  "--overwrite or another --output.");
}

/// The values under `node`, by path. A list of numbers or formulas, or of rows, is one value.
void collect_values(const input::Node& node, std::map<std::string, const input::Node*>& values) {
  using Kind = input::Node::Kind;
  if (node.kind != Kind::map &&
      std::ranges::count(node.children, Kind::map, &input::Node::kind) == 0) {
    values.emplace(node.path, &node);
    return;
  }
  for (const input::Node& child : node.children) collect_values(child, values);
}

bool has_same_text(const input::Node& a, const input::Node& b) {
  return a.text == b.text && std::ranges::equal(a.children, b.children, has_same_text);
}

std::string value_text(const input::Node& node) {
  return input::describe(node).substr(node.path.size() + std::string_view(" = ").size());
}

/// By name, the path of each constant, table and formula that means something else than before.
std::map<std::string, std::string> changed_definitions(input::Node earlier, input::Node now) {
  std::map<std::string, std::string> changed;
  const auto has_changed = [&](const input::Node& definition, const input::Node* old) {
    return old == nullptr || !has_same_text(*old, definition) ||
           std::ranges::any_of(changed, [&](const auto& other) {
             return input::mentions(definition, other.first);
           });
  };
  for (bool found_more = true; std::exchange(found_more, false);) {
    for (const char* section : {"constants", "tables", "formulas"}) {
      for (const input::Node& definition : input::Section(now).section(section).node().children) {
        if (!has_changed(definition, input::Section(earlier).section(section).find(definition.key)))
          continue;
        found_more |= changed.emplace(definition.key, definition.path).second;
      }
    }
  }
  return changed;
}

}  // namespace

std::vector<Change> changes_between(const Problem& earlier, const Problem& now) {
  const input::Node old_tree = input::load_file(earlier.resolved_yaml, "");
  input::Node new_tree = input::load_file(now.resolved_yaml, "");
  std::map<std::string, const input::Node*> old_values, new_values;
  collect_values(old_tree, old_values);
  collect_values(new_tree, new_values);

  std::vector<Change> changes;
  const auto definitions = changed_definitions(old_tree, new_tree);
  const auto compare = [&](const input::Node& value) {
    const auto old = old_values.extract(value.path);
    const auto cause = std::ranges::find_if(
        definitions, [&](const auto& one) { return input::mentions(value, one.first); });
    if (old.empty() || !has_same_text(*old.mapped(), value)) {
      changes.push_back(
          {value.path, fmt::format("{}, was {}", input::describe(value),
                                   old.empty() ? "not given" : value_text(*old.mapped()))});
    } else if (cause != definitions.end()) {
      changes.push_back(
          {value.path, fmt::format("{}, through {}", input::describe(value), cause->second)});
    }
  };
  // Constants come first and in their own order, since later ones may use earlier ones.
  for (const input::Node& constant :
       input::Section(new_tree).section("constants").node().children) {
    compare(constant);
    new_values.erase(constant.path);
  }
  for (const auto& [path, value] : new_values) compare(*value);
  for (const auto& [path, value] : old_values) {
    changes.push_back({path, fmt::format("{} is not given, was {}", path, value_text(*value))});
  }
  return changes;
}

void require_same_run(const Problem& earlier, const Problem& now, const std::string& source) {
  const std::vector<Setting> before = fixed_settings(earlier), after = fixed_settings(now);
  const auto [was, is] = std::ranges::mismatch(before, after);
  if (was != before.end() && is != after.end()) {
    const std::string other_key = was->key == is->key ? "" : was->key + " = ";
    refuse(
        fmt::format("{} = {}, but {} has {}{}", is->key, is->value, source, other_key, was->value));
  }
  for (const input::ProblemKey& key : keys_for(now)) {
    if (key.is_same && !key.is_same(earlier, now))
      refuse(fmt::format("{} is not as in {}", key.subject, source));
  }
}

void require_resumable(const Problem& earlier, const Clock& reached, const Problem& now,
                       const std::string& source) {
  require_same_run(earlier, now, source);
  for (const input::ProblemKey& key : keys_for(now)) {
    if (!key.bound_of) continue;
    const auto [asked, least] = key.bound_of(earlier, reached, now);
    if (!asked || *asked >= least) continue;
    throw Error(Status::bad_input,
                fmt::format("{} = {}, but {} has reached {}. A restart needs at least that.",
                            key.path, *asked, source, least));
  }
}

}  // namespace dispatch
