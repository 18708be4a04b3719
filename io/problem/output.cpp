// `name` and `output`.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "io/problem/output.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch::input {
namespace {

constexpr std::size_t kMostSnapshotFormulas = 64;

bool has_control_character(const std::string& text) {
  return std::ranges::any_of(text, [](unsigned char letter) { return std::iscntrl(letter) != 0; });
}

/// Whether the value is `none`. Otherwise it must be a map like `example`.
bool is_switched_off(const Node* node, std::string_view example) {
  if (node == nullptr || node->kind == Node::Kind::map) return false;
  if (!same_word(node->text, "none"))
    refuse(*node, fmt::format("it must be `none`, or like {}.", example));
  return true;
}

/// `dataset` is the name that it gets.
void add_snapshot_formula(const Node& node, const std::string& dataset, const Quantity& value,
                          Problem& problem) {
  constexpr std::size_t kLongest = 31;
  std::vector<std::string> taken{"coordinates", "gid", "localnp", "VTKHDF"};
  for (const Variable& variable : problem.solver.shown_variables())
    taken.insert(taken.end(), {variable.name, variable.dataset, variable.vtk_name});
  for (const SnapshotFormula& earlier : problem.output.snapshot_formulas)
    taken.insert(taken.end(), {earlier.name, dataset_of(earlier.name)});
  if (!is_name(dataset) || dataset.size() > kLongest) {
    refuse(node,
           fmt::format("a dataset's name has up to {} letters, digits and _, with no digit first.",
                       kLongest));
  }
  if (std::ranges::count(taken, dataset) + std::ranges::count(taken, dataset_of(dataset)) > 0)
    refuse(node, "snapshots have a dataset of that name already.");
  problem.output.snapshot_formulas.push_back({dataset, value.formula, value.dimension});
}

void read_snapshot_variables(const Node& list, const FormulaScope& scope, Problem& problem) {
  const std::vector<Variable> variables = problem.solver.shown_variables();
  if (list.kind != Node::Kind::list || list.children.empty()) {
    refuse(list, fmt::format("it must be a list of variables, such as [{}].", variables[0].name));
  }
  std::vector<std::string> choices;
  for (const Variable& variable : variables) {
    if (variable.component == 0) choices.push_back(variable.key);
    choices.push_back(variable.name);
  }
  const std::size_t stored = choices.size();
  for (const auto& entry : scope.derived) {
    if (std::ranges::count(choices, entry.first) == 0) choices.push_back(entry.first);
  }
  for (const auto& [name, formula] : scope.named) {
    if (!formula.source.empty()) choices.push_back(name);
  }
  std::vector<int>& numbers = problem.output.snapshot_variables;
  for (const Node& entry : list.children) {
    const std::size_t chosen = read_choice(entry, choices);
    Node named = entry;
    named.text = choices[chosen];
    if (chosen >= stored) {
      add_snapshot_formula(entry, named.text, read_quantity(named, scope), problem);
      continue;
    }
    for (int number = 0; number < std::ssize(variables); ++number) {
      if (variables[number].name != named.text && variables[number].key != named.text) continue;
      if (std::ranges::count(numbers, number) > 0) {
        refuse(entry, fmt::format("{} is in the list already.", variables[number].name));
      }
      numbers.push_back(number);
    }
  }
}

void read_snapshot_contents(const Section& snapshots, const FormulaScope& scope, Problem& problem) {
  OutputSettings& output = problem.output;
  const Node* list = snapshots.find("variables");
  if (list != nullptr) read_snapshot_variables(*list, scope, problem);
  if (const Node* formulas = snapshots.find("formulas")) {
    require_formulas(*formulas, kMostSnapshotFormulas, "{entropy: pressure/density^(5/3)}");
    for (const Node& one : formulas->children)
      add_snapshot_formula(one, one.key, read_quantity(one, scope), problem);
  }
  if (list != nullptr) return;
  output.snapshot_variables.resize(problem.solver.shown_variables().size());
  std::iota(output.snapshot_variables.begin(), output.snapshot_variables.end(), 0);
  // yt cannot work it out.
  const auto is_temperature = [](const auto& one) {
    return dataset_of(one.name) == dataset_of(kTemperatureKey);
  };
  if (problem.units && problem.gas_constant &&
      std::ranges::none_of(problem.solver.shown_variables(), is_temperature) &&
      std::ranges::none_of(output.snapshot_formulas, is_temperature)) {
    output.snapshot_formulas.push_back(
        {kTemperatureKey, scope.derived.at(kTemperatureKey), dimension::kTemperature});
  }
}

void read_snapshots(const Section& output, const FormulaScope& constants, Problem& problem) {
  problem.output.snapshots = !is_switched_off(output.find("snapshots"), "{every: 0.05}");
  if (!problem.output.snapshots) return;
  const Section snapshots = output.section("snapshots");
  if (const Node* every = snapshots.find("every")) {
    problem.output.snapshot_interval = read_interval(*every, constants, problem);
  }
  read_snapshot_contents(snapshots, analysis_scope(constants, problem), problem);
  if (const Node* precision = snapshots.find("precision")) {
    problem.output.single_snapshots = read_choice(*precision) == 0;
    if (!problem.output.single_snapshots && problem.solver.precision == Precision::float32) {
      refuse(*precision, "the run is in single precision. Remove it, or set solver.precision too.");
    }
  }
}

void read_checkpoints(const Section& output, const FormulaScope& constants,
                      OutputSettings& settings) {
  settings.checkpoints =
      !is_switched_off(output.find("checkpoints"), "{minutes: 30} or {steps: 1000}");
  if (!settings.checkpoints) return;
  const Section checkpoints = output.section("checkpoints");
  const Node* steps = checkpoints.find("steps");
  if (steps == nullptr) {
    settings.checkpoint_minutes = read_positive(checkpoints.get("minutes"), constants);
  } else if (const Node* minutes = checkpoints.find("minutes")) {
    refuse(*steps, fmt::format("there is also {}. Give one of the two.", cite(*minutes)));
  } else {
    settings.checkpoint_steps = read_count(*steps, constants, 1);
  }
}

}  // namespace

