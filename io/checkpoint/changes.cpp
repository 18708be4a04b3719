#include "io/checkpoint/changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/problem/sections.hpp"
#include "io/problem/yaml.hpp"
#include "patches/platform/error.hpp"

namespace dispatch {
namespace {

struct Setting {
  std::string key, value;

  bool operator==(const Setting&) const = default;
};

template <class T>
std::string list_of_used_axes(const Domain& domain, const std::array<T, 3>& values) {
  return fmt::format("[{}]", fmt::join(std::span(values).first(domain.dimensions), ", "));
}

/// Values rather than the user's text, as a constant may change what the same text means.
std::vector<Setting> fixed_settings(const Problem& problem) {
  const Domain& domain = problem.domain;
  std::vector<std::string> sums;  // The history cannot gain or lose a column.
  for (const HistorySum& sum : problem.output.history_sums) sums.push_back(sum.name);
  std::vector<std::string> fractions;
  for (unsigned rest = problem.solver.fractions; rest != 0; rest &= rest - 1) {
    fractions.push_back(problem.solver.scalars[lowest_bit(rest)]);
  }
  std::vector<Setting> settings{
      {"name", problem.name},
      {"physics.equations", problem.solver.model->name},
      {"units", units_text(problem.units)},
      {"mesh.cells", list_of_used_axes(domain, domain.cells)},
      {"mesh.lower", list_of_used_axes(domain, domain.lower)},
      {"mesh.upper", list_of_used_axes(domain, domain.upper)},
      {"initial.file",
       problem.initial_file ? problem.initial_file->path.filename().string() : "none"},
      {"mesh.patch", fmt::to_string(domain.patch)},
      {"solver.precision", precision_name(problem.solver.precision)},
      {"solver.dual_energy", fmt::to_string(problem.solver.dual_energy)},
      {"physics.scalars", fmt::format("[{}]", fmt::join(problem.solver.scalars, ", "))},
      {"physics.fractions", fmt::format("[{}]", fmt::join(fractions, ", "))},
      {"output.history.sums", fmt::format("{{{}}}", fmt::join(sums, ", "))}};
  for (const auto& [name, value] : problem.solver.parameters) {
    settings.push_back({"physics." + name, fmt::to_string(value)});
  }
  settings.push_back({"physics.cooling", problem.cooling ? "on" : "off"});
  settings.push_back({"physics.driving", problem.driving ? "on" : "off"});
  if (const std::optional<DrivingSettings>& driving = problem.driving) {
    settings.insert(
        settings.end(),
        {{"physics.driving.band", fmt::format("[{}]", fmt::join(driving->band, ", "))},
         {"physics.driving.correlation_time", fmt::to_string(driving->correlation_time)},
         {"physics.driving.seed", fmt::to_string(driving->seed)}});
  }
  return settings;
}

[[noreturn]] void refuse(const std::string& change) {
  throw Error(Status::bad_input,
              change +
                  ". That cannot change on restart: set it back, or start a new run with "
                  "--overwrite or another --output.");
}

void require_same_initial_state(const Problem& earlier, const Problem& now,
                                const std::string& source) {
  const auto same = [](const Formula& a, const Formula& b) { return a.code == b.code; };
  const std::vector<Variable> variables = now.solver.variables();
  for (std::size_t n = 0; n < variables.size(); ++n) {
    if (same(earlier.initial.variables[n], now.initial.variables[n])) continue;
    refuse(fmt::format("initial.{}, with its regions and constants, is not as in {}",
                       variables[n].key, source));
  }
  if (!std::ranges::equal(earlier.initial.vector_potential, now.initial.vector_potential, same)) {
    refuse("initial.vector_potential is not as in " + source);
  }
}

template <class T>
void require_at_least(std::string_view key, T value, T reached, const std::string& source) {
  if (value >= reached) return;
  throw Error(Status::bad_input,
              fmt::format("{} = {}, but {} has reached {}. A restart needs at least that.", key,
                          value, source, reached));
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

}  // namespace

std::vector<Change> changes_between(const Problem& earlier, const Problem& now) {
  const input::Node old_tree = input::load_file(earlier.resolved_yaml, "");
  input::Node new_tree = input::load_file(now.resolved_yaml, "");
  std::map<std::string, const input::Node*> old_values, new_values;
  collect_values(old_tree, old_values);
  collect_values(new_tree, new_values);

  std::vector<Change> changes;
  std::vector<std::string> constants;  // Those that have changed.
  const auto compare = [&](const input::Node& value) {
    const auto old = old_values.extract(value.path);
    const auto cause = std::ranges::find_if(
        constants, [&](const std::string& name) { return input::mentions(value, name); });
    if (old.empty() || !has_same_text(*old.mapped(), value)) {
      changes.push_back(
          {value.path, fmt::format("{}, was {}", input::describe(value),
                                   old.empty() ? "not given" : value_text(*old.mapped()))});
    } else if (cause != constants.end()) {
      changes.push_back(
          {value.path, fmt::format("{}, through constants.{}", input::describe(value), *cause)});
    } else {
      return false;
    }
    return true;
  };
  // Constants come first and in their own order, since later ones may use earlier ones.
  for (const input::Node& constant :
       input::Section(new_tree).section("constants").node().children) {
    if (compare(constant)) constants.push_back(constant.key);
    new_values.erase(constant.path);
  }
  for (const auto& [path, value] : new_values) compare(*value);
  for (const auto& [path, value] : old_values) {
    changes.push_back({path, fmt::format("{} is not given, was {}", path, value_text(*value))});
  }
  return changes;
}

std::string units_text(const std::optional<Units>& units) {
  if (!units) return "none";
  return fmt::format("{{length: {} cm, time: {} s, mass: {} g}}", units->length, units->time,
                     units->mass);
}

void require_same_run(const Problem& earlier, const Problem& now, const std::string& source) {
  const std::vector<Setting> before = fixed_settings(earlier), after = fixed_settings(now);
  const auto [was, is] = std::ranges::mismatch(before, after);
  if (was != before.end() && is != after.end()) {
    const std::string other_key = was->key == is->key ? "" : was->key + " = ";
    refuse(
        fmt::format("{} = {}, but {} has {}{}", is->key, is->value, source, other_key, was->value));
  }
  if (earlier.domain.boundary != now.domain.boundary)
    refuse("mesh.boundary is not as in " + source);
  require_same_initial_state(earlier, now, source);
}

void require_resumable(const Problem& earlier, const Clock& reached, const Problem& now,
                       const std::string& source) {
  require_same_run(earlier, now, source);
  require_at_least("refinement.levels", now.refinement.levels, earlier.refinement.levels, source);
  require_at_least("time.end", now.end_time, reached.time, source);
  if (now.max_steps) require_at_least("time.max_steps", *now.max_steps, reached.step, source);
}

}  // namespace dispatch
