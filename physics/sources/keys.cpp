// `physics.sources`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "physics/formula/spelling.hpp"
#include "physics/input/samples.hpp"
#include "physics/sources/event_list.hpp"
#include "physics/sources/stiffness.hpp"

namespace dispatch::input {
namespace {

const std::string kSource = "physics.sources[].";

/// Mass, momentum and energy, each over `per`.
void add_amount_keys(std::vector<Key>& keys, const std::string& section, Type type,
                     const Dimension& per, const std::string& help) {
  using namespace dimension;
  const std::string path = kSource + section;
  keys.insert(
      keys.end(),
      {Key(path, Type::section, help), Key(path + ".mass", type, "Of mass.").in(kMass / per),
       Key(path + ".momentum", list_of(type, 3, 3), "Of momentum.").in(kMass * kSpeed / per),
       Key(path + ".energy", type, "Of total energy.")
           .in(kEnergy / per)
           .needing(Capability::adiabatic_gas)});
}

std::vector<Key> hold_keys() {
  using namespace dimension;
  const std::string hold = kSource + "hold.";
  const char* timescale = "Of a relaxation to the held state, in place of a jump.";
  return {
      Key(kSource + "hold", Type::section, "The state that the gas is held at."),
      Key(hold + "density", Type::formula, "It must be positive.").in(kDensity),
      Key(hold + "velocity", list_of(Type::formula, 3, 3), "As an inflow would give it.")
          .in(kSpeed),
      Key(hold + "pressure", Type::formula, "It must be positive.")
          .in(kPressure)
          .needing(Capability::adiabatic_gas),
      Key(hold + kTemperatureKey, Type::formula, "In place of the pressure.")
          .in(kTemperature)
          .needing(Capability::adiabatic_gas),
      Key(hold + "timescale", Type::formula, timescale).in(kTime),
      Key(kSource + "timescale", Type::formula, timescale).in(kTime),
  };
}

std::vector<Key> event_keys() {
  using namespace dimension;
  const std::string event = kSource + "events[].", unit = kSource + "units.";
  const char* unit_help = "That unit of the file.";
  return {
      Key(kSource + "events", list_of(Type::section),
          "Sudden deliveries, or a CSV file of them with the columns time, x, y, z.")
          .or_else(Type::path),
      Key(event + "time", Type::number, "When it happens.").in(kTime).required("0"),
      Key(event + "position", list_of(Type::number, 1, 3), "Its centre.")
          .in(kLength)
          .required("[0, 0, 0]"),
      Key(event + "mass", Type::number, "In place of that of `total`.").in(kMass),
      Key(event + "energy", Type::number, "In place of that of `total`.")
          .in(kEnergy)
          .needing(Capability::adiabatic_gas),
      Key(kSource + "radius", Type::number, "Of the sphere that an event fills.")
          .in(kLength)
          .by_default_derived("three of the finest cells"),
      Key(kSource + "max_level", Type::count, "The finest level that an event asks for.")
          .by_default_derived("refinement.levels"),
      Key(kSource + "units", Type::section, "Those of a file of events, if not the run's."),
      Key(unit + "time", Type::number, unit_help).in(kTime),
      Key(unit + "length", Type::number, unit_help).in(kLength),
      Key(unit + "mass", Type::number, unit_help).in(kMass),
      Key(unit + "energy", Type::number, unit_help).in(kEnergy),
  };
}

std::vector<Key> source_keys() {
  using namespace dimension;
  std::vector<Key> keys{
      Key("physics.sources", list_of(Type::section, 0, SourceSettings::kMostSources),
          "Each has one of `rates`, `total_rates`, `hold` and `events`."),
      Key(kSource + "name", Type::name, "Begins the names of its history columns.")
          .required("wind"),
      Key(kSource + "where", Type::formula, "The condition for its region.")
          .in_any_units()
          .by_default_derived("everywhere"),
      Key(kSource + "scalars", map_of(Type::formula),
          "The mass fractions of the gas that it adds."),
  };
  add_amount_keys(keys, "rates", Type::formula, kVolume * kTime, "Per unit volume and time.");
  add_amount_keys(keys, "total_rates", Type::formula, kTime,
                  "Per unit time, for the whole region.");
  add_amount_keys(keys, "total", Type::number, kNone, "What each event brings.");
  std::ranges::copy(hold_keys(), std::back_inserter(keys));
  std::ranges::copy(event_keys(), std::back_inserter(keys));
  for (Key& key : keys) {
    if (key.needs == Capability::none) key.needs = Capability::gas;
  }
  return keys;
}

Key key_of_held_scalar(const std::string& name) {
  return Key(kSource + "hold." + name, Type::formula, "A mass fraction.").needing(Capability::gas);
}

class SourceReader {
 public:
  SourceReader(const Section& entry, const PackageInput& input) : entry_(entry), input_(input) {
    const Node& name = entry.require("name");
    source_.name = read_text(name, "a name, such as wind");
    source_.place = name.place;
    if (!is_name(source_.name))
      refuse(name, "a source's name has only letters, digits and _, with no digit first.");
    source_.terms.resize(source_term::kScalars + input.solver.scalars.size());
    source_.terms[source_term::kWhere].formula = constant_formula(1);
  }

