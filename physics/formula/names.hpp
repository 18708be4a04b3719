// What the names in a formula stand for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "physics/formula/quantity.hpp"

namespace dispatch {

/// A formula under a name. It is read wherever it is used, with the meanings that hold there.
struct NamedFormula {
  std::string text;
  std::string source{};  ///< "formulas.name at file:line". A built-in one has none.
};

struct NamedTable {
  FormulaTable rows{};
  bool logarithmic = false;  ///< Whether they hold natural logarithms.
  Dimension argument{}, value{};
};

/// What has a meaning where a formula is used. By default it must come to a single number.
struct FormulaScope {
  std::map<std::string, double, std::less<>> constants;  ///< They shadow built-in names.
  int dimensions = 0;              ///< Allows that many of x, y and z, and `r` and `noise`.
  bool time = false;               ///< Allows `t`.
  std::vector<std::string> state;  ///< Names for FormulaPoint::state. Allows `dx` and `level`.
  /// The sizes in cgs of the units of mass, length and time. Without them, all is a pure number.
  std::optional<Double3> base_sizes{};
  std::map<std::string, Dimension, std::less<>> dimension_of{};  ///< Constants and the state.
  std::map<std::string, Formula, std::less<>> derived{};         ///< Of the state.
  std::map<std::string, NamedFormula, std::less<>> named{};
  std::map<std::string, NamedTable, std::less<>> tables{};  ///< They shadow built-in functions.
  std::vector<std::string> between_steps{};  ///< Names that only other formulas may use.

  /// Whether the user has given that name to a constant, a formula or a scalar.
  bool has_own(std::string_view name) const;
  /// Null unless that is what the name stands for.
  const NamedFormula* find_named(std::string_view name) const;

  /// `dimension` if there are units.
  Dimension with_units(const Dimension& dimension) const {
    return base_sizes ? dimension : dimension::kNone;
  }
};

/// The constant or variable of that name. Throws FormulaError.
Quantity look_up(const Token& name, const FormulaScope& scope);

/// The function of that name, applied to `arguments`. Throws FormulaError.
Quantity call(const Token& name, std::vector<Quantity> arguments, const FormulaScope& scope);

}  // namespace dispatch
