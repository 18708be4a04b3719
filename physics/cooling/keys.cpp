// `physics.cooling`.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <functional>

#include "physics/cooling/cooling_curve.hpp"
#include "physics/cooling/settings.hpp"
#include "physics/input/embedded_table.hpp"
#include "physics/input/package_input.hpp"
#include "physics/input/samples.hpp"

namespace dispatch::input {
namespace {

using namespace dimension;

constexpr Dimension kCoolingRate = kEnergy / kTime * kVolume;

std::vector<Key> cooling_keys() {
  return all_needing(
      Capability::adiabatic_gas,
      {
          Key("physics.cooling", Type::section, "Optically thin cooling, and heating.")
              .needing_temperature()
              .on_restart(RestartRule::fixed_presence),
          Key("physics.cooling.rate", Type::formula,
              "The cooling coefficient, as a formula of `temperature`.")
              .in(kCoolingRate),
          Key("physics.cooling.table", Type::path,
              "In place of `rate`, rows of a temperature and a rate; with units, in K and erg "
              "cm^3/s.")
              .or_else(list_of(Type::pair, 2, kMostTableRows)),
          Key("physics.cooling.columns", list_of(Type::count, 2, 2),
              "The file's columns of the temperature and the rate, from 1."),
          Key("physics.cooling.skip_lines", Type::count,
              "The number of lines to skip at the top of the file."),
          Key("physics.cooling.logarithms", Type::word,
              "The columns of the table that hold logarithms to base 10.")
              .one_of({"none", "temperature", "rate", "both"})
              .by_default("none"),
          Key("physics.cooling.floor", Type::number,
              "Gas does not cool below this temperature. Required with `rate`.")
              .in(kTemperature)
              .by_default_derived("the table's lowest temperature"),
          Key("physics.cooling.ceiling", Type::number, "Gas does not cool above this temperature.")
              .in(kTemperature),
          Key("physics.cooling.heating", Type::formula,
              "The gain of each particle: a formula of the state, but not of its pressure.")
              .in(kEnergy / kTime)
              .by_default("0"),
          Key("physics.cooling.factor", Type::formula,
              "Multiplies the cooling: a formula of the state, but not of its pressure.")
              .by_default("1"),
          Key("physics.cooling.particle_weight", Type::number,
              "The mass, in protons, for each particle that the rates count.")
              .by_default_derived("physics.mean_molecular_weight"),
      });
}

/// As in `T`, `T[K]`, `logT` or `log10(Temperature)`.
bool names_temperature(std::string word) {
  for (char& letter : word)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const char* letters = "abcdefghijklmnopqrstuvwxyz";
  word.erase(0, word.find_first_of(letters, word.starts_with("log") ? 3 : 0));
  word = word.substr(0, word.find_first_not_of(letters));
  return word == "t" || word == "temp" || word == kTemperatureKey;
}

/// Power laws between its rows, in the run's units.
class RateTable {
 public:
  RateTable(const Section& cooling, const Node& rows, const FormulaScope& constants) {
    if (rows.kind != Node::Kind::list || rows.children.size() < 2 ||
        rows.children.size() > kMostTableRows) {
      refuse(rows, fmt::format("it must name a file, or list 2 to {} rows like [1e4, 1e-23].",
                               kMostTableRows));
    }
    const std::size_t logarithms = read_choice(cooling.get("logarithms"));
    for (const Node& row : rows.children) add(row, logarithms, constants);
    if (rows_.size() < 2) refuse(rows, "a table needs 2 or more different rows.");
    if (rows_[0].temperature > rows_[1].temperature) std::ranges::reverse(rows_);
    if (constants.base_sizes && (logarithms & 1) == 0 && rows_.back().temperature < 12) {
      fail(rows.place,
           fmt::format("{} ends at {} K. {}", rows.path, rows_.back().temperature, kAdvice));
    }
  }

  double largest_rate() const { return std::ranges::max(rows_, {}, &Row::rate).rate; }
  double lowest_temperature() const { return rows_.front().temperature; }

  double operator()(double temperature) const {
    const auto above = std::ranges::upper_bound(rows_, temperature, {}, &Row::temperature);
    if (above == rows_.begin()) return above->rate;
    const Row& below = *std::prev(above);
    if (above == rows_.end()) return below.rate;
    const double share = std::log(temperature / below.temperature) /
                         std::log(above->temperature / below.temperature);
    if (below.rate == 0 || above->rate == 0) return std::lerp(below.rate, above->rate, share);
    return below.rate * std::pow(above->rate / below.rate, share);
  }

 private:
  static constexpr std::string_view kAdvice =
      "If the table holds logarithms, set physics.cooling.logarithms to temperature, rate or both.";

  struct Row {
    double temperature, rate;
  };