  Source read() {
    using enum Source::Kind;
    const std::array<std::string, 4> kinds{"rates", "total_rates", "hold", "events"};
    const auto is_given = [&](const std::string& key) { return entry_.find(key) != nullptr; };
    if (std::ranges::count_if(kinds, is_given) != 1) {
      refuse(entry_.node(),
             "a source needs exactly one of `rates`, `total_rates`, `hold` and `events`.");
    }
    const std::string& kind = *std::ranges::find_if(kinds, is_given);
    source_.kind = static_cast<Source::Kind>(&kind - kinds.data());
    refuse_idle_keys(kind);
    if (const Node* where = entry_.find("where")) read_where(*where);
    if (source_.kind == hold) {
      read_hold(entry_.section(kind));
    } else if (source_.kind != events || entry_.find("total") != nullptr) {
      read_amounts(entry_.section(source_.kind == events ? "total" : kind));
    }
    if (source_.kind == events) read_events(entry_, input_, source_);
    if (source_.kind == events || source_.kind == total_rates) require_known_depth(kind);
    if (source_.kind == rates || source_.kind == total_rates) find_stiffness(kind);
    if (source_.kind == total_rates) source_.sampled_volume = sampled_volume();
    read_scalars();
    return source_;
  }

 private:
  void refuse_idle_keys(const std::string& kind) const {
    const bool has_events = source_.kind == Source::Kind::events;
    const bool holds = source_.kind == Source::Kind::hold;
    for (const auto& [key, has_effect] : {std::pair{"where", !has_events},
                                          {"scalars", !holds},
                                          {"timescale", holds},
                                          {"total", has_events},
                                          {"radius", has_events},
                                          {"max_level", has_events},
                                          {"units", has_events}}) {
      const Node* node = entry_.find(key);
      if (node != nullptr && !has_effect)
        refuse(*node, fmt::format("it has no effect on a source with `{}`.", kind));
    }
  }

  void require_known_depth(const std::string& kind) const {
    if (input_.domain.dimensions == 3 || !input_.constants.base_sizes || input_.units_are_given)
      return;
    refuse(
        *entry_.find(kind),
        "in 1D and 2D a total goes into a box that is one unit of length deep, so the run cannot "
        "choose that unit. Give length, time and mass under `units`.");
  }

  void find_stiffness(const std::string& kind) {
    const auto& parameters = input_.solver.parameters;
    const std::optional<Formula> stiffness =
        stiffness_of(source_, parameters.contains("gamma") ? parameters.at("gamma") : 1);
    source_.stiffness = stiffness.value_or(Formula{});
    if (stiffness) return;
    input_.warnings.push_back(
        {"stiffness " + source_.name,
         fmt::format("{} are too long to differentiate, so the step does not follow how fast they "
                     "answer to the gas. Keep time.max_dt well under that time.",
                     introduce(*entry_.find(kind)))});
  }

