#include "physics/jit/formula_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

namespace dispatch {
namespace {

/// The interpreter's own functions, of which the compiler keeps only the operation that is named.
std::string expression(const FormulaGraph::Step& step) {
  const auto& [operation, value, table] = step.instruction;
  const auto& [a, b, c] = step.operands;
  const std::string name = fmt::format("Operation({})", static_cast<int>(operation));
  if (table != nullptr) {
    return fmt::format("interpreter::interpolate({}, table{:.0f}, s{})", name, value, a);
  }
  // The compiler would find this index too late to keep the state in registers.
  if (operation == Operation::state) return fmt::format("at.state[{}]", static_cast<int>(value));
  switch (operand_count(operation)) {
    case 0:
      return fmt::format("interpreter::load({{{}, std::bit_cast<double>({:#x}UL)}}, at)", name,
                         std::bit_cast<std::uint64_t>(value));
    case 1: return fmt::format("interpreter::apply({}, s{}, at)", name, a);
    case 2: return fmt::format("interpreter::apply({}, s{}, s{})", name, a, b);
    default: return fmt::format("interpreter::select(s{}, s{}, s{})", b, c, a);
  }
}

/// Each is named by its hash.
std::string tables_of(std::span<const FormulaGraph* const> sets) {
  std::map<double, const double*> tables;
  for (const FormulaGraph* graph : sets) {
    for (const FormulaGraph::Step& step : graph->steps()) {
      if (step.instruction.table != nullptr)
        tables[step.instruction.value] = step.instruction.table;
    }
  }
  std::string text;
  for (const auto& [hash, table] : tables) {
    text += fmt::format("__device__ const double table{:.0f}[] = {{{:a}}};\n", hash,
                        fmt::join(table, table + 1 + 2 * static_cast<int>(table[0]), ", "));
  }
  return text;
}

std::string body(const FormulaGraph& graph) {
  std::string text;
  for (int number = 0; const FormulaGraph::Step& step : graph.steps()) {
    text += fmt::format("      const double s{} = {};\n", number++, expression(step));
  }
  return text + fmt::format("      return {{s{}}};\n", fmt::join(graph.results(), ", s"));
}

}  // namespace

std::string formula_source(std::span<const FormulaGraph* const> sets) {
  std::string bodies, counts;
  std::size_t most = 1;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    // With one set, no branch is left.
    const std::string label = set == 0 ? "default" : fmt::format("case {}", set);
    bodies += fmt::format("    {}: {{\n{}    }}\n", label, body(*sets[set]));
    counts += fmt::format("    {}: return {};\n", label, sets[set]->results().size());
    most = std::max(most, sets[set]->results().size());
  }
  return fmt::format(R"(#include "physics/formula/bytecode.hpp"
namespace dispatch {{
{}
using CompiledValues = std::array<double, {}>;
HOST_DEVICE CompiledValues compiled_formulas(int set, const FormulaPoint& at) {{
  switch (set) {{
{}  }}
  return {{}};
}}
HOST_DEVICE int compiled_count(int set) {{
  switch (set) {{
{}  }}
  return 0;
}}
}}
)",
                     tables_of(sets), most, bodies, counts);
}

}  // namespace dispatch
