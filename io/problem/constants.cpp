// `constants`, and the scopes that formulas are read in.
#include <fmt/format.h>

#include <algorithm>

#include "io/problem/sections.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch::input {
namespace {

bool mentions(const Node& node, const std::string& name) {
  // By now every formula has been read, and only these two values are free text.
  if (node.path == "name" || node.path == "output.directory") return false;
  const std::vector<Token> tokens = tokenize(node.text);
  return std::ranges::find(tokens, name, &Token::text) != tokens.end() ||
         std::ranges::any_of(node.children, [&](const Node& one) { return mentions(one, name); });
}

}  // namespace

FormulaScope read_constants(const Section& constants) {
  FormulaScope scope;
  for (const Node& constant : constants.node().children) {
    if (!is_name(constant.key)) {
      refuse(constant,
             "a constant is written `name: value`, and its name has only letters, digits and _, "
             "with no digit first.");
    }
    const double value = read_number(constant, scope);
    scope.constants.emplace(constant.key, value);
  }
  return scope;
}

FormulaScope space_time_scope(const FormulaScope& constants, const Problem& problem) {
  FormulaScope scope = constants;
  scope.dimensions = problem.domain.dimensions;
  scope.time = true;
  return scope;
}

FormulaScope state_scope(const FormulaScope& constants, const Problem& problem) {
  FormulaScope scope = space_time_scope(constants, problem);
  for (const Variable& variable : problem.solver.variables()) scope.state.push_back(variable.name);
  return scope;
}

void check_overridden_constants(const Section& root) {
  const std::list<Node>& constants = root.section("constants").node().children;
  std::vector<std::string> in_file;
  for (const Node& constant : constants) {
    if (!constant.from_override) in_file.push_back(constant.key);
  }
  for (const Node& constant : constants) {
    if (!constant.from_override || mentions(root.node(), constant.key)) continue;
    refuse(constant, fmt::format("no formula uses it, so it has no effect. {}",
                                 in_file.empty() ? "Remove it." : suggest(constant.key, in_file)));
  }
}

}  // namespace dispatch::input
