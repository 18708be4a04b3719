// The sides under `mesh.boundary` that are maps.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/problem/sections.hpp"
#include "io/problem/state.hpp"
#include "patches/platform/error.hpp"

namespace dispatch::input {
namespace {

/// The centres of some of the root grid's cells just beyond a side.
std::vector<FormulaPoint> sample_points(const Domain& domain, int axis, int side) {
  constexpr std::int64_t kMostSamples = 64;
  std::vector<FormulaPoint> points(1);
  for (int along = 0; along < domain.dimensions; ++along) {
    const std::int64_t cells = domain.cells[along];
    const std::int64_t count = along == axis ? 1 : std::min(cells, kMostSamples);
    std::vector<FormulaPoint> more;
    for (std::int64_t n = 0; n < count; ++n) {
      const std::int64_t cell =
          along == axis ? side * (cells + 1) - 1 : n * (cells - 1) / (count - 1);
      for (FormulaPoint point : points) {
        point.position[along] = domain.coordinate({}, along, static_cast<double>(cell) + 0.5);
        more.push_back(point);
      }
    }
    points = std::move(more);
  }
  return points;
}

void check_value(const Field& field, bool positive, const FormulaPoint& at,
                 const Problem& problem) {
  double value = field.formula(at);
  if (problem.solver.precision == Precision::float32) value = static_cast<float>(value);
  if (std::isfinite(value) && (!positive || value > 0)) return;
  throw Error(Status::bad_input,
              fmt::format("{} gives {} at ({:.6g}) and t = 0, but must be {} all along the inflow.",
                          field.describe_sources(), value,
                          fmt::join(std::span(at.position).first(problem.domain.dimensions), ", "),
                          positive ? "positive and finite" : "finite"));
}

Inflow read_inflow(const Section& side, const FormulaScope& scope, const Problem& problem,
                   const std::vector<FormulaPoint>& samples) {
  Field where{constant_formula(1), {side.find("where")}};
  if (where.sources[0] != nullptr) {
    where.formula = read_where(*where.sources[0], scope);
  } else if (const Node* elsewhere = side.find("elsewhere")) {
    refuse(*elsewhere, "it has no effect without `where`, since the inflow covers the whole side.");
  }
  const std::vector<Variable> variables = problem.solver.variables();
  const std::vector<Field> fields = StateReader(side, scope).fields(problem);
  for (const FormulaPoint& point : samples) {
    check_value(where, false, point, problem);
    if (where.formula(point) == 0) continue;
    for (std::size_t n = 0; n < fields.size(); ++n) {
      check_value(fields[n], variables[n].positive, point, problem);
    }
  }
  Inflow inflow{{}, where.formula};
  for (const Field& field : fields) inflow.variables.push_back(field.formula);
  return inflow;
}

}  // namespace

void read_inflows(const Section& mesh, const FormulaScope& constants, Problem& problem) {
  for (int axis = 0; axis < problem.domain.dimensions; ++axis) {
    Node* both = mesh.find("boundary")->find(kAxisNames[axis]);
    for (int side = 0; both != nullptr && side < 2; ++side) {
      Node& node =
          both->kind == Node::Kind::list ? *std::next(both->children.begin(), side) : *both;
      if (node.kind != Node::Kind::map) continue;
      problem.surroundings.inflows[axis][side] =
          read_inflow(Section(node), space_time_scope(constants, problem), problem,
                      sample_points(problem.domain, axis, side));
    }
  }
}

}  // namespace dispatch::input