ProblemKeys name_keys() {
  return {fixed(Key("name", Type::text, "Begins the names of snapshots.")
                    .by_default_derived("the file's stem"),
                [](const Problem& problem) { return problem.name; })};
}

ProblemKeys output_keys() {
  return {
      Key("output", Type::section, "What the run writes."),
      Key("output.directory", Type::path, "Where it writes, from the working directory.")
          .by_default_derived("out/<name>"),
      Key("output.snapshots", Type::word_or_section,
          "Unless it is `none`, one is written at the start and one at the end.")
          .one_of({"none"}),
      Key("output.snapshots.every", Type::number,
          "Also writes one at each exact multiple of this time.")
          .in(dimension::kTime),
      Key("output.snapshots.variables", list_of(Type::name, 1),
          "The variables, scalars and named formulas to write.")
          .by_default_derived("all that are stored, and with units the temperature"),
      Key("output.snapshots.formulas", map_of(Type::formula, kMostSnapshotFormulas),
          "Further datasets: formulas of the state.")
          .in_any_units(),
      Key("output.snapshots.precision", Type::word,
          "`single` halves the files of a run in `double`.")
          .one_of({"single", "double"})
          .by_default_derived("solver.precision"),
      Key("output.checkpoints", Type::word_or_section,
          "Unless it is `none`, they are written at intervals and at the end.")
          .one_of({"none"}),
      Key("output.checkpoints.minutes", Type::number, "The wall time between checkpoints.")
          .by_default(OutputSettings{}.checkpoint_minutes),
      Key("output.checkpoints.steps", Type::count,
          "In place of `minutes`, the steps between checkpoints."),
  };
}

void require_formulas(const Node& map, std::size_t most, const char* example) {
  if (map.kind != Node::Kind::map || map.children.size() > most) {
    refuse(map, fmt::format("it must name up to {} formulas, as in {}.", most, example));
  }
}

double read_interval(const Node& every, const FormulaScope& constants, const Problem& problem) {
  const double interval = read_positive(every, constants);
  if (problem.end_time + interval == problem.end_time && !problem.max_steps) {
    refuse(every, fmt::format("the clock cannot count in such steps up to time.end = {}. Use a "
                              "longer interval.",
                              problem.end_time));
  }
  return interval;
}

std::string read_name(const Section& root, const std::filesystem::path& file) {
  constexpr std::size_t kLongest = 200;  // Leaves room for the suffixes within a file name.
  Node& node = root.get_derived("name", file.stem().string());
  const std::string& name = read_text(node, "text, such as blast");
  if (name.empty() || name.size() > kLongest || name == "." || name == ".." ||
      name.find_first_of("/\\:") != std::string::npos || has_control_character(name)) {
    refuse(node, fmt::format("it begins the names of files, so it needs 1 to {} characters and no "
                             "/, \\ or :. Choose one like blast_2; the folder is output.directory.",
                             kLongest));
  }
  node.quoted = true;  // Or other YAML readers would take `007` for a number.
  return name;
}

void read_output(const Section& output, const FormulaScope& constants, Problem& problem) {
  Node& directory = output.get_derived("directory", "out/" + problem.name);
  const std::string& path = read_text(directory, "a path, such as out/blast");
  if (path.empty() || has_control_character(path)) {
    refuse(directory, "it must be a path on one line, such as out/blast.");
  }
  if (path.starts_with('~')) refuse(directory, "only a shell expands `~`. Write the full path.");
  directory.quoted = true;
  problem.output.directory = path;

  read_snapshots(output, constants, problem);
  read_history(output, constants, problem);
  read_checkpoints(output, constants, problem.output);
  read_analyses(output, constants, problem);
}

}  // namespace dispatch::input
