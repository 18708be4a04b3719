#include "scheduler/tick_routes.hpp"

#include "scheduler/step_choice.hpp"

namespace dispatch {
namespace {

template <class StartParts, class OutcomeParts>
TickRoutes routes_of(const Mesh& mesh, const Layout& layout, const StartParts& start_parts,
                     const OutcomeParts& outcome_parts) {
  const auto wave = [&](unsigned borders) {
    return halo_route(mesh, layout, Moment::start, [&](const Contact& contact) {
      Parts parts = start_parts(contact);
      parts.borders &= borders;
      return parts;
    });
  };
  const unsigned second = second_wave_borders(layout.dimensions);
  return {wave(~second), wave(second), halo_route(mesh, layout, Moment::end, outcome_parts)};
}

}  // namespace

TickRoutes largest_routes(const Mesh& mesh, const Storage& storage) {
  const bool multirate = storage.multirate;
  return routes_of(
      mesh, storage.layout,
      [&](const Contact& contact) {
        return Parts{contact.borders, multirate};
      },
      [&](const Contact& contact) {
        return Parts{contact.borders, multirate, multirate ? contact.directions : 0};
      });
}

TickRouter::TickRouter(const Fields& fields)
    : fields_(fields),
      across_own_(look_across(fields.mesh().own_contacts())),
      across_ghosts_(look_across(fields.mesh().ghost_contacts())),
      touches_coarser_(fields.mesh().own_count()) {
  const Mesh& mesh = fields.mesh();
  if (mesh.own_contacts().empty()) return;
#pragma omp parallel for if (mesh.own_count() > kPatchesWorthThreads)
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    if (!mesh.on_border(patch)) continue;
    mesh.for_neighbours(patch, [&](int other) {
      if (mesh.level(other) < mesh.level(patch)) touches_coarser_[patch] = 1;
    });
  }
  mesh.share(touches_coarser_);
}

TickRoutes TickRouter::routes(int longest_bin) const {
  const auto records = fields_.records();
  const auto start_parts = [&](const Contact& contact) {
    const int bin = std::max<int>(records[contact.patch].time_bin, across(contact).least_bin);
    return Parts{bin <= longest_bin ? contact.borders : 0, touches_coarser_[contact.patch] != 0};
  };
  const auto outcome_parts = [&](const Contact& contact) {
    const int bin = records[contact.patch].time_bin;
    if (bin > longest_bin) return Parts{};
    return Parts{across(contact).least_bin < bin ? contact.borders : 0,
                 touches_coarser_[contact.patch] != 0, across(contact).outranked};
  };
  return routes_of(fields_.mesh(), fields_.storage().layout, start_parts, outcome_parts);
}

std::vector<TickRouter::Across> TickRouter::look_across(std::span<const Contact> contacts) const {
  const Mesh& mesh = fields_.mesh();
  const auto records = fields_.records();
  std::vector<Across> found(contacts.size(), {kLongestTimeBin});
#pragma omp parallel for if (contacts.size() > kPatchesWorthThreads)
  for (std::size_t n = 0; n < contacts.size(); ++n) {
    const int patch = contacts[n].patch;
    mesh.for_directions(patch, kAllOctants, [&](int other, int direction) {
      const int ghost = std::max(patch, other);
      if (!mesh.is_ghost(ghost) || mesh.leaf(ghost).owner != contacts[n].rank) return;
      found[n].least_bin = std::min<int>(found[n].least_bin, records[other].time_bin);
      if (records[patch].outranks(records[other])) found[n].outranked |= 1U << direction;
    });
  }
  return found;
}

const TickRouter::Across& TickRouter::across(const Contact& contact) const {
  const Mesh& mesh = fields_.mesh();
  return mesh.is_ghost(contact.patch) ? across_ghosts_[contact.patch - mesh.own_count()]
                                      : across_own_[&contact - mesh.own_contacts().data()];
}

}  // namespace dispatch
