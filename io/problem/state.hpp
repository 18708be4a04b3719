// A map that gives the state of the gas by formulas: `initial`, or an inflow.
#pragma once

#include "io/problem/problem_key.hpp"
#include "physics/input/values.hpp"

namespace dispatch::input {

/// One variable's formula, with the regions folded in, and the nodes that it was made of.
struct Field {
  Formula formula;
  std::vector<const Node*> sources;
  const Node* non_zero = nullptr;  ///< The last source that is not plain zero, if any.

  /// "file:line: path = text (with ...)", to begin a message about its values.
  std::string describe_sources() const;
};

/// The entries of the variables under `section`. `place` ends their help: "of the inflow".
ProblemKeys variable_keys(const std::string& section, const Model& model,
                          const std::vector<std::string>& scalars, std::string_view place);

/// The entries of `section`.regions, in which any of `variables` may be set again.
ProblemKeys region_keys(const std::string& section, const ProblemKeys& variables);

/// Refuses a condition that is never true.
Formula read_where(const Node& where, const FormulaScope& scope);

class StateReader {
 public:
  /// `scope` must outlive the reader.
  StateReader(const Section& state, const FormulaScope& scope);

  /// A temperature that stands for the pressure is multiplied by `pressure_per_kelvin`.
  /// If the map has a `file` and lacks the key, the background is `from_file`.
  Field field(const Variable& variable, const Formula& pressure_per_kelvin = {},
              const std::optional<Formula>& from_file = {}) const;
  /// One for each of the solver's variables.
  std::vector<Field> fields(const Problem& problem) const;
  /// Where each region sets a key that no later one sets there.
  std::vector<CitedFormula> effective_regions() const;

 private:
  struct Region {
    Section values;
    Formula where;
  };

  Section state_;
  const FormulaScope& scope_;
  std::vector<Region> regions_;
};

}  // namespace dispatch::input
