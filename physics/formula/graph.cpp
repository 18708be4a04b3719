#include "physics/formula/graph.hpp"

#include <algorithm>
#include <bit>

namespace dispatch {
namespace {

/// Each level of recursion takes stack, and a sum of many terms is as deep as it is long.
constexpr std::size_t kLongestRewritten = 2000;

/// A whole number of halves or quarters, small enough that products keep the last digits.
bool is_simple_exponent(double exponent) {
  return exponent != 0 && std::abs(exponent) <= 8 && 4 * exponent == std::round(4 * exponent);
}

bool is_costly(Operation operation) {
  return (operation >= Operation::exp && operation <= Operation::noise) ||
         operation == Operation::power || operation == Operation::atan2;
}

}  // namespace

FormulaGraph::FormulaGraph(std::span<const Formula> formulas)
    : is_one_formula_(formulas.size() == 1) {
  for (const Formula& formula : formulas) {
    const bool rewritten = formula.code.size() <= kLongestRewritten;
    Tree tree;
    std::vector<int> stack;
    for (const Instruction& instruction : formula.code) {
      std::array<int, 3> operands{};
      for (int n = operand_count(instruction.operation) - 1; n >= 0; --n) {
        operands[n] = stack.back();
        stack.pop_back();
      }
      stack.push_back(rewritten ? static_cast<int>(tree.size()) : step(instruction, operands));
      tree.push_back({instruction, operands});
    }
    results_.push_back(rewritten ? add(tree, stack.back(), false) : stack.back());
  }
}

bool FormulaGraph::uses(Operation operation) const {
  return std::ranges::any_of(
      steps_, [&](const Step& step) { return step.instruction.operation == operation; });
}

bool FormulaGraph::is_cheap() const {
  constexpr std::size_t kMostSteps = 48;
  return steps_.size() <= kMostSteps && std::ranges::none_of(steps_, [](const Step& step) {
           return is_costly(step.instruction.operation);
         });
}

int FormulaGraph::add(const Tree& tree, int node, bool exact) {
  const auto& [instruction, operands, unused] = tree[node];
  const Operation operation = instruction.operation;
  if (operation == Operation::radius) return step({Operation::sqrt}, {radius_squared()});
  if (!exact && operation == Operation::square) return add_power(tree, operands[0], 2);
  if (!exact && operation == Operation::divide) {
    if (const int inverse = add_reciprocal(tree, operands[1]); inverse >= 0) {
      return step({Operation::multiply}, {add(tree, operands[0], false), inverse});
    }
  }
  if (!exact && operation == Operation::power) {
    const Instruction& exponent = tree[operands[1]].instruction;
    if (exponent.operation == Operation::constant && is_simple_exponent(exponent.value)) {
      return add_power(tree, operands[0], exponent.value);
    }
  }
  const bool tests = operation == Operation::noise || operation == Operation::logical_not ||
                     operation == Operation::floor || operation == Operation::sign ||
                     (operation >= Operation::less && operation < Operation::select);
  std::array<int, 3> added{};
  for (int n = 0; n < operand_count(operation); ++n) {
    added[n] = add(tree, operands[n], exact || tests || (operation == Operation::select && n == 1));
  }
  return step(instruction, added);
}

int FormulaGraph::add_power(const Tree& tree, int node, double exponent) {
  // A power of the radius needs no root of a root.
  const bool of_radius =
      tree[node].instruction.operation == Operation::radius && is_simple_exponent(exponent / 2);
  int base = of_radius ? radius_squared() : add(tree, node, false);
  if (of_radius) exponent /= 2;
  for (; 2 * exponent != std::round(2 * exponent); exponent *= 2) {
    base = step({Operation::sqrt}, {base});
  }
  const int halves = static_cast<int>(2 * exponent);
  if (halves % 2 != 0) {
    const int root = step({halves < 0 ? Operation::inverse_sqrt : Operation::sqrt}, {base});
    return whole_power(root, std::abs(halves));
  }
  const int power = whole_power(base, std::abs(halves / 2));
  return halves > 0 ? power : step({Operation::divide}, {constant(1), power});
}

int FormulaGraph::add_reciprocal(const Tree& tree, int node) {
  const auto& [instruction, operands, unused] = tree[node];
  if (instruction.operation == Operation::constant) {
    return std::isnormal(1 / instruction.value) ? constant(1 / instruction.value) : -1;
  }
  if (instruction.operation == Operation::power) {
    const Instruction& exponent = tree[operands[1]].instruction;
    const bool simple =
        exponent.operation == Operation::constant && is_simple_exponent(exponent.value);
    if (simple) return add_power(tree, operands[0], -exponent.value);
  }
  // Formulas that are evaluated together often share a denominator, as a vector's components do.
  return is_one_formula_ ? -1 : step({Operation::divide}, {constant(1), add(tree, node, false)});
}

int FormulaGraph::whole_power(int base, int exponent) {
  if (exponent == 1) return base;
  const int even = step({Operation::square}, {whole_power(base, exponent / 2)});
  return exponent % 2 == 0 ? even : step({Operation::multiply}, {even, base});
}

int FormulaGraph::radius_squared() {
  const auto squared = [&](Operation axis) { return step({Operation::square}, {step({axis})}); };
  const int in_plane = step({Operation::add}, {squared(Operation::x), squared(Operation::y)});
  return step({Operation::add}, {in_plane, squared(Operation::z)});
}

int FormulaGraph::step(Instruction instruction, const std::array<int, 3>& operands) {
  const Operation operation = instruction.operation;
  const auto [place, is_new] =
      known_.try_emplace({operation, std::bit_cast<std::uint64_t>(instruction.value), operands},
                         static_cast<int>(steps_.size()));
  if (!is_new) return place->second;
  bool varies = operation == Operation::x || operation == Operation::y ||
                operation == Operation::radius || operation == Operation::state ||
                operation == Operation::noise;
  for (int n = 0; n < operand_count(operation); ++n) varies |= steps_[operands[n]].varies_in_plane;
  steps_.push_back({instruction, operands, varies});
  return place->second;
}

}  // namespace dispatch
