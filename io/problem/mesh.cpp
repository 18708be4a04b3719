// `mesh`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/problem/keys.hpp"
#include "io/problem/sections.hpp"

namespace dispatch::input {
namespace {

int read_patch(const Node& node, const FormulaScope& constants) {
  const double size = read_number(node, constants);
  if (size != 16 && size != 24 && size != 32 && size != kLargestPatch) {
    refuse(node, "a patch is 16, 24, 32 or 40 cells wide.");
  }
  return static_cast<int>(size);
}

std::int64_t read_cells_along(const Node& node, const Node& patch_node, int patch,
                              const FormulaScope& constants) {
  const std::int64_t cells = read_count(node, constants, 1);
  if (cells % patch == 0) return cells;
  const std::int64_t below = cells - cells % patch;
  const std::string nearest = below == 0
                                  ? fmt::format("count is {}", patch)
                                  : fmt::format("counts are {} and {}", below, below + patch);
  refuse(node, fmt::format("whole patches do not divide that ({}). The nearest {}.",
                           cite(patch_node), nearest));
}

void read_root_grid(const Section& mesh, const FormulaScope& constants, Domain& domain) {
  const Node& cells = mesh.require("cells");
  const Node& patch = mesh.get("patch");
  if (cells.kind != Node::Kind::list || cells.children.empty() || cells.children.size() > 3) {
    refuse(cells, "it must list one, two or three counts, as in [256] or [128, 128].");
  }
  domain.patch = read_patch(patch, constants);
  domain.dimensions = static_cast<int>(cells.children.size());

  double patches = 1;  // A product of integers could overflow.
  int axis = 0;
  for (const Node& count : cells.children) {
    domain.cells[axis] = read_cells_along(count, patch, domain.patch, constants);
    patches *= static_cast<double>(domain.patches_along(axis++, 0));
  }
  if (patches > 0x1p30) {
    const double bytes = patches * domain.cells_per_patch() * sizeof(float);
    refuse(cells, fmt::format("that is {:.3g} patches and at least {:.3g} bytes for each variable. "
                              "The root grid may have 2^30 patches; use refinement to go finer.",
                              patches, bytes));
  }
}

/// For an inflow, what holds where its gas is not given.
Boundary read_side(const Node& node) {
  constexpr std::array kKinds{Boundary::periodic, Boundary::outflow,
                              Boundary::reflect,  Boundary::reflect_normal_field,
                              Boundary::diode,    Boundary::hydrostatic};
  if (node.kind != Node::Kind::map) return kKinds[read_choice(node)];
  return kKinds[1 + read_choice(given_or_default(node, "elsewhere"))];
}

void read_sides(const Node& node, int axis, Domain& domain) {
  const std::vector<const Node*> nodes =
      node.kind == Node::Kind::list ? read_list(node, 2, "for the lower and the upper side")
                                    : std::vector{&node, &node};
  std::array<Boundary, 2>& sides = domain.boundary[axis];
  for (int side = 0; side < 2; ++side) {
    sides[side] = read_side(*nodes[side]);
    const bool is_closed = sides[side] == Boundary::periodic || is_mirror(sides[side]);
    if (!is_closed || nodes[side]->kind == Node::Kind::map)
      domain.open_sides |= 1U << (2 * axis + side);
  }
  if ((sides[0] == Boundary::periodic) != (sides[1] == Boundary::periodic)) {
    refuse(node, "an axis is periodic on both sides or on neither.");
  }
}

void read_boundary(Node& node, Domain& domain) {
  if (node.kind == Node::Kind::list) {
    refuse(node, "it must be one word, or name the axes, as in {x: [reflect, outflow]}.");
  }
  if (node.kind != Node::Kind::map) {
    for (int axis = 0; axis < domain.dimensions; ++axis) read_sides(node, axis, domain);
    return;
  }
  const Section axes(node);
  for (int axis = 0; axis < 3; ++axis) {
    if (axis < domain.dimensions) {
      read_sides(axes.get(kAxisNames[axis]), axis, domain);
    } else if (const Node* unused = axes.find(kAxisNames[axis])) {
      refuse(*unused, fmt::format("it has no effect in {}D. Remove it, or give mesh.cells that "
                                  "axis.",
                                  domain.dimensions));
    }
  }
}

/// A list with an entry for each axis that the mesh has.
template <class T>
ProblemKey::ValueOf by_axis(std::array<T, 3> Domain::*member) {
  return [member](const Problem& problem) {
    const Domain& domain = problem.domain;
    return fmt::format("[{}]", fmt::join(std::span(domain.*member).first(domain.dimensions), ", "));
  };
}

}  // namespace

ProblemKeys mesh_keys() {
  const std::vector<std::string> sides{"periodic", "outflow",    "reflect", "reflect_normal_field",
                                       "diode",    "hydrostatic"};
  const Form corner = list_of(Type::number, 1, 3);
  ProblemKeys keys{
      fixed_through_others(
          Key("mesh", Type::section, "The box, its root grid and its boundaries.")),
      fixed(Key("mesh.cells", list_of(Type::count, 1, 3),
                "Cells of the root grid along each axis, in whole patches.")
                .required("[128, 128]"),
            by_axis(&Domain::cells)),
      fixed(Key("mesh.lower", corner, "The lower corner of the box.")
                .in(dimension::kLength)
                .by_default("0"),
            by_axis(&Domain::lower)),
      fixed(Key("mesh.upper", corner, "The upper corner of the box.")
                .in(dimension::kLength)
                .by_default("1"),
            by_axis(&Domain::upper)),
      fixed(Key("mesh.patch", Type::count, "Cells along each axis of a patch: 16, 24, 32 or 40.")
                .by_default(Domain{}.patch),
            [](const Problem& problem) { return fmt::to_string(problem.domain.patch); }),
      fixed_unshown(
          Key("mesh.boundary", Type::word_or_section, "One word for all sides, or a map of axes.")
              .one_of(sides)
              .by_default("periodic"),
          [](const Problem& earlier, const Problem& now) {
            return earlier.domain.boundary == now.domain.boundary;
          }),
  };
  for (const std::string& axis : kAxisNames) {
    keys.push_back(fixed_through_others(
        Key("mesh.boundary." + axis, Type::word_or_section,
            "One boundary for both sides, or one for each. A section is an inflow.")
            .or_else(list_of(Type::word_or_section, 2, 2))
            .one_of(sides)
            .by_default("periodic")
            .with_keys_of(kInflow)));
  }
  return keys;
}

std::array<Double3, 2> read_box(const Node& lower, const Node& upper, int dimensions,
                                const FormulaScope& constants) {
  const auto from = read_list(lower, dimensions, "one for each entry of mesh.cells");
  const auto to = read_list(upper, dimensions, "one for each entry of mesh.cells");
  std::array<Double3, 2> box{{{0, 0, 0}, {1, 1, 1}}};
  for (int axis = 0; axis < dimensions; ++axis) {
    box[0][axis] = read_number(*from[axis], constants);
    box[1][axis] = read_number(*to[axis], constants);
    const double width = box[1][axis] - box[0][axis];
    if (width <= 0 || std::isinf(width)) {
      refuse(*to[axis], fmt::format("it must lie a finite way above {}.", cite(*from[axis])));
    }
  }
  return box;
}

void check_resolution(const Node& cause, const Domain& domain, int level) {
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const double reach = std::max(std::abs(domain.lower[axis]), std::abs(domain.upper[axis]));
    const double width = domain.cell_size(axis, level);
    if (std::isnormal(width) && width >= 0x1p-48 * reach) continue;
    refuse(cause, fmt::format("cells {:.3g} wide cannot be told apart at {} = {:.3g}. Use larger "
                              "cells, or move the box nearer to the origin.",
                              width, kAxisNames[axis], reach));
  }
}

Domain read_mesh(const Section& mesh, const FormulaScope& constants) {
  Domain domain;
  read_root_grid(mesh, constants, domain);
  const Node& lower = mesh.get_list("lower", domain.dimensions);
  const Node& upper = mesh.get_list("upper", domain.dimensions);
  const auto box = read_box(lower, upper, domain.dimensions, constants);
  domain.lower = box[0];
  domain.upper = box[1];
  check_resolution(upper, domain, 0);
  read_boundary(mesh.get("boundary"), domain);
  return domain;
}

}  // namespace dispatch::input
