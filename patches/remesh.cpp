#include "patches/remesh.hpp"

#include "patches/platform/ranks.hpp"

namespace dispatch {

void lay_out(Fields& fields, Mesh mesh) {
  fields.free_all_slots();
  fields.reserve(mesh, mesh.own_count());
  std::vector<Location> locations(mesh.own_count());
  for (Location& location : locations) location = fields.take_slot();
  fields.replace_mesh(std::move(mesh), locations);
}

Remesher::Remesher(Fields& fields, Exchange& exchange)
    : fields_(fields),
      channel_(exchange.open_channel()),
      route_(fields),
      child_slots_(fields.device()),
      mergers_(fields.device()),
      arriving_(fields.device()) {}

void Remesher::adapt(std::span<const std::int8_t> target_levels, const Refine& refine,
                     const Merged& merged) {
  const Mesh& old = fields_.mesh();
  const Stream& stream = fields_.stream();
  const std::size_t family = 1U << old.domain().dimensions;
  const std::vector<int> owners = owners_for_merging(old, target_levels);
  Mesh next = adapted(old, target_levels, owners);
  Route route = route_to_first_children(owners);
  int kept = 0;
  for (int patch = 0; patch < old.own_count(); ++patch)
    kept += target_levels[patch] == old.level(patch);
  std::vector<std::byte*> child_slots(family * old.own_count());
  fields_.reserve(next, next.own_count() - kept, [&] {
    child_slots_.reserve(child_slots.size(), stream);
    mergers_.reserve(old.count(), stream);
    reserve(route);
  });

  std::vector<Location> locations;
  locations.reserve(next.own_count());
  std::vector<Merger> mergers;
  for (int patch = 0; patch < old.own_count(); ++patch) {
    if (target_levels[patch] == old.level(patch)) {
      locations.push_back(fields_.location(patch));
      continue;
    }
    const int count = successors(old, patch, target_levels[patch]);
    for (int n = 0; n < count; ++n) {
      locations.push_back(fields_.take_slot());
      child_slots[family * patch + n] = fields_.address(locations.back());
    }
    for (int child = 0; count == 1 && child < static_cast<int>(family); ++child) {
      mergers.push_back({old.sibling(patch, child), fields_.address(locations.back())});
    }
  }
  child_slots_.upload(child_slots, stream);
  mergers_.upload(mergers, stream);
  route_.load(std::move(route));
  refine(child_slots_.data());
  channel_.run(route_);
  restrict_to_parents(stream, fields_.table(), {mergers_.data(), mergers.size()});
  merged({mergers_.data(), mergers.size()});
  fields_.replace_mesh(std::move(next), locations);
}

Route Remesher::route_to_first_children(std::span<const int> next_owners) const {
  const Layout& layout = fields_.storage().layout;
  Route route;
  for (const auto& [rank, patch, directions, borders] : fields_.mesh().own_contacts()) {
    if (rank != ranks::self() && next_owners[patch] == rank)
      route.sends.add_whole_patch(rank, patch, layout);
  }
  for (const auto& [rank, patch, directions, borders] : fields_.mesh().ghost_contacts()) {
    if (next_owners[patch] != rank && next_owners[patch] == ranks::self()) {
      route.receives.add_whole_patch(rank, patch, layout);
    }
  }
  return route;
}

Move Remesher::migrate(const Partition& partition) {
  std::pair<Mesh, Move> next = redistributed(fields_.mesh(), partition);
  const Move& move = next.second;
  const Layout& layout = fields_.storage().layout;
  Route route;
  for (const auto& [rank, patches] : move.departures) {
    for (const int patch : patches) route.sends.add_whole_patch(rank, patch, layout);
  }
  for (const auto& [rank, patches] : move.arrivals) {
    for (const int patch : patches) route.receives.add_whole_patch(rank, patch, layout);
  }
  std::vector<PatchRecord> records(move.origins.size());
  fields_.reserve(next.first, static_cast<int>(route.receives.segments().size()), [&] {
    arriving_.reserve(records.size(), fields_.stream());
    reserve(route);
  });

  std::vector<Location> locations;
  for (PatchRecord& record : records) {
    const int origin = move.origins[locations.size()];
    locations.push_back(origin == Move::kArrives ? fields_.take_slot() : fields_.location(origin));
    if (origin != Move::kArrives) continue;
    record.slot = fields_.address(locations.back());
    locations.back().state = record.start_state(fields_.tick());
  }
  arriving_.upload(records, fields_.stream());
  route_.load(std::move(route), arriving_.data());
  channel_.run(route_);
  fields_.replace_mesh(std::move(next.first), locations);
  return std::move(next.second);
}

void Remesher::reserve(const Route& route) {
  route_.reserve(route);
  channel_.reserve(route);
}

}  // namespace dispatch
