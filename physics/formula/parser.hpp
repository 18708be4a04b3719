// Compiles the text of a formula.
#pragma once

#include <string_view>

#include "physics/formula/formula.hpp"
#include "physics/formula/names.hpp"
#include "physics/formula/tokens.hpp"

namespace dispatch {

constexpr std::size_t kMaxFormulaLength = 8192;  ///< In characters.
constexpr int kMaxFormulaNesting = 64;

/// Throws FormulaError. The result fits the interpreter's stack.
Quantity parse_quantity(std::string_view text, const FormulaScope& scope);

inline Formula parse_formula(std::string_view text, const FormulaScope& scope = {}) {
  return parse_quantity(text, scope).formula;
}

}  // namespace dispatch
