// What div B = 0 asks of the field that an inflow gives.
#include <fmt/format.h>

#include <cmath>

#include "io/problem/sections.hpp"
#include "patches/platform/error.hpp"
#include "physics/input/samples.hpp"

namespace dispatch::input {
namespace {

FormulaPoint displaced(FormulaPoint point, const Double3& direction, double distance) {
  for (int axis = 0; axis < 3; ++axis) point.position[axis] += distance * direction[axis];
  return point;
}

Double3 unit_vector(int axis) {
  Double3 vector{};
  vector[axis] = 1;
  return vector;
}

class InflowField {
 public:
  InflowField(const Problem& problem, int axis, int side)
      : problem_(problem),
        domain_(problem.domain),
        axis_(axis),
        outward_(2 * side - 1),
        first_(static_cast<int>(problem.solver.model->variables.size()) - 3),
        where_(problem.inflow_formulas[2 * axis + side][0]),
        field_(std::span(problem.inflow_formulas[2 * axis + side]).subspan(1 + first_, 3)),
        samples_(side_samples(problem.domain, axis, side)) {}

  /// A warning, if the inflow asks for another normal field than the box has.
  std::optional<std::string> doubt_normal_field(double time) const {
    double largest = 0, misfit = 0;
    std::string message;
    for (FormulaPoint beyond : samples_) {
      beyond.time = time;
      const FormulaPoint at =
          displaced(beyond, unit_vector(axis_), -0.5 * outward_ * domain_.cell_size(axis_, 0));
      if (!holds(beyond)) continue;
      const double asked = field_[axis_].formula(at), present = initial_field(axis_, at);
      largest = std::max(largest, std::abs(asked));
      if (!(std::abs(asked - present) > misfit)) continue;
      misfit = std::abs(asked - present);
      message = fmt::format(
          "{} has no effect: it asks for {:.3g} at {} and t = {:.6g}, where the box starts with "
          "{:.3g}. The field normal to a side follows from div B = 0, so give it under `initial`.",
          field_[axis_].source, asked, place(at), time, present);
    }
    if (largest == 0 || misfit <= 0.01 * largest) return std::nullopt;
    return message;
  }

  /// A field that runs into a nozzle's edge and ends there would pile up in the cells of the edge.
  void require_no_loose_ends(double time) const {
    const double strongest = strongest_field(time);
    int edges = 0, loose = 0;
    FormulaPoint example;
    for (std::size_t n = 0; n < samples_.size(); ++n) {
      for (const FormulaPoint& at : edges_after(n, time)) {
        ++edges;
        if (!ends_at(at, strongest)) continue;
        if (loose++ == 0) example = at;
      }
    }
    constexpr double kShareAtCorners = 0.1;
    if (loose <= kShareAtCorners * edges) return;
    const Double3 field = tangential_field(example);
    const auto largest = std::ranges::max_element(field, {}, [](double b) { return std::abs(b); });
    throw Error(
        Status::bad_input,
        fmt::format("{}, but that field crosses the edge of the nozzle at {} and ends there, "
                    "so it has a divergence. Let it fall to 0 at the edge or run along it, "
                    "or give the same field under `initial`.",
                    field_[largest - field.begin()].source, place(example)));
  }

 private:
  bool holds(const FormulaPoint& at) const { return where_.formula(at) != 0; }
  std::string place(const FormulaPoint& at) const { return describe_point(at, domain_); }

  double initial_field(int component, const FormulaPoint& at) const {
    const auto derivative = [&](int of, int along) {
      if (along >= domain_.dimensions) return 0.0;
      const double dx = domain_.cell_size(along, 0);
      const Formula& potential = problem_.initial.vector_potential[of];
      return (potential(displaced(at, unit_vector(along), dx / 2)) -
              potential(displaced(at, unit_vector(along), -dx / 2))) /
             dx;
    };
    const int a = (component + 1) % 3, b = (component + 2) % 3;
    return problem_.initial.variables[first_ + component](at) + derivative(b, a) - derivative(a, b);
  }

