#include "io/snapshot/particles.hpp"

#include <algorithm>
#include <cmath>

#include "patches/grids/directory.hpp"

namespace dispatch {
namespace {

/// The row of the leaf that holds a position in the file's units, if any does.
std::optional<int> row_at(const Double3& position, const Domain& domain, const ByKey<int>& leaves) {
  for (PatchKey key; key.level <= kMaxLevels; ++key.level) {
    for (int axis = 0; axis < 3; ++axis) {
      const double share =
          (position[axis] - domain.lower[axis]) / (domain.upper[axis] - domain.lower[axis]);
      if (!(share >= 0 && share <= 1)) return std::nullopt;
      const std::int64_t count = domain.patches_along(axis, key.level);
      key.index[axis] =
          std::min(count - 1, static_cast<std::int64_t>(share * static_cast<double>(count)));
    }
    if (const auto found = leaves.find(key); found != leaves.end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace

void write_particles(hid_t file, const SnapshotContents& contents, const SnapshotRows& rows,
                     std::span<const Particle> particles) {
  using Name = std::array<char, 24>;
  constexpr std::array kNames{Name{"blk"},          Name{"tag"},   Name{"mass"},  Name{"posx"},
                              Name{"posy"},         Name{"posz"},  Name{"velx"},  Name{"vely"},
                              Name{"velz"},         Name{"spinx"}, Name{"spiny"}, Name{"spinz"},
                              Name{"creation_time"}};
  if (particles.empty()) return;
  ByKey<int> leaves;
  for (int row = 0; row < rows.leaves(); ++row) leaves[rows.keys[row]] = row;

  const Units units = contents.units.value_or(Units{});
  const auto scaled = [](const Double3& vector, double factor) {
    return Double3{factor * vector[0], factor * vector[1], factor * vector[2]};
  };
  std::vector<std::array<double, kNames.size()>> table;
  std::vector<int> in_row(rows.size());
  for (const Particle& one : particles) {
    const Double3 at = scaled(one.position, units.length),
                  velocity = scaled(one.velocity, units.length / units.time);
    const Double3 spin = scaled(one.spin, units.mass * units.length * units.length / units.time);
    const std::optional<int> row = row_at(at, contents.domain, leaves);
    if (!row) continue;
    ++in_row[*row];
    table.push_back({*row + 1.0, static_cast<double>(one.id), units.mass * one.mass, at[0], at[1],
                     at[2], velocity[0], velocity[1], velocity[2], spin[0], spin[1], spin[2],
                     units.time * one.birth_time});
  }
  if (table.empty()) return;
  std::ranges::sort(table);
  hdf5::write_dataset(file, "particle names", hdf5::text_type(sizeof(Name)), {kNames.size(), 1},
                      kNames.data());
  hdf5::write_dataset(file, "tracer particles", H5T_NATIVE_DOUBLE, {table.size(), kNames.size()},
                      table.data());
  hdf5::write_dataset(file, "localnp", {in_row.size()}, in_row);
}

}  // namespace dispatch
