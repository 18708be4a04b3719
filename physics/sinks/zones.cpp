#include "physics/sinks/zones.hpp"

#include "patches/grids/directory.hpp"

namespace dispatch::sinks {
namespace {

/// The patches of a level that a sink's zone overlaps, some perhaps beyond the box.
std::array<Long3, 2> zone_of(const Body& body, const Domain& domain, int levels, int level,
                             double horizon) {
  constexpr double kMargin = kSinkRadius + 4;  // In the finest cells.
  std::array<Long3, 2> corners{};
  for (int axis = 0; axis < 3; ++axis) {
    const double dx = domain.cell_size(axis, levels),
                 width = domain.patch * domain.cell_size(axis, level);
    const double travel = std::min(std::abs(body.velocity[axis]) * horizon, domain.patch * dx);
    const auto count = static_cast<double>(domain.patches_along(axis, level));
    for (const int side : {-1, 1}) {
      const double edge = body.position[axis] + side * (kMargin * dx + travel) - domain.lower[axis];
      corners[(side + 1) / 2][axis] =
          static_cast<std::int64_t>(std::clamp(std::floor(edge / width), -3.0, count + 2));
    }
  }
  return corners;
}

}  // namespace

void flag_zones(const Swarm& swarm, const Mesh& mesh, int levels, double horizon,
                std::span<Flags> flags) {
  const Domain& domain = mesh.domain();
  ByKey<bool> wanted;
  for (const Body& body : swarm.bodies) {
    for (int level = 0; level <= levels; ++level) {
      const std::array<Long3, 2> zone = zone_of(body, domain, levels, level, horizon);
      const auto along = [&](int axis) {
        return static_cast<int>(zone[1][axis] - zone[0][axis] + 1);
      };
      for_each_cell({{}, {along(0), along(1), along(2)}}, Team{}, [&](const Int3& at) {
        PatchKey key{level};
        for (int axis = 0; axis < 3; ++axis) {
          const std::int64_t count = domain.patches_along(axis, level),
                             index = zone[0][axis] + at[axis];
          key.index[axis] = swarm.periods()[axis] > 0 ? (index + 3 * count) % count : index;
        }
        wanted[key] = true;
      });
    }
  }
  for (int patch = 0; patch < mesh.own_count() && !wanted.empty(); ++patch) {
    if (!wanted.contains(mesh.key(patch))) continue;
    (mesh.level(patch) < levels ? flags[patch].finer : flags[patch].as_fine) |= 1U << kSelf;
  }
}

}  // namespace dispatch::sinks
