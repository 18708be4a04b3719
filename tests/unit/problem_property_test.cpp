// Laws that hold for every key of a problem file.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>
#include <set>

#include "io/checkpoint/changes.hpp"
#include "io/problem/keys.hpp"
#include "io/problem/yaml.hpp"
#include "physics/cooling/settings.hpp"
#include "physics/diffusion/settings.hpp"
#include "physics/driving/settings.hpp"
#include "physics/following/settings.hpp"
#include "physics/gravity/settings.hpp"
#include "physics/limits/settings.hpp"
#include "physics/sinks/settings.hpp"
#include "physics/sources/settings.hpp"
#include "tests/unit/problem_samples.hpp"

namespace dispatch::samples {
namespace {

template <class Settings>
Settings settings_or_default(const Problem& problem) {
  const auto* settings = problem.find<Settings>();
  return settings != nullptr ? *settings : Settings{};
}

/// Gathers values as text.
struct Fingerprint {
  std::string all;

  void operator()(const auto&... values) { ((all += fmt::format("{} ", values)), ...); }
  void formula(const Formula& formula) {
    for (const Instruction& one : formula.code) (*this)(static_cast<int>(one.operation), one.value);
  }
};

void add_source(const Source& source, Fingerprint& add) {
  add(source.name, source.radius.value_or(0), source.finest_level);
  for (const CitedFormula& term : source.terms) add.formula(term.formula);
  for (const auto& [time, position, mass, energy] : source.events) {
    add(time, position[0], position[1], position[2], mass, energy);
  }
  const EventFile file = source.file.value_or(EventFile{});
  add(file.path.string());
  for (const auto& unit : file.units) add(unit.value_or(0));
}

void add_packages(const Problem& p, Fingerprint& add) {
  const auto gravity = settings_or_default<GravitySettings>(p);
  for (const Formula& formula : gravity.field()) add.formula(formula);
  for (const double component : gravity.rotation) add(component);
  const auto cooling = settings_or_default<CoolingSettings>(p);
  add(cooling.floor, std::reduce(cooling.losses.begin(), cooling.losses.end()));
  add.formula(cooling.heating);
  add.formula(cooling.factor);
  const auto driving = settings_or_default<DrivingSettings>(p);
  add(driving.band[0], driving.band[1], driving.correlation_time, driving.solenoidal_fraction,
      driving.power, driving.mach.value_or(0), driving.seed);
  add.formula(settings_or_default<FollowingSettings>(p).weight.formula);
  for (const Source& source : settings_or_default<SourceSettings>(p).sources)
    add_source(source, add);
  const auto diffusion = settings_or_default<DiffusionSettings>(p);
  add(diffusion.saturation, diffusion.processes.along_field);
  for (const CitedFormula& coefficient : diffusion.coefficients) add.formula(coefficient.formula);
  const auto limits = settings_or_default<LimitSettings>(p);
  add(limits.least_density, limits.largest_speed);
  const auto sinks = settings_or_default<SinkSettings>(p);
  add(sinks.gravity.constant, sinks.gravity.tolerance, sinks.gravity.domain.has_walls(),
      sinks.density);
  for (const Particle& sink : sinks.initial) {
    add(sink.mass,
        fmt::format("{} {}", fmt::join(sink.position, " "), fmt::join(sink.velocity, " ")));
  }
}

/// Everything in a problem that decides what a run does.
std::string fingerprint(const Problem& p) {
  Fingerprint add;
  add_packages(p, add);
  add(p.name, p.domain.dimensions, p.domain.patch, p.cfl, p.end_time, p.max_steps.value_or(-1));
  add(p.max_dt);
  add.formula(p.stop.value_or(StopCondition{}).condition);
  add(p.least_step_share);
  for (int axis = 0; axis < 3; ++axis) {
    add(p.domain.cells[axis], p.domain.lower[axis], p.domain.upper[axis]);
    for (const Boundary side : p.domain.boundary[axis]) add(static_cast<int>(side));
    add.formula(p.initial.vector_potential[axis]);
  }
  add(p.solver.model->name, p.solver.riemann, static_cast<int>(p.solver.precision),
      static_cast<int>(p.solver.limiter), static_cast<int>(p.stepping), p.refinement.levels);
  add(static_cast<int>(p.solver.reconstruction), p.solver.precision_word());
  for (const auto& parameter : p.solver.parameters) add(parameter.second);
  for (const Formula& formula : p.initial.variables) add.formula(formula);
  add(p.solver.dual_energy, fmt::format("{}", fmt::join(p.solver.scalars, " ")));
  for (const auto& sides : p.surroundings.inflows) {
    for (const std::optional<Inflow>& side : sides) {
      const Inflow inflow = side.value_or(Inflow{});
      add.formula(inflow.where);
      for (const Formula& formula : inflow.variables) add.formula(formula);
    }
  }
  const Units units = p.units.value_or(Units{});
  add(units.length, units.time, units.mass, p.initial_file.value_or(InitialFile{}).path.string());
  for (const HistorySum& sum : p.output.history_sums) add.formula(sum.integrand);
  for (const Criterion& one : p.refinement.criteria) {
    add.formula(one.value);
    add(one.jump, one.scale, one.refine_above, one.coarsen_below, one.max_level);
  }
  for (const RefinedRegion& one : p.refinement.regions) {
    add(fmt::format("{} {}", fmt::join(one.lower, " "), fmt::join(one.upper, " ")), one.level);
  }
  add(p.scheduler.bunch, p.scheduler.streams, p.scheduler.graphs, p.output.directory.string(),
      p.output.snapshots, p.output.snapshot_interval.value_or(0), p.output.history_steps,
      p.output.checkpoints, p.output.checkpoint_minutes, p.output.checkpoint_steps.value_or(0));
  return add.all;
}

void collect(const input::Node& node, std::vector<input::Node>& nodes) {
  for (const input::Node& child : node.children) {
    nodes.push_back(child);
    collect(child, nodes);
  }
}

std::vector<input::Node> nodes_of(const std::string& text, std::span<const input::Key> table = {}) {
  input::Node tree = input::load_file(text, "case.yaml");
  input::bind_keys(tree, table);
  std::vector<input::Node> nodes;
  collect(tree, nodes);
  return nodes;
}

/// A line of a sample, and the places in the sample at which it and its key begin.
struct KeyLine {
  const std::string& sample;
  int number;
  std::size_t start;
  std::size_t key_start;
  std::string key;