  /// Of the components that live on faces.
  Double3 tangential_field(const FormulaPoint& at) const {
    Double3 field{};
    for (int n = 0; n < domain_.dimensions; ++n) field[n] = n == axis_ ? 0 : field_[n].formula(at);
    return field;
  }

  /// The points just inside the nozzle's edge, between sample n and the next along each axis.
  std::vector<FormulaPoint> edges_after(std::size_t n, double time) const {
    std::vector<FormulaPoint> edges;
    std::size_t stride = 1;
    for (int along = 0; along < domain_.dimensions; ++along) {
      if (along == axis_) continue;
      const auto count = static_cast<std::size_t>(std::min(domain_.cells[along], kSideSamples));
      const std::size_t next = n + stride;
      const bool last = n / stride % count == count - 1;
      stride *= count;
      if (last) continue;
      FormulaPoint inside = samples_[n], outside = samples_[next];
      inside.time = outside.time = time;
      if (holds(inside) == holds(outside)) continue;
      if (holds(outside)) std::swap(inside, outside);
      for (int halving = 0; halving < 20; ++halving) {
        FormulaPoint middle = inside;
        middle.position[along] = (inside.position[along] + outside.position[along]) / 2;
        (holds(middle) ? inside : outside) = middle;
      }
      edges.push_back(inside);
    }
    return edges;
  }

  bool ends_at(const FormulaPoint& at, double strongest) const {
    const Double3 field = tangential_field(at);
    const double size = std::hypot(field[0], field[1], field[2]);
    double outside = 0;
    for (int n = 0; n < 3; ++n)
      outside += field[n] == 0 ? 0 : field[n] / size * initial_field(n, at);
    constexpr double kLeastEndingShare = 0.5;
    if (!(size - outside > kLeastEndingShare * std::max(size, strongest))) return false;
    // It crosses the edge if it still does when it is turned a little either way.
    const int a = (axis_ + 1) % 3, b = (axis_ + 2) % 3;
    const double turn = domain_.dimensions == 3 ? 0.25 : 0;
    const double step = 0.25 * domain_.cell_size(a < domain_.dimensions ? a : b, 0) / size;
    int entering = 0;
    for (const double sine : {-turn, turn}) {
      Double3 turned{};
      turned[a] = field[a] + sine * field[b];
      turned[b] = field[b] - sine * field[a];
      entering +=
          int{holds(displaced(at, turned, step))} - int{holds(displaced(at, turned, -step))};
    }
    return std::abs(entering) == 2;
  }

  double strongest_field(double time) const {
    double strongest = 0;
    for (FormulaPoint at : samples_) {
      at.time = time;
      if (!holds(at)) continue;
      const auto component = [&](int n) { return field_[n].formula(at); };
      strongest = std::max(strongest, std::hypot(component(0), component(1), component(2)));
    }
    return strongest;
  }

  const Problem& problem_;
  const Domain& domain_;
  int axis_, outward_;
  int first_;  ///< The field's first variable.
  const CitedFormula& where_;
  std::span<const CitedFormula> field_;
  std::vector<FormulaPoint> samples_;
};

}  // namespace

void check_inflow_fields(Problem& problem) {
  // The reader does not open an initial file, so it does not know the box's field then.
  if (!problem.solver.model->magnetic || problem.initial_file) return;
  for (int face = 0; face < 6; ++face) {
    if (problem.inflow_formulas[face].empty()) continue;
    const InflowField field(problem, face / 2, face % 2);
    for (const double time : time_samples(problem.inflow_formulas[face], problem.end_time)) {
      const auto doubt = field.doubt_normal_field(time);
      if (!doubt) continue;
      problem.warnings.push_back({"normal field", *doubt});
      break;
    }
    for (const double time : {0.0, problem.end_time / 2}) field.require_no_loose_ends(time);
  }
}

}  // namespace dispatch::input
