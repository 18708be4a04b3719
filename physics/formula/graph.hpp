// Formulas that are evaluated together, as one list of steps. What they share is found once, and
// powers become products and roots. The interpreter of bytecode.hpp is the reference: the two may
// differ by rounding, but never in a comparison, a condition or the seed of `noise`.
#pragma once

#include <map>
#include <span>
#include <tuple>

#include "physics/formula/formula.hpp"

namespace dispatch {

class FormulaGraph {
 public:
  struct Step {
    Instruction instruction;
    std::array<int, 3> operands{};  ///< Earlier steps, in the order in which a stack holds them.
    bool varies_in_plane = false;   ///< With x, y or the state.
  };

  /// It borrows their tables.
  explicit FormulaGraph(std::span<const Formula> formulas);

  const std::vector<Step>& steps() const { return steps_; }
  /// The step that gives each formula.
  const std::vector<int>& results() const { return results_; }

  bool uses(Operation operation) const;
  /// Whether it takes only a few dozen instructions, and no function but roots.
  bool is_cheap() const;

 private:
  /// A formula with its operands in place of a stack.
  using Tree = std::vector<Step>;

  /// `exact` asks for the interpreter's rounding.
  int add(const Tree& tree, int node, bool exact);
  /// By products and roots.
  int add_power(const Tree& tree, int node, double exponent);
  /// -1 if a division by `node` is best left as it is.
  int add_reciprocal(const Tree& tree, int node);
  int whole_power(int base, int exponent);
  int radius_squared();
  int constant(double value) { return step({Operation::constant, value}); }
  /// The number of a step, which is added unless it is there.
  int step(Instruction instruction, const std::array<int, 3>& operands = {});

  bool is_one_formula_;
  std::vector<Step> steps_;
  std::vector<int> results_;
  std::map<std::tuple<Operation, std::uint64_t, std::array<int, 3>>, int> known_;
};

}  // namespace dispatch
