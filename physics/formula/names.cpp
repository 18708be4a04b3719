#include "physics/formula/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "physics/formula/spelling.hpp"

namespace dispatch {
namespace {

struct Function {
  std::string_view name;
  Operation operation;
};

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"if", Operation::select}, {"min", Operation::min}, {"max", Operation::max},
    {"abs", Operation::abs}, {"floor", Operation::floor}, {"sign", Operation::sign},
    {"sqrt", Operation::sqrt}, {"exp", Operation::exp}, {"log", Operation::log},
    {"log10", Operation::log10}, {"sin", Operation::sin}, {"cos", Operation::cos},
    {"tan", Operation::tan}, {"asin", Operation::asin}, {"acos", Operation::acos},
    {"atan", Operation::atan}, {"atan2", Operation::atan2}, {"sinh", Operation::sinh},
    {"cosh", Operation::cosh}, {"tanh", Operation::tanh}, {"erf", Operation::erf},
    {"noise", Operation::noise}});
// clang-format on

const Function* find_function(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &Function::name);
  return found == kFunctions.end() ? nullptr : found;
}

struct Meaning {
  std::string_view name;
  Instruction instruction;
  bool allowed = true;
};

/// Earlier entries shadow later ones.
std::vector<Meaning> meanings(const FormulaScope& scope) {
  std::vector<Meaning> all;
  for (const auto& [name, value] : scope.constants) {
    all.push_back({name, {Operation::constant, value}});
  }
  for (std::size_t i = 0; i < scope.state.size(); ++i) {
    all.push_back({scope.state[i], {Operation::state, static_cast<double>(i)}});
  }
  all.insert(all.end(), {{"x", {Operation::x}, scope.dimensions >= 1},
                         {"y", {Operation::y}, scope.dimensions >= 2},
                         {"z", {Operation::z}, scope.dimensions >= 3},
                         {"r", {Operation::radius}, scope.dimensions >= 1},
                         {"t", {Operation::time}, scope.time},
                         {"dx", {Operation::dx}, !scope.state.empty()},
                         {"level", {Operation::level}, !scope.state.empty()},
                         {"pi", {Operation::constant, std::numbers::pi}}});
  return all;
}

[[noreturn]] void refuse_out_of_scope(const Token& name, const FormulaScope& scope) {
  std::string reason = "has no meaning here. Use only the position and constants";
  if (scope.dimensions == 0) {
    reason = "cannot be used here, where a single number is needed";
  } else if (name.text == "y" || name.text == "z") {
    reason = fmt::format("has no meaning in {}D. Remove it, or give the mesh that axis",
                         scope.dimensions);
  }
  throw FormulaError(name.offset, fmt::format("`{}` {}.", name.text, reason));
}

void check_argument_count(const Token& name, Operation operation, int given) {
  const int needed = operand_count(operation);
  const bool takes_more = operation == Operation::min || operation == Operation::max;
  if (given == needed || (takes_more && given > needed)) return;
  throw FormulaError(name.offset,
                     fmt::format("`{}` takes {}{} argument{}, not {}.", name.text, needed,
                                 takes_more ? " or more" : "", needed == 1 ? "" : "s", given));
}

Dimension dimension_of(std::string_view name, Operation operation, const FormulaScope& scope) {
  if (const auto found = scope.dimension_of.find(name); found != scope.dimension_of.end()) {
    return found->second;
  }
  if (operation == Operation::time) return dimension::kTime;
  const bool is_length =
      (operation >= Operation::x && operation <= Operation::radius) || operation == Operation::dx;
  return is_length ? dimension::kLength : dimension::kNone;
}

