#include "src/simulation/places.hpp"

#include <fmt/format.h>

#include "physics/kernels/formula_loader.hpp"
#include "physics/kernels/locate.hpp"

namespace dispatch {

std::string describe_cell(const Domain& domain, const PatchKey& key, const Int3& cell) {
  std::vector<std::int64_t> indices;
  std::vector<std::string> coordinates;
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    indices.push_back(key.index[axis] * domain.patch + cell[axis]);
    coordinates.push_back(
        fmt::format("{} = {:.6g}", "xyz"[axis], domain.coordinate(key, axis, cell[axis] + 0.5)));
  }
  return fmt::format("cell ({}) of level {}, at {}", fmt::join(indices, ", "), key.level,
                     fmt::join(coordinates, ", "));
}

std::string describe_patch(const Domain& domain, const PatchKey& key) {
  std::vector<std::string> coordinates(domain.dimensions);
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    coordinates[axis] =
        fmt::format("{} = {:.6g}", "xyz"[axis], domain.coordinate(key, axis, 0.5 * domain.patch));
  }
  return fmt::format("the patch of level {} around {}", key.level, fmt::join(coordinates, ", "));
}

int fastest_leaf(const Engine& engine) {
  const Mesh& mesh = engine.fields.mesh();
  const auto found = std::ranges::find(engine.rates, engine.fastest_rate());
  const int leaf = found == engine.rates.end()
                       ? mesh.tree().size()
                       : mesh.leaf(static_cast<int>(found - engine.rates.begin()));
  return ranks::reduced(leaf, ranks::Reduction::min);
}

void throw_for_leaf(const Engine& engine, int leaf, const std::function<Error(int)>& error) {
  const Mesh& mesh = engine.fields.mesh();
  ranks::together([&] {
    if (mesh.owners()[leaf] == ranks::self()) throw error(mesh.patch_of(leaf));
  });
  throw std::logic_error("no rank owns the patch that failed");
}

std::optional<Finding> first_finding(const Engine& engine, const std::function<int(int)>& number) {
  const Mesh& mesh = engine.fields.mesh();
  constexpr std::int64_t kNone = std::numeric_limits<std::int64_t>::max();
  std::int64_t first = kNone;
  for (int patch = 0; patch < mesh.own_count() && first == kNone; ++patch) {
    if (number(patch) >= 0) first = std::int64_t{mesh.leaf(patch)} << 32 | number(patch);
  }
  first = ranks::reduced(first, ranks::Reduction::min);
  if (first == kNone) return std::nullopt;
  return Finding{static_cast<int>(first >> 32), static_cast<int>(first & 0xffffffff)};
}

std::optional<std::string> find_cell(Engine& engine, const Formula& condition) {
  FormulaLoader load(engine.fields.device());
  locate_cell(engine.job_for_all(), load(condition), condition.uses(Operation::state));
  const std::vector<double> cells = engine.written_rates();
  const auto found =
      first_finding(engine, [&](int patch) { return static_cast<int>(cells[patch]) - 1; });
  if (!found) return std::nullopt;
  const PatchTable& table = engine.fields.table();
  return describe_cell(table.domain, engine.fields.mesh().tree().leaves()[found->leaf],
                       table.layout.cells().cell(found->number));
}

}  // namespace dispatch