  double sampled_volume() const {
    const Domain& domain = input_.domain;
    const std::vector<FormulaPoint> points = box_samples(domain);
    const Formula& where = source_.terms[source_term::kWhere].formula;
    const auto within =
        std::ranges::count_if(points, [&](const auto& at) { return where(at) != 0; });
    double volume = static_cast<double>(within) / static_cast<double>(points.size());
    for (int axis = 0; axis < domain.dimensions; ++axis)
      volume *= domain.upper[axis] - domain.lower[axis];
    return volume;
  }

  const Formula& read_term(int term, const Node& node, const Expected& expected = {}) {
    const bool is_number = source_.kind == Source::Kind::events;
    Formula formula = read_formula(node, is_number ? input_.constants : input_.state, expected);
    if (formula.is_constant() && !std::isfinite(formula({}))) {
      refuse(node, fmt::format("that comes to {}. It must be finite.", formula({})));
    }
    source_.terms[term] = {std::move(formula), introduce(node)};
    return source_.terms[term].formula;
  }
  void read_positive_term(int term, const Node& node) {
    const Formula& formula = read_term(term, node);
    if (formula.is_constant() && formula({}) <= 0) refuse(node, "it must be greater than 0.");
  }
  void read_vector_term(const Node* vector) {
    source_.given.momentum = vector != nullptr;
    if (vector == nullptr) return;
    for (int term = source_term::kMomentum; const Node* node : read_vector(*vector)) {
      read_term(term++, *node);
    }
  }

  void read_where(const Node& where) {
    if (read_term(source_term::kWhere, where) != Formula{}) return;
    refuse(where, "that holds nowhere, so the region holds no cell. Make it depend on position.");
  }

  void read_amounts(const Section& amounts) {
    if (amounts.node().children.empty())
      refuse(amounts.node(), "it needs `mass`, `momentum` or `energy`.");
    for (const auto& [key, term] :
         {std::pair{"mass", source_term::kMass}, {"energy", source_term::kEnergy}}) {
      const Node* node = amounts.find(key);
      (term == source_term::kMass ? source_.given.mass : source_.given.energy) = node != nullptr;
      if (node == nullptr) continue;
      if (source_.kind == Source::Kind::events) read_non_negative(*node, input_.constants);
      read_term(term, *node);
    }
    read_vector_term(amounts.find("momentum"));
  }

  void read_hold(const Section& hold) {
    GivenTerms& given = source_.given;
    const Node *density = hold.find("density"), *pressure = hold.find("pressure");
    const Node* temperature = hold.find(kTemperatureKey);
    const Node *timescale = hold.find("timescale"), *beside = entry_.find("timescale");
    if (std::ranges::count(input_.solver.scalars, "timescale") > 0) timescale = nullptr;
    for (const auto& [one, other] : {std::pair{temperature, pressure}, {timescale, beside}}) {
      if (one != nullptr && other != nullptr)
        refuse(*one, fmt::format("there is also {}. Give one of the two.", cite(*other)));
    }
    if (std::ssize(hold.node().children) == (timescale != nullptr ? 1 : 0))
      refuse(hold.node(), "it holds no variable. Give it keys of `initial`.");
    given = {.mass = density != nullptr,
             .energy = pressure != nullptr || temperature != nullptr,
             .temperature = temperature != nullptr};
    if (given.mass) read_positive_term(source_term::kMass, *density);
    read_vector_term(hold.find("velocity"));
    if (given.energy)
      read_positive_term(source_term::kEnergy, given.temperature ? *temperature : *pressure);
    if (given.temperature) {
      Formula& formula = source_.terms[source_term::kEnergy].formula;
      formula =
          combine(Operation::multiply, formula, constant_formula(input_.gas_constant.value_or(1)));
    }
    if (timescale != nullptr || beside != nullptr)
      read_positive_term(source_term::kTimescale, timescale != nullptr ? *timescale : *beside);
  }

