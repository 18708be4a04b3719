#include "patches/grids/ladder.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace dispatch {

Ladder::Ladder(const Domain& domain) : domain_(domain) {
  constexpr double kCheapBottom = 2e5;  // Products in one transform along each axis: those of 16^3.
  const int dimensions = domain.dimensions;
  Grid grid{{domain.patches_along(0, 0), domain.patches_along(1, 0), domain.patches_along(2, 0)},
            cube(dimensions, domain.patch).size};
  for (;; grid = coarser(grid)) {
    grids_.push_back(grid);
    Grid bottom{{1, 1, 1}, {1, 1, 1}};
    double cells = 1, lengths = 0;
    for (int axis = 0; axis < dimensions; ++axis) {
      bottom.size[axis] = static_cast<int>(std::min<std::int64_t>(
          grid.nodes[axis] * grid.size[axis] / 2, std::numeric_limits<int>::max()));
      cells *= bottom.size[axis];
      lengths += bottom.size[axis];
    }
    const int next_edge = coarser(grid).size[0];
    if (cells * lengths > kCheapBottom && next_edge >= 4 && next_edge % 2 == 0) continue;
    grids_.push_back(bottom);
    return;
  }
}

Ladder::Grid Ladder::coarser(const Grid& grid) const {
  const auto used = std::span(grid.nodes).first(domain_.dimensions);
  const bool merges = std::ranges::all_of(used, [](std::int64_t count) { return count % 2 == 0; });
  Grid next = grid;
  for (int axis = 0; axis < domain_.dimensions; ++axis) {
    next.nodes[axis] /= merges ? 2 : 1;
    next.size[axis] /= merges ? 1 : 2;
  }
  return next;
}

std::int64_t Ladder::nodes_along(int axis, int level) const {
  return level > 0 ? domain_.patches_along(axis, level) : grid(level).nodes[axis];
}

PatchKey Ladder::parent(const PatchKey& key) const {
  const int level = key.level - 1;
  if (level == bottom()) return {level, {}};
  const int shift = size(level) == size(key.level) ? 1 : 0;
  return {level, {key.index[0] >> shift, key.index[1] >> shift, key.index[2] >> shift}};
}

Box Ladder::footprint(const PatchKey& key) const {
  const PatchKey above = parent(key);
  Box box = coarsened({{}, size(key.level)}, domain_.dimensions);
  for (int axis = 0; axis < domain_.dimensions; ++axis) {
    box.first[axis] = static_cast<int>(key.index[axis] * box.size[axis] -
                                       above.index[axis] * size(above.level)[axis]);
  }
  return box;
}

unsigned Ladder::walls(const PatchKey& key) const {
  unsigned faces = 0;
  for (int axis = 0; axis < domain_.dimensions; ++axis) {
    if (domain_.boundary[axis][0] == Boundary::periodic) continue;
    if (key.index[axis] == 0) faces |= 1U << 2 * axis;
    if (key.index[axis] + 1 == nodes_along(axis, key.level)) faces |= 2U << 2 * axis;
  }
  return faces;
}

PatchKey Ladder::beside(const PatchKey& key, int direction) const {
  PatchKey place = key;
  const Int3 sides = sides_of(direction);
  for (int axis = 0; axis < domain_.dimensions; ++axis) {
    const std::int64_t count = nodes_along(axis, key.level), next = key.index[axis] + sides[axis];
    if (next >= 0 && next < count) {
      place.index[axis] = next;
    } else if (domain_.boundary[axis][0] == Boundary::periodic) {
      place.index[axis] = next < 0 ? count - 1 : 0;
    }
  }
  return place;
}

}  // namespace dispatch