  /// Bit 0 of `logarithms` is for the temperature, and bit 1 for the rate.
  void add(const Node& node, std::size_t logarithms, const FormulaScope& constants) {
    const auto cells = read_list(node, 2, "a temperature and a cooling rate");
    const auto value = [&](int column) {
      const double number = read_number(*cells[column], constants);
      return (logarithms >> column & 1) != 0 ? std::pow(10, number) : number;
    };
    const Row row{value(0),
                  value(1) / kCoolingRate.size(constants.base_sizes.value_or(Double3{1, 1, 1}))};
    if (!std::isfinite(row.temperature + row.rate)) refuse(node, "those cannot be logarithms.");
    if (row.temperature <= 0 || row.rate < 0) {
      refuse(node,
             fmt::format("a temperature must be positive, and a rate 0 or more. {}", kAdvice));
    }
    if (!rows_.empty()) {
      const double last = rows_.back().temperature;
      if (row.temperature == last && row.rate == rows_.back().rate) return;  // Given twice.
      if (rows_.size() > 1 && row.temperature == rows_[0].temperature) {
        refuse(node,
               "the temperatures start again there, as in a table with a block for each density. "
               "Tables in density or metallicity are not read: keep one block in the file.");
      }
      const bool rises =
          rows_.size() == 1 ? row.temperature > last : rows_[1].temperature > rows_[0].temperature;
      if (row.temperature == last || (row.temperature > last) != rises) {
        refuse(node,
               "the table is not sorted there. Its temperatures must rise, or fall, from each row "
               "to the next.");
      }
    }
    rows_.push_back(row);
  }