  std::string with(std::size_t at, std::size_t dropped, const std::string& added) const {
    return std::string(sample).replace(at, dropped, added);
  }
  std::string place(int lines_later = 0) const {
    return fmt::format("case.yaml:{}: ", number + lines_later);
  }
};

std::vector<KeyLine> key_lines() {
  std::vector<KeyLine> lines;
  for (const std::string& sample : kFullSamples) {
    const std::string* text = &sample;
    int number = 0;
    for (std::size_t start = 0; start < text->size(); start = text->find('\n', start) + 1) {
      const std::size_t first = text->find_first_not_of(" -", start);
      const std::string key = text->substr(first, text->find_first_of(":\n", first) - first);
      ++number;
      if ((*text)[first + key.size()] != ':') continue;  // An entry of a list.
      if (key != "b0" && key != "dye")
        lines.push_back({*text, number, start, first, key});  // A name, not a key.
    }
  }
  return lines;
}

/// These keys have their own page of the manual, and tests/system checks what they do.
bool is_on_the_outputs_page(const std::string& key) {
  return key.starts_with("output.") &&
         text_of(source_path("docs/outputs.md")).find('`' + key + '`') != std::string::npos;
}

TEST(EveryKey, IsInASample) {
  // These need a file, or values that sum to 1. tests/system checks what they do.
  std::set<std::string> present{"physics.cooling.columns", "physics.cooling.skip_lines",
                                "physics.fractions",       "tables.*.file",
                                "tables.*.columns",        "tables.*.skip_lines"};
  for (const std::string& text : kFullSamples) {
    for (input::Node node : nodes_of(text)) {
      if (node.path.starts_with("tables.b0")) node.path.replace(7, 2, "*");
      std::erase_if(node.path, [](char letter) { return letter >= '0' && letter <= '9'; });
      present.insert(node.path);
    }
  }
  for (const input::Key& key : input::all_keys()) {
    EXPECT_TRUE(present.contains(key.path) || is_on_the_outputs_page(key.path)) << key.path;
  }
}

TEST(EveryKey, MisspeltIsRefusedWithItsLineAndTheRightName) {
  for (const KeyLine& line : key_lines()) {
    const std::string capital(1, static_cast<char>(std::toupper(line.key[0])));
    std::vector<std::string> slips{capital + line.key.substr(1)};
    if (line.key.size() > 2) slips.push_back(line.key[0] + line.key.substr(2));
    if (line.key.size() > 2) slips.push_back(line.key + line.key.back());
    if (slips[0] == line.key)
      slips[0] = std::string(1, static_cast<char>(std::tolower(line.key[0])));
    for (const std::string& slip : slips) {
      const std::string message = refusal(line.with(line.key_start, line.key.size(), slip));
      EXPECT_TRUE(message.starts_with(line.place())) << message;
      EXPECT_NE(message.find("Did you mean `" + line.key + "`?"), std::string::npos) << message;
    }
  }
}

TEST(EveryKey, GivenTwiceIsRefusedWithItsLine) {
  for (const KeyLine& line : key_lines()) {
    const std::string indent(line.key_start - line.start, ' ');
    const std::string message =
        refusal(line.with(line.key_start, 0, fmt::format("{}: 1\n{}", line.key, indent)));
    EXPECT_TRUE(message.starts_with(line.place(1))) << message;
    EXPECT_NE(message.find("duplicate"), std::string::npos) << message;
  }
}

TEST(EveryKey, MisindentedIsRefusedOrMeansTheSame) {
  int refused = 0;
  for (const KeyLine& line : key_lines()) {
    const std::size_t indent = line.sample.find_first_not_of(' ', line.start) - line.start;
    for (std::size_t other = 0; other <= indent + 2; ++other) {
      const std::string text = line.with(line.start, indent, std::string(other, ' '));
      if (refusal(text) != "accepted") {
        ++refused;
      } else {
        EXPECT_EQ(fingerprint(parse(text)), fingerprint(parse(line.sample))) << text;
      }
    }
  }
  EXPECT_GT(refused, 200);
}

TEST(EveryKey, WithAValueOfTheWrongTypeIsRefusedByName) {
  for (const std::string& text : kFullSamples) {
    for (const input::Node& node : nodes_of(text)) {
      std::vector<std::string> values{"[[1]]", "{odd: [1]}", "''"};
      const bool takes_a_word = node.path == "name" || node.path == "output.directory" ||
                                node.path == "initial.file" || node.key == "name" ||
                                node.key == "events" || node.path.starts_with("physics.scalars[");
      if (!takes_a_word) values.emplace_back("odd");
      if (node.kind == input::Node::Kind::scalar) values.emplace_back("");
      for (const std::string& value : values) {
        const std::string message = refusal(text, {node.path + "=" + value});
        const bool is_named_by_its_user =
            message.find(node.path + " at case.yaml (--set)") != std::string::npos;
        EXPECT_TRUE(is_named_by_its_user || message.starts_with("case.yaml (--set): " + node.path))
            << message;
      }
    }
  }
}

std::string other_value(const input::Node& node) {
  const std::map<std::string, std::string> by_value{
      {"outflow", "reflect"},  {"reflect", "outflow"},  {"reflect_normal_field", "reflect"},
      {"periodic", "outflow"}, {"double", "single"},    {"hll", "hlld"},
      {"minmod", "mc"},        {"linear", "power_law"}, {"events.csv", "other.csv"},
      {"true", "false"},       {"global", "local"},     {"isolated", "mesh"},
      {"parabolic", "linear"}};
  if (by_value.contains(node.text)) return by_value.at(node.text);
  if (node.key == "name") return "other";
  if (node.key == "logarithms") return "both";
  if (node.text.find_first_of("123456789") == 0 && std::isalpha(node.text.back()) != 0) {
    return "2 * " + node.text;  // It ends in a unit.
  }
  if (node.key == "rate" || node.key == "potential") return "2 * " + node.text;
  if (node.path == "mesh.patch") return "16";
  if (node.path.starts_with("mesh.cells")) return node.text + "*2";
  if (node.path.starts_with("physics.cooling.table")) return node.text + " + 1/64";
  if (node.path.find("vector_potential") != std::string::npos) return "r";
  const bool whole =
      node.text.find_first_not_of("123456789") == std::string::npos || node.key.ends_with("steps");
  return node.text + (whole ? " + 1" : " + 1/64");
}

bool may_be_changed_alone(const input::Node& node, const std::string& sample) {
  if (sample == kFullCollapse && node.path.starts_with("mesh.cells"))
    return false;  // They stay cubes.
  if (node.kind != input::Node::Kind::scalar || node.key == "equations") return false;
  if (node.path == "physics.self_gravity.gas") return false;  // The sample's `jeans` needs it.
  // These are named elsewhere in the sample, or must stay 0 in 2D.
  return !node.path.starts_with("physics.scalars") && node.path != "physics.gravity[2]";
}

TEST(EveryKey, ChangesTheProblem) {
  for (const std::string& text : kFullSamples) {
    for (const input::Node& node : nodes_of(text)) {
      if (!may_be_changed_alone(node, text)) continue;
      EXPECT_NE(fingerprint(parse(text, {node.path + "=" + other_value(node)})),
                fingerprint(parse(text)))
          << node.path;
    }
  }
}

bool restart_is_refused(const Problem& earlier, const Problem& now) {
  try {
    require_same_run(earlier, now, "the checkpoint");
  } catch (const Error&) {
    return true;
  }
  return false;
}

TEST(EveryKey, IsRefusedOnRestartExactlyIfItsEntrySaysSo) {
  int fixed = 0;
  for (const std::string& text : kFullSamples) {
    const Problem earlier = parse(text);
    const std::vector<input::Key> table = input::all_keys(earlier.solver.scalars);
    for (const input::Node& node : nodes_of(text, table)) {
      // Constants and sums have no entries. The weight alters the sample's initial pressure.
      if (node.entry == nullptr || node.key == "mean_molecular_weight") continue;
      if (!may_be_changed_alone(node, text)) continue;
      const bool is_fixed = node.entry->restart == input::RestartRule::fixed;
      const Problem now = parse(text, {node.path + "=" + other_value(node)});
      EXPECT_EQ(restart_is_refused(earlier, now), is_fixed) << node.path;
      fixed += is_fixed;
    }
  }
  EXPECT_GT(fixed, 60);
}

/// The keys that each row of the manual's table names.
std::map<std::string, input::RestartRule> restart_rules_of_the_manual() {
  using enum input::RestartRule;
  const std::string manual = text_of(source_path("docs/clusters.md"));
  std::map<std::string, input::RestartRule> rules;
  for (const auto& [row, rule] :
       {std::pair{"| Fixed |", fixed},
        {"| May be neither added nor removed |", fixed_presence},
        {"| Its names are fixed |", fixed_names},
        {"| May change, but not to less than the checkpoint's |", no_less},
        {"| May change |", may_change}}) {
    const std::size_t start = manual.find(row);
    std::istringstream line(manual.substr(start, manual.find('\n', start) - start));
    for (std::string words, key; std::getline(line, words, '`') && std::getline(line, key, '`');)
      rules[key] = rule;
  }
  return rules;
}

TEST(EveryKey, HasTheRestartRuleThatTheManualGives) {
  using enum input::RestartRule;
  const auto rules = restart_rules_of_the_manual();
  const std::vector<input::Key> table = input::all_keys();
  for (const input::Key& key : table) {
    input::RestartRule said = may_change;
    // A section sorts before the keys in it, so the nearest one has the last word.
    for (const auto& [path, rule] : rules) {
      const bool is_within = key.path.starts_with(path + ".") && rule != fixed_presence;
      if (key.path == path || is_within) said = rule;
    }
    EXPECT_EQ(said, key.restart) << key.path;
  }
  for (const auto& [path, rule] : rules) {
    EXPECT_TRUE(path == input::kInflow || input::find_key(table, path) != nullptr) << path;
  }
}

TEST(EveryKey, IsInTheManual) {
  std::string manual = text_of(source_path("docs/problem-file.md"));
  for (const char* page : {"docs/sources.md", "docs/diffusion.md", "docs/frames.md",
                           "docs/self-gravity.md", "docs/sinks.md"})
    manual += text_of(source_path(page));
  for (const input::Key& entry : input::all_keys()) {
    std::string key = entry.path;
    // Regions and inflows take the keys of `initial`.
    for (const std::string within : {"mesh.boundary.x[].", "initial.regions[]."}) {
      if (key.starts_with(within) && key != within + "where" && key != within + "elsewhere") {
        key = "initial." + key.substr(within.size());
      }
    }
    if (is_on_the_outputs_page(key)) continue;
    if (key == "output.history") continue;  // It only holds `steps`.
    EXPECT_NE(manual.find('`' + key + '`'), std::string::npos) << key;
  }
  const std::size_t start = manual.find("```yaml\n") + 8;
  EXPECT_EQ(refusal(manual.substr(start, manual.find("```", start) - start)), "accepted");
}

void expect_round_trip(const Problem& problem) {
  const Problem again = parse_problem(problem.resolved_yaml, "elsewhere.yaml");
  EXPECT_EQ(fingerprint(again), fingerprint(problem));
  EXPECT_EQ(again.resolved_yaml, problem.resolved_yaml);
}

TEST(EveryInput, IsValidAndItsResolvedFormRepeatsIt) {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path("inputs"))) {
    if (entry.path().extension() != ".yaml") continue;
    SCOPED_TRACE(entry.path().string());
    expect_round_trip(read_problem(entry.path()));
    ++files;
  }
  EXPECT_GT(files, 20);
}

TEST(EveryInput, DamagedAtRandomIsRefusedOrRepeatable) {
  const std::string_view letters = " \n\t:,-[]{}()#&*!?|>'\"%@~.019ex";
  const std::array samples{kSmallest, kFullMhd, text_of(source_path("inputs/field_loop_amr.yaml"))};
  std::mt19937 random(3);
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = samples[trial % samples.size()];
    for (int edit = 0; edit <= trial % 4; ++edit) {
      const std::size_t at = random() % text.size();
      const std::size_t dropped = random() % 3;
      const std::size_t added = random() % 2;
      text.replace(at, dropped, added, letters[random() % letters.size()]);
    }
    SCOPED_TRACE(text);
    const std::string message = refusal(text);
    if (message == "accepted") {
      expect_round_trip(parse(text));
      ++accepted;
    } else {
      ASSERT_TRUE(message.starts_with("case.yaml:") && std::isdigit(message[10]) != 0) << message;
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace dispatch::samples