  void read_scalars() {
    const std::vector<std::string>& names = input_.solver.scalars;
    const bool holds = source_.kind == Source::Kind::hold;
    Node* map = entry_.find(holds ? "hold" : "scalars");
    unsigned given = 0;
    for (const Node& node : map != nullptr ? Section(*map).node().children : std::list<Node>{}) {
      const auto found = std::ranges::find(names, node.key);
      if (found == names.end() && holds) continue;
      if (found == names.end()) {
        refuse(node, "physics.scalars has no such name. " +
                         (names.empty() ? "List it there too." : suggest(node.key, names)));
      }
      const auto number = static_cast<int>(found - names.begin());
      read_term(source_term::kScalars + number, node, dimension::kNone);
      given |= 1U << number;
    }
    const bool adds_mass = source_.given.mass || source_.kind == Source::Kind::events;
    if (given != 0 && !holds && !adds_mass) refuse(*map, "the source adds no mass to carry them.");
    // A group that sums to 1 is given as a whole, or not at all.
    const unsigned group = input_.solver.fractions;
    const bool has_group = (given & group) != 0;
    source_.given.own_scalars = (holds ? ~given & ~group : 0) | (has_group ? 0 : group);
    if (has_group) check_sum(*map, group);
  }

  void check_sum(const Node& map, unsigned group) const {
    for (FormulaPoint at : box_samples(input_.domain)) {
      at.state.fill(0.5);
      double sum = 0;
      for (unsigned rest = group; rest != 0; rest &= rest - 1) {
        sum += source_.terms[source_term::kScalars + lowest_bit(rest)].formula(at);
      }
      if (std::abs(sum - 1) <= kFractionsTolerance) continue;
      refuse(map, fmt::format("those of physics.fractions sum to {:.6g} there, and must sum to 1.",
                              sum));
    }
  }

  Section entry_;
  const PackageInput& input_;
  Source source_;
};

std::shared_ptr<const PackageSettings> read_sources(const PackageInput& input) {
  const std::vector<Section> entries = input.physics_section.sections("sources");
  if (entries.empty()) return nullptr;
  if (entries.size() > SourceSettings::kMostSources) {
    refuse(*input.physics_section.find("sources"),
           fmt::format("there may be {} sources. One can have many events, or a `where` with many "
                       "parts.",
                       SourceSettings::kMostSources));
  }
  auto settings = std::make_shared<SourceSettings>();
  for (const Section& entry : entries)
    settings->sources.push_back(SourceReader(entry, input).read());
  return settings;
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {
namespace {

/// Per unit volume and time, by `source_term`.
double sum_of_rates(std::span<const Source> sources, int term, const FormulaPoint& at) {
  double sum = 0;
  for (const Source& source : sources) {
    if (source.kind == Source::Kind::hold || source.kind == Source::Kind::events) continue;
    if (source.sampled_volume > 0 && source.terms[source_term::kWhere].formula(at) != 0)
      sum += source.terms[term].formula(at) / source.sampled_volume;
  }
  return sum;
}

}  // namespace

std::optional<double> SourceSettings::power_density(const FormulaPoint& at) const {
  return sum_of_rates(sources, source_term::kEnergy, at);
}

double SourceSettings::mass_rate(const FormulaPoint& at) const {
  return sum_of_rates(sources, source_term::kMass, at);
}

std::vector<std::string> SourceSettings::history_columns() const {
  std::vector<std::string> columns;
  for (const Source& source : sources)
    std::ranges::copy(source.columns(), std::back_inserter(columns));
  return columns;
}

std::vector<CitedFormula> SourceSettings::formulas() const {
  std::vector<CitedFormula> all;
  for (const Source& source : sources) {
    std::ranges::copy_if(source.terms, std::back_inserter(all),
                         [](const CitedFormula& term) { return !term.formula.is_constant(); });
  }
  return all;
}

void SourceSettings::check(const WholeProblem& problem) const {
  for (const Source& source : sources) {
    for (const std::string& column : source.columns()) {
      if (std::ranges::count(problem.columns, column) == 1) continue;
      input::fail(source.place,
                  fmt::format("the source `{}` would have the column {} in history.csv, which is "
                              "taken. Choose another name.",
                              source.name, column));
    }
  }
}

template <>
PackageKind kind_of<SourceSettings>() {
  return {.name = "sources",
          .keys = input::source_keys(),
          .read = input::read_sources,
          .key_of_scalar = input::key_of_held_scalar};
}

}  // namespace dispatch
