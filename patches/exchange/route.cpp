#include "patches/exchange/route.hpp"

namespace dispatch {

void Manifest::add(int rank, Segment segment, int values) {
  if (messages_.empty() || messages_.back().rank != rank) messages_.push_back({rank, values_});
  segment.offset = values_;
  segments_.push_back(segment);
  messages_.back().values += values;
  values_ += values;
}

void Manifest::add_whole_patch(int rank, int patch, const Layout& layout) {
  add(rank, {patch, kSelf}, segment_values(layout, kSelf, kHalo));
}

unsigned second_wave_borders(int dimensions) {
  return 1U << direction_of_face(2 * dimensions - 2) | 1U << direction_of_face(2 * dimensions - 1);
}

Route halo_route(const Mesh& mesh, const Layout& layout, Moment moment,
                 const std::function<Parts(const Contact&)>& parts_of) {
  Route route{{}, {}, moment == Moment::end};
  if (mesh.own_contacts().empty()) return route;
  std::array<std::array<int, 2>, Segment::kFirstRegister + 1> sizes{};
  for (int part = 0; part < std::ssize(sizes); ++part) {
    sizes[part] = {segment_values(layout, part, layout.halo),
                   segment_values(layout, part, 2 * layout.halo)};
  }
  const auto list = [&](std::span<const Contact> contacts, Manifest& manifest) {
    for (const Contact& contact : contacts) {
      const Parts parts = parts_of(contact);
      const auto add = [&](int part) {
        const Segment segment{
            contact.patch, static_cast<std::int16_t>(part),
            static_cast<std::int16_t>(parts.thick ? 2 * layout.halo : layout.halo)};
        manifest.add(contact.rank, segment,
                     sizes[std::min(part, Segment::kFirstRegister)][parts.thick]);
      };
      for (unsigned rest = parts.borders; rest != 0; rest &= rest - 1) add(lowest_bit(rest));
      for (int face = 0; parts.fluxes != 0 && face < 2 * layout.dimensions; ++face) {
        // The field on an edge may be in the register of any face.
        if (layout.staggered || (parts.fluxes >> direction_of_face(face) & 1) != 0) {
          add(Segment::kFirstRegister + face);
        }
      }
    }
  };
  list(mesh.own_contacts(), route.sends);
  list(mesh.ghost_contacts(), route.receives);
  return route;
}

}  // namespace dispatch