Quantity call_table(const Token& name, const NamedTable& table, std::vector<Quantity> arguments) {
  check_argument_count(name, Operation::table, static_cast<int>(arguments.size()));
  if (!arguments[0].is(table.argument)) {
    throw FormulaError(
        name.offset,
        fmt::format("The table `{}` needs {}, but gets {}. See its `units`.", name.text,
                    table.argument.describe(), arguments[0].dimension.describe()));
  }
  Formula argument = std::move(arguments[0].formula);
  if (!table.logarithmic) return {interpolated(table.rows, std::move(argument)), table.value};
  const Formula before_rows = constant_formula(std::exp((*table.rows)[1]) / 2);
  argument = combine(Operation::log, combine(Operation::max, std::move(argument), before_rows));
  return {combine(Operation::exp, interpolated(table.rows, std::move(argument))), table.value};
}

}  // namespace

bool FormulaScope::has_own(std::string_view name) const {
  const auto found = named.find(name);
  return constants.contains(name) || std::ranges::count(state, name) > 0 ||
         (found != named.end() && !found->second.source.empty());
}

const NamedFormula* FormulaScope::find_named(std::string_view name) const {
  const auto found = named.find(name);
  if (found == named.end() || (found->second.source.empty() && has_own(name))) return nullptr;
  return &found->second;
}

Quantity look_up(const Token& name, const FormulaScope& scope) {
  const auto quantity = [&](const Formula& formula) -> Quantity {
    return {formula, scope.with_units(dimension_of(name.text, formula.code[0].operation, scope))};
  };
  if (const auto found = scope.constants.find(name.text); found != scope.constants.end()) {
    return quantity(constant_formula(found->second));
  }
  std::vector<std::string> known;
  for (const auto& [derived, formula] : scope.derived) {
    if (derived == name.text) return quantity(formula);
    known.push_back(derived);
  }
  for (const Meaning& meaning : meanings(scope)) {
    if (meaning.name == name.text) {
      if (!meaning.allowed) refuse_out_of_scope(name, scope);
      return quantity({{meaning.instruction}});
    }
    if (meaning.allowed) known.emplace_back(meaning.name);
  }
  for (const auto& entry : scope.named) known.push_back(entry.first);
  if (find_function(name.text) != nullptr || scope.tables.contains(name.text)) {
    throw FormulaError(name.offset, fmt::format("`{0}` is a function: write {0}(...).", name.text));
  }
  if (std::ranges::count(scope.between_steps, name.text) > 0) {
    throw FormulaError(
        name.offset,
        fmt::format(
            "`{}` is known only between steps: in outputs, `value` criteria and time.stop_when.",
            name.text));
  }
  if (scope.base_sizes && name.text.size() > 1 && find_unit(name.text) != nullptr) {
    throw FormulaError(name.offset,
                       fmt::format("A unit must follow a number: write 1 {}.", name.text));
  }
  throw FormulaError(name.offset,
                     fmt::format("`{}` is not defined. {}", name.text, suggest(name.text, known)));
}

Quantity call(const Token& name, std::vector<Quantity> arguments, const FormulaScope& scope) {
  if (const auto table = scope.tables.find(name.text); table != scope.tables.end()) {
    return call_table(name, table->second, std::move(arguments));
  }
  const Function* function = find_function(name.text);
  if (function == nullptr) {
    std::vector<std::string> known(kFunctions.size());
    std::ranges::transform(kFunctions, known.begin(), &Function::name);
    for (const auto& entry : scope.tables) known.push_back(entry.first);
    throw FormulaError(name.offset, fmt::format("`{}` is not a function. {}", name.text,
                                                suggest(name.text, known)));
  }
  const Operation operation = function->operation;
  if (operation == Operation::noise && scope.dimensions == 0) refuse_out_of_scope(name, scope);
  check_argument_count(name, operation, static_cast<int>(arguments.size()));

  if (operation == Operation::select) {
    return conditional(name, arguments[0], arguments[1], arguments[2]);
  }
  if (arguments.size() == 1) return combine(name, operation, std::move(arguments[0]));
  Quantity result = std::move(arguments[0]);
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    result = combine(name, operation, std::move(result), std::move(arguments[i]));
  }
  return result;
}

}  // namespace dispatch
