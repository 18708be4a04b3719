#include "patches/remesh.hpp"

#include "patches/mesh/partition.hpp"

namespace dispatch {

int successors(const Tree& tree, int leaf, int target_level) {
  if (target_level > tree.level(leaf)) return 1 << tree.domain().dimensions;
  return target_level == tree.level(leaf) || child_number(tree.leaves()[leaf]) == 0 ? 1 : 0;
}

void lay_out(Fields& fields, std::shared_ptr<const Tree> tree) {
  std::vector<int> owners = partition(tree->size(), ranks::count());
  Mesh mesh(std::move(tree), std::move(owners), ranks::self());
  fields.free_all_slots();
  fields.reserve(mesh, mesh.own_count());
  std::vector<Location> locations(mesh.own_count());
  for (Location& location : locations) location = fields.take_slot();
  fields.replace_mesh(std::move(mesh), locations);
}

bool migrate(Fields& fields, Exchange& exchange, std::vector<int> owners,
             std::vector<double>& rates) {
  const Mesh& old = fields.mesh();
  if (std::ranges::equal(owners, old.owners())) return false;
  Mesh next(old.shared_tree(), std::move(owners), ranks::self());
  const auto arrives = [&](int leaf) { return old.owners()[leaf] != ranks::self(); };
  fields.reserve(next, static_cast<int>(std::ranges::count_if(next.own_leaves(), arrives)));

  std::vector<Manifest::Entry> leaving;
  for (int patch = 0; patch < old.own_count(); ++patch) {
    const int owner = next.owners()[old.leaf(patch)];
    if (owner != ranks::self()) leaving.push_back({owner, fields.records()[patch], kSelf});
  }
  std::vector<Manifest::Entry> arriving;
  std::vector<Location> locations;
  for (const int leaf : next.own_leaves()) {
    locations.push_back(arrives(leaf) ? fields.take_slot() : fields.location(old.patch_of(leaf)));
    if (!arrives(leaf)) continue;
    const PatchRecord record{fields.address(locations.back()), {}};
    locations.back().state = record.start_state(fields.tick());
    arriving.push_back({old.owners()[leaf], record, kSelf});
  }
  const Layout& layout = fields.storage().layout;
  LoadedRoute route(fields.device());
  ranks::together([&] {
    exchange.load({{std::move(leaving), layout, 0}, {std::move(arriving), layout, 0}}, route);
  });
  exchange.run(route);
  fields.stream().synchronise();

  const std::vector<double> rate_of_leaf = old.for_all_leaves(rates);
  rates.clear();
  for (const int leaf : next.own_leaves()) rates.push_back(rate_of_leaf[leaf]);
  fields.replace_mesh(std::move(next), locations);
  return true;
}

std::vector<int> owners_for_merging(const Mesh& mesh, std::span<const std::int8_t> target_levels) {
  const Tree& tree = mesh.tree();
  std::vector<int> owners(mesh.owners().begin(), mesh.owners().end());
  for (int leaf = 0; leaf < tree.size() && ranks::count() > 1; ++leaf) {
    if (successors(tree, leaf, target_levels[leaf]) == 0) owners[leaf] = owners[leaf - 1];
  }
  return owners;
}

void Adapter::adapt(Fields& fields, std::span<const std::int8_t> target_levels,
                    const Refine& refine) {
  const Mesh& old = fields.mesh();
  const Tree& tree = old.tree();
  const std::size_t family = 1U << tree.domain().dimensions;
  std::vector<int> owners;
  owners.reserve(tree.size());
  int new_slots = 0;
  for (int leaf = 0; leaf < tree.size(); ++leaf) {
    const int count = successors(tree, leaf, target_levels[leaf]);
    for (int n = 0; n < count; ++n) owners.push_back(old.owners()[leaf]);
    const bool changes = target_levels[leaf] != tree.level(leaf);
    if (changes && old.owners()[leaf] == ranks::self()) new_slots += count;
  }
  Mesh next(std::make_shared<Tree>(tree.adapted(target_levels)), std::move(owners), ranks::self());
  fields.reserve(next, new_slots);

  std::vector<Location> locations;
  locations.reserve(next.own_count());
  std::vector<std::byte*> child_slots(family * old.own_count());
  std::vector<Merger> mergers;
  for (int patch = 0; patch < old.own_count(); ++patch) {
    const int leaf = old.leaf(patch);
    if (target_levels[leaf] == tree.level(leaf)) {
      locations.push_back(fields.location(patch));
      continue;
    }
    for (int n = 0; n < successors(tree, leaf, target_levels[leaf]); ++n) {
      locations.push_back(fields.take_slot());
      child_slots[family * patch + n] = fields.address(locations.back());
    }
    if (target_levels[leaf] < tree.level(leaf)) {
      mergers.push_back({patch, fields.address(locations.back())});
    }
  }
  ranks::together([&] {
    child_slots_.upload(child_slots, fields.stream());
    mergers_.upload(mergers, fields.stream());
  });
  refine(child_slots_.data());
  restrict_to_parents(fields.stream(), fields.table(), {mergers_.data(), mergers.size()});
  fields.replace_mesh(std::move(next), locations);
}

}  // namespace dispatch
