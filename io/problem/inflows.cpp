// The sides under `mesh.boundary` that are maps.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/problem/keys.hpp"
#include "io/problem/sections.hpp"
#include "io/problem/state.hpp"
#include "patches/platform/error.hpp"
#include "physics/input/samples.hpp"

namespace dispatch::input {
namespace {

void check_value(const Field& field, bool positive, const FormulaPoint& at,
                 const Problem& problem) {
  double value = field.formula(at);
  if (problem.solver.precision == Precision::float32) value = static_cast<float>(value);
  if (std::isfinite(value) && (!positive || value > 0)) return;
  throw Error(
      Status::bad_input,
      fmt::format("{} gives {} at {} and t = 0, but must be {} all along the inflow.",
                  field.describe_sources(), shown(value), describe_point(at, problem.domain),
                  positive ? "positive and finite" : "finite"));
}

/// `inflow` is `where`, and then the variables.
void check_fractions(const Section& side, std::span<const CitedFormula> inflow,
                     const FormulaPoint& at, const Problem& problem) {
  if (inflow[0].formula(at) == 0) return;
  const auto scalars = inflow.last(problem.solver.scalars.size());
  double sum = 0;
  for (unsigned rest = problem.solver.fractions; rest != 0; rest &= rest - 1) {
    sum += scalars[lowest_bit(rest)].formula(at);
  }
  if (std::abs(sum - 1) <= kFractionsTolerance) return;
  fail(side.node().place,
       fmt::format(
           "in the inflow {}, physics.fractions sum to {:.9g} at {} and t = {:.6g}, but must "
           "sum to 1. Scalars that an inflow does not give are 0.",
           side.node().path, sum, describe_point(at, problem.domain), at.time));
}

void read_inflow(const Section& side, const FormulaScope& scope, int axis, int end,
                 Problem& problem) {
  Field where{constant_formula(1), {side.find("where")}};
  if (where.sources[0] != nullptr) {
    where.formula = read_where(*where.sources[0], scope);
  } else if (const Node* elsewhere = side.find("elsewhere")) {
    refuse(*elsewhere, "it has no effect without `where`, since the inflow covers the whole side.");
  } else {
    where.sources[0] = &side.node();
  }
  const std::vector<Variable> variables = problem.solver.variables();
  const StateReader state(side, scope);
  const std::vector<Field> fields = state.fields(problem);
  const std::vector<FormulaPoint> points = side_samples(problem.domain, axis, end);
  for (const FormulaPoint& point : points) {
    check_value(where, false, point, problem);
    if (where.formula(point) == 0) continue;
    for (std::size_t n = 0; n < fields.size(); ++n) {
      check_value(fields[n], variables[n].positive, point, problem);
    }
  }
  Inflow& inflow = problem.surroundings.inflows[axis][end].emplace(Inflow{{}, where.formula});
  std::vector<CitedFormula>& cited = problem.inflow_formulas[2 * axis + end];
  cited.push_back({where.formula, where.describe_sources()});
  for (const Field& field : fields) {
    inflow.variables.push_back(field.formula);
    cited.push_back({field.formula, field.describe_sources()});
  }
  problem.inflow_regions[2 * axis + end] = state.effective_regions();
  if (problem.solver.fractions == 0) return;
  for (const double time : time_samples(cited, problem.end_time)) {
    for (FormulaPoint point : points) {
      point.time = time;
      check_fractions(side, cited, point, problem);
    }
  }
}

}  // namespace

ProblemKeys inflow_keys(const Model& model, const std::vector<std::string>& scalars) {
  ProblemKeys keys = variable_keys(kInflow, model, scalars, "of an inflow, on any side");
  append(keys, region_keys(kInflow, keys));
  append(keys,
         {
             Key(kInflow + ".where", Type::formula,
                 "The condition for an inflow that covers a part of its side.")
                 .in_any_units()
                 .by_default_derived("everywhere"),
             fixed_through_others(
                 Key(kInflow + ".elsewhere", Type::word, "The boundary on the rest of that side.")
                     .one_of({"outflow", "reflect", "reflect_normal_field", "diode", "hydrostatic"})
                     .by_default("outflow")),
         });
  return keys;
}

void read_inflows(const Section& mesh, const FormulaScope& constants, Problem& problem) {
  for (int axis = 0; axis < problem.domain.dimensions; ++axis) {
    const bool needs_gas = std::ranges::any_of(problem.domain.boundary[axis], [](Boundary side) {
      return side == Boundary::diode || side == Boundary::hydrostatic;
    });
    if (needs_gas && !problem.solver.model->has(Capability::gas)) {
      refuse(*mesh.find("boundary"), "only a gas can have a `diode` or a `hydrostatic` side.");
    }
    Node* both = mesh.find("boundary")->find(kAxisNames[axis]);
    for (int side = 0; both != nullptr && side < 2; ++side) {
      Node& node =
          both->kind == Node::Kind::list ? *std::next(both->children.begin(), side) : *both;
      if (node.kind != Node::Kind::map) continue;
      read_inflow(Section(node), space_time_scope(constants, problem), axis, side, problem);
    }
  }
}

}  // namespace dispatch::input