  std::vector<Row> rows_;
};

struct Curve {
  std::function<double(double temperature)> rate;
  double floor = 0;
};

/// Real gas stays under 1e-15 erg cm^3/s. A `factor` may be there to scale the table.
void check_size_of_rates(const Section& cooling, const Node& rows, const RateTable& table,
                         const FormulaScope& constants) {
  if (!constants.base_sizes || cooling.find("factor") != nullptr) return;
  const double largest = table.largest_rate() * kCoolingRate.size(*constants.base_sizes);
  if (largest < 1e-10) return;
  fail(rows.place,
       fmt::format(
           "{} reaches {:.3g} erg cm^3/s, and gas cools at about 1e-22. If it holds minus the "
           "logarithm of the rate, change its signs; if it is in other units, give them as "
           "physics.cooling.factor.",
           rows.path, largest));
}

Curve curve_of_table(const Section& cooling, Node& rows, const FormulaScope& constants,
                     const std::filesystem::path& problem_file) {
  if (rows.kind == Node::Kind::scalar) {
    embed_table(cooling, rows, {"temperature", "rate", names_temperature}, constants, problem_file);
  }
  const RateTable table(cooling, rows, constants);
  check_size_of_rates(cooling, rows, table, constants);
  const Node* given = cooling.find("floor");
  if (given == nullptr) return {table, table.lowest_temperature()};
  const double floor = read_positive(*given, constants);
  if (floor < table.lowest_temperature() * (1 - 1e-9)) {
    refuse(*given, fmt::format("the table begins at {:g}, and says nothing of colder gas.",
                               table.lowest_temperature()));
  }
  return {table, floor};
}

Curve curve_of_formula(const Section& cooling, const Node& node, FormulaScope scope) {
  if (const Node* idle = cooling.find("logarithms"))
    refuse(*idle, "it has no effect without `table`.");
  const double floor =
      read_positive(cooling.require("floor", scope.base_sizes ? "1e4 K" : "0.01"), scope);
  scope.derived[kTemperatureKey] = {{{Operation::state, 0}}};
  scope.dimension_of.emplace(kTemperatureKey, kTemperature);
  scope.constants.erase(kTemperatureKey);
  scope.named.erase(kTemperatureKey);
  const auto rate = [&node, formula = read_formula(node, scope)](double temperature) {
    const double value = formula({.state = {temperature}});
    if (std::isfinite(value) && value >= 0) return value;
    refuse(node,
           fmt::format("at a temperature of {:.6g} that is {}. It must be finite and 0 or more "
                       "from the floor to 1e12 times that; give gains as `heating`.",
                       temperature, value < 0 ? "negative" : "not finite"));
  };
  return {rate, floor};
}

double read_ceiling(const Section& cooling, double floor, const FormulaScope& constants) {
  const Node* node = cooling.find("ceiling");
  if (node == nullptr) return std::numeric_limits<double>::infinity();
  const double ceiling = read_positive(*node, constants);
  if (ceiling <= floor) refuse(*node, fmt::format("it must lie above the floor of {:g}.", floor));
  return ceiling;
}

/// The term is held over a substep, in which the temperature may change by any factor.
Formula read_term(const Node& node, const FormulaScope& state) {
  Formula formula = read_formula(node, state);
  const auto pressure = std::ranges::find(state.state, "pressure") - state.state.begin();
  if (formula.uses_state(static_cast<int>(pressure))) {
    refuse(node, "only `rate` or `table` may depend on the temperature or the pressure.");
  }
  if (formula.is_constant()) read_non_negative(node, state);
  return formula;
}

std::shared_ptr<const PackageSettings> read_cooling(const PackageInput& input) {
  const Section& physics = input.physics_section;
  const FormulaScope& constants = input.constants;
  if (physics.find("cooling") == nullptr) return nullptr;
  const Section cooling = physics.section("cooling");
  const Node* formula = cooling.find("rate");
  Node* table = cooling.find("table");
  if ((formula == nullptr) == (table == nullptr)) {
    refuse(cooling.node(), "it needs either `rate` or `table`, and not both.");
  }
  const Curve curve = table != nullptr
                          ? curve_of_table(cooling, *table, constants, input.problem_file)
                          : curve_of_formula(cooling, *formula, constants);
  refuse_idle_table_keys(cooling, "table");
  const double ceiling = read_ceiling(cooling, curve.floor, constants);

  const Node* weight = cooling.find("particle_weight");
  const double proton = constants.base_sizes ? kProtonGrams / kMass.size(*constants.base_sizes) : 1;
  const double particle =
      proton * read_positive(weight != nullptr ? *weight : *physics.find("mean_molecular_weight"),
                             constants);

  CoolingSettings settings;
  settings.floor = curve.floor * input.gas_constant.value_or(1);
  for (int n = 0; n < CoolingCurve::kNodes; ++n) {
    const double temperature = curve.floor * CoolingCurve::node(n);
    // The last node under the ceiling is 0 too, so that the line between nodes ends there.
    const bool cools = curve.floor * CoolingCurve::node(n + 1) <= ceiling;
    settings.losses.push_back(cools ? curve.rate(temperature) / particle / particle : 0);
    if (std::isfinite(settings.losses.back())) continue;
    fail(cooling.node().place,
         fmt::format("physics.cooling overflows at a temperature of {:.6g}. Check the size of the "
                     "rates, of `particle_weight` and of the units.",
                     temperature));
  }
  settings.factor = read_term(cooling.get("factor"), input.state);
  settings.heating = combine(Operation::multiply, read_term(cooling.get("heating"), input.state),
                             constant_formula(1 / particle));
  settings.factor_source = introduce(cooling.get("factor"));
  settings.heating_source = introduce(cooling.get("heating"));
  return std::make_shared<CoolingSettings>(std::move(settings));
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

std::vector<CitedFormula> CoolingSettings::formulas() const {
  return {{factor, factor_source}, {heating, heating_source}};
}

std::map<std::string, Quantity> CoolingSettings::quantities() const {
  const auto times = [](Formula a, Formula b) {
    return combine(Operation::multiply, std::move(a), std::move(b));
  };
  std::vector<std::array<double, 2>> rows(losses.size());
  for (int n = 0; n < std::ssize(losses); ++n) rows[n] = {floor * CoolingCurve::node(n), losses[n]};
  const Formula density = state_variable(0);
  const Formula warmth = combine(Operation::divide, state_variable(4), density);
  // Rounding leaves gas on both sides of the floor.
  const Formula cools = combine(Operation::greater, warmth, constant_formula(floor * (1 + 1e-5)));
  const Formula loss = times(times(factor, interpolated(make_table(rows), warmth)),
                             combine(Operation::square, density));
  return {{"cooling_rate", {times(loss, cools), dimension::kPressure / dimension::kTime}}};
}

void CoolingSettings::check(const WholeProblem& problem) const {
  if (factor.uses(Operation::state)) return;
  const std::array cited{CitedFormula{factor, factor_source}};
  const std::vector<FormulaPoint> points = input::box_samples(problem.domain);
  for (const double time : input::time_samples(cited, problem.end_time)) {
    for (FormulaPoint at : points) {
      at.time = time;
      const double value = factor(at);
      if (!(value < 0)) continue;
      problem.warnings.push_back(
          {"negative factor",
           fmt::format("{} gives {:.3g} at {} and t = {:.6g}, which turns cooling into heating. "
                       "Keep it from falling under 0, as with max(0, ...).",
                       factor_source, value, input::describe_point(at, problem.domain), time)});
      return;
    }
  }
}

std::optional<double> CoolingSettings::power_density(const FormulaPoint& at) const {
  constexpr int kPressureIndex = 4;
  const double density = at.state[0];
  const double loss = CoolingCurve(losses.data()).loss(at.state[kPressureIndex] / density / floor);
  return density * (heating(at) - factor(at) * density * loss);
}

template <>
PackageKind kind_of<CoolingSettings>() {
  return {.name = CoolingSettings::kName,
          .keys = input::cooling_keys(),
          .read = input::read_cooling,
          .reserved_columns = [](const SolverSettings&) { return std::vector{kCoolingColumn}; }};
}

}  // namespace dispatch
