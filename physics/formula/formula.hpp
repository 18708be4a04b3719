// A user's formula, compiled.
#pragma once

#include <vector>

#include "physics/formula/bytecode.hpp"

namespace dispatch {

struct Formula {
  std::vector<Instruction> code{Instruction{}};  ///< Zero, unless set.

  bool is_constant() const { return code.size() == 1 && code[0].operation == Operation::constant; }
  double operator()(const FormulaPoint& at) const {
    return evaluate(code.data(), static_cast<int>(code.size()), at);
  }
};

}  // namespace dispatch
