#include "src/simulation/places.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "patches/platform/ranks.hpp"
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

std::optional<Finding> first_finding(const Mesh& mesh, const std::function<int(int)>& number) {
  std::vector<Finding> own;
  for (int patch = 0; patch < mesh.own_count() && own.empty(); ++patch) {
    if (number(patch) >= 0) own.push_back({mesh.key(patch), ranks::self(), patch, number(patch)});
  }
  const std::vector<Finding> all = ranks::concatenate<Finding>(own);
  if (all.empty()) return std::nullopt;
  return std::ranges::min(all, precedes, &Finding::key);
}

Finding fastest_leaf(const Engine& engine) {
  const double fastest = engine.fastest_rate();
  const auto number = [&](int patch) { return engine.rates[patch] < fastest ? -1 : 0; };
  return first_finding(engine.fields.mesh(), number).value();
}

void throw_for_leaf(const Finding& leaf, const std::function<Error(int)>& error) {
  ranks::together([&] {
    if (leaf.owner == ranks::self()) throw error(leaf.patch);
  });
  throw std::logic_error("no rank owns the patch that failed");
}

std::optional<std::string> find_cell(Engine& engine, const Formula& condition) {
  FormulaLoader load(engine.fields.device());
  locate_cell(engine.job_for_all(), load(condition), condition.uses(Operation::state));
  const std::vector<double> cells = engine.written_rates();
  const auto found = first_finding(engine.fields.mesh(),
                                   [&](int patch) { return static_cast<int>(cells[patch]) - 1; });
  if (!found) return std::nullopt;
  const PatchTable& table = engine.fields.table();
  return describe_cell(table.domain, found->key, table.layout.cells().cell(found->number));
}

}  // namespace dispatch
