#include "patches/exchange/route.hpp"

namespace dispatch {
namespace {

int direction_of_face(int face) { return direction_of(moved({}, face / 2, 2 * (face % 2) - 1)); }

}  // namespace

void Manifest::add(int rank, int patch, int part, int values) {
  if (messages_.empty() || messages_.back().rank != rank) messages_.push_back({rank, values_});
  segments_.push_back({patch, part, values_});
  messages_.back().values += values;
  values_ += values;
}

unsigned second_wave_borders(int dimensions) {
  return 1U << direction_of_face(2 * dimensions - 2) | 1U << direction_of_face(2 * dimensions - 1);
}

Route halo_route(const Mesh& mesh, const Storage& storage, Payload payload,
                 const ContactFilter& takes_part) {
  const Layout& layout = storage.layout;
  Route route{{},
              {},
              storage.multirate ? 2 * kHalo : kHalo,
              payload == Payload::end_state || payload == Payload::outcome};
  if (mesh.own_contacts().empty()) return route;
  std::array<int, Segment::kFirstRegister + 1> sizes{};
  for (int part = 0; part < std::ssize(sizes); ++part) {
    sizes[part] = segment_values(layout, part, route.thickness);
  }
  const unsigned second = second_wave_borders(layout.dimensions);
  const unsigned wanted = route.end_state                   ? ~0U
                          : payload == Payload::second_wave ? second
                                                            : ~second;
  const auto list = [&](std::span<const Contact> contacts, Manifest& manifest) {
    for (const Contact& contact : contacts) {
      if ((contact.borders & wanted) == 0 || !takes_part(contact)) continue;
      for (unsigned rest = contact.borders & wanted; rest != 0; rest &= rest - 1) {
        manifest.add(contact.rank, contact.patch, lowest_bit(rest), sizes[lowest_bit(rest)]);
      }
      for (int face = 0; payload == Payload::outcome && face < 2 * layout.dimensions; ++face) {
        if (!layout.staggered && (contact.directions >> direction_of_face(face) & 1) == 0) continue;
        manifest.add(contact.rank, contact.patch, Segment::kFirstRegister + face, sizes.back());
      }
    }
  };
  list(mesh.own_contacts(), route.sends);
  list(mesh.ghost_contacts(), route.receives);
  return route;
}

}  // namespace dispatch
