// The input is a formula, which is read with and without units.
#include "physics/formula/parser.hpp"
#include "tests/fuzz/target.hpp"

void dispatch::fuzz::read(const std::string& input) {
  FormulaScope scope{.constants = {{"a", 2}}, .dimensions = 2, .time = true, .state = {"density"}};
  for (const std::optional<Double3> sizes : {std::optional<Double3>{}, {{2e33, 3e18, 3e10}}}) {
    scope.base_sizes = sizes;
    try {
      const Formula formula = parse_formula(input, scope);
      require(formula.stack_needed() <= kFormulaStack, "a formula fits the interpreter's stack");
      formula({.position = {0.25, -3, 0}, .time = 1, .dx = 0.5, .state = {7}});
    } catch (const FormulaError& error) {
      require(error.offset() <= input.size(), "a mistake lies within the formula");
    }
  }
}
