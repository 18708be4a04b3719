#include "patches/mesh/curve.hpp"

#include <bit>

#include "patches/geometry.hpp"

namespace dispatch {
namespace {

/// A cube of roots that the curve visits in one run. It may overhang the domain.
struct RootCube {
  Long3 corner{};
  std::int64_t width = 1;

  static RootCube around(const Domain& domain) {
    const auto widest = static_cast<std::uint64_t>(std::ranges::max(domain.cells) / domain.patch);
    return {{}, static_cast<std::int64_t>(std::bit_ceil(widest))};
  }
  RootCube part(int child) const {
    RootCube part{corner, width / 2};
    for (int axis = 0; axis < 3; ++axis)
      part.corner[axis] += child_offset(child)[axis] * part.width;
    return part;
  }
  std::int64_t roots_in(const Domain& domain) const {
    std::int64_t count = 1;
    for (int axis = 0; axis < 3; ++axis) {
      count *= std::clamp<std::int64_t>(domain.patches_along(axis, 0) - corner[axis], 0, width);
    }
    return count;
  }
};

/// `first` and `end` count from the cube's first root.
void add_roots(const Domain& domain, const RootCube& cube, std::int64_t first, std::int64_t end,
               std::vector<PatchKey>& roots) {
  if (cube.width == 1) return roots.push_back({0, cube.corner});
  for (int child = 0; child < 1 << domain.dimensions && end > 0; ++child) {
    const std::int64_t count = cube.part(child).roots_in(domain);
    if (count > 0 && first < count) add_roots(domain, cube.part(child), first, end, roots);
    first -= count;
    end -= count;
  }
}

}  // namespace

PatchKey child_of(const PatchKey& key, int child) {
  const Int3 half = child_offset(child);
  return {key.level + 1,
          {2 * key.index[0] + half[0], 2 * key.index[1] + half[1], 2 * key.index[2] + half[2]}};
}

bool precedes(const PatchKey& one, const PatchKey& other) {
  // The axis with the highest bit in which their corners differ decides.
  bool is_before = false;
  int highest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto corner = [&](const PatchKey& key) {
      return static_cast<std::uint64_t>(key.index[axis]) << (kMaxLevels - key.level);
    };
    const auto bit = static_cast<int>(std::bit_width(corner(one) ^ corner(other)));
    if (bit < highest) continue;
    highest = bit;
    is_before = corner(one) < corner(other);
  }
  return is_before;
}

std::vector<PatchKey> root_keys(const Domain& domain, std::int64_t first, std::int64_t end) {
  std::vector<PatchKey> roots;
  roots.reserve(end - first);
  if (first < end) add_roots(domain, RootCube::around(domain), first, end, roots);
  return roots;
}

std::int64_t root_number(const Domain& domain, const PatchKey& root) {
  std::int64_t number = 0;
  for (RootCube cube = RootCube::around(domain); cube.width > 1;) {
    const int child = child_towards(root, std::countr_zero(static_cast<std::uint64_t>(cube.width)));
    for (int before = 0; before < child; ++before) number += cube.part(before).roots_in(domain);
    cube = cube.part(child);
  }
  return number;
}

}  // namespace dispatch
