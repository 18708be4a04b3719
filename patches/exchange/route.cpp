#include "patches/exchange/route.hpp"

#include <map>

namespace dispatch {
namespace {

/// Whether the border in direction `inner` lies within the border in another direction, `outer`.
bool lies_within(int inner, int outer) {
  for (int axis = 0; axis < 3; ++axis) {
    const int side = sides_of(outer)[axis];
    if (side != 0 && side != sides_of(inner)[axis]) return false;
  }
  return inner != outer;
}

/// The parts of a patch that a rank needs if it touches it in these directions.
std::vector<int> parts_for(unsigned directions, const Layout& layout, Payload payload) {
  std::vector<int> parts;
  for (unsigned rest = directions; rest != 0; rest &= rest - 1) {
    bool covered = false;
    for (unsigned others = directions; others != 0 && !covered; others &= others - 1) {
      covered = lies_within(lowest_bit(rest), lowest_bit(others));
    }
    if (!covered) parts.push_back(lowest_bit(rest));
  }
  for (int face = 0; payload == Payload::outcome && face < 2 * layout.dimensions; ++face) {
    const int direction = direction_of(moved({}, face / 2, 2 * (face % 2) - 1));
    if (layout.staggered || (directions >> direction & 1) != 0) {
      parts.push_back(Segment::kFirstRegister + face);
    }
  }
  return parts;
}

}  // namespace

Manifest::Manifest(std::vector<Entry> entries, const Layout& layout, int thickness) {
  std::ranges::stable_sort(entries, {}, &Entry::rank);
  for (const Entry& entry : entries) {
    if (messages_.empty() || messages_.back().rank != entry.rank) {
      messages_.push_back({entry.rank, values_});
    }
    segments_.push_back({entry.record, entry.part, values_});
    const int size = segment_values(layout, entry.part, thickness);
    messages_.back().values += size;
    values_ += size;
  }
}

Route halo_route(const Mesh& mesh, std::span<const PatchRecord> records, const Layout& layout,
                 bool multirate, Payload payload, int longest_bin) {
  std::vector<Manifest::Entry> sends;
  std::vector<Manifest::Entry> receives;
  for (int patch = 0; patch < mesh.count() && mesh.count() > mesh.own_count(); ++patch) {
    const PatchRecord& record = records[patch];
    if (record.time_bin > longest_bin) continue;
    const bool receiving = mesh.is_ghost(patch);
    std::map<int, unsigned> directions_by_rank;
    for (int octant = 0; octant < octant_count(layout.dimensions); ++octant) {
      const int other = mesh.around(patch)[octant];
      if (other < 0 || mesh.is_ghost(other) == receiving) continue;
      const bool equal = !record.outranks(records[other]) && !records[other].outranks(record);
      if (payload == Payload::outcome && equal) continue;
      directions_by_rank[mesh.owner(receiving ? patch : other)] |=
          1U << direction_of_octant(layout.dimensions, octant);
    }
    for (const auto& [rank, directions] : directions_by_rank) {
      for (const int part : parts_for(directions, layout, payload)) {
        (receiving ? receives : sends).push_back({rank, record, part});
      }
    }
  }
  const int thickness = multirate ? 2 * kHalo : kHalo;
  return {{std::move(sends), layout, thickness},
          {std::move(receives), layout, thickness},
          thickness,
          payload != Payload::start_state};
}

}  // namespace dispatch
