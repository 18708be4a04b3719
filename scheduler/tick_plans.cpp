#include "scheduler/tick_plans.hpp"

#include <bit>

#include "scheduler/step_choice.hpp"

namespace dispatch {
namespace {

constexpr std::int8_t kOwnsItsFaces = kLongestTimeBin + 1;

/// Each group of launches waits for the one before. These are worth a group of their own.
constexpr int kLeastPatchesOfGroup = 512;
constexpr std::size_t kLeastBytesOfWave = std::size_t{1} << 20;

/// For each own patch, the least time bin among the neighbours that outrank it.
std::vector<std::int8_t> face_owner_bins(const Fields& fields) {
  const Mesh& mesh = fields.mesh();
  const auto records = fields.records();
  std::vector<std::int8_t> time_bins(mesh.own_count(), kOwnsItsFaces);
#pragma omp parallel for if (mesh.own_count() > kPatchesWorthThreads)
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    if (records[patch].register_faces == 0) continue;
    std::int8_t least = kOwnsItsFaces;
    mesh.for_neighbours(patch, [&](int other) {
      if (!records[other].outranks(records[patch])) return;
      least = std::min(least, static_cast<std::int8_t>(records[other].time_bin));
    });
    time_bins[patch] = least;
  }
  return time_bins;
}

/// Of the own patches that touch a physical boundary.
int least_bin_at_walls(const Fields& fields) {
  int least = kLongestTimeBin + 1;
  if (!fields.table().domain.has_walls()) return least;
  for (const PatchRecord& record : fields.records().first(fields.mesh().own_count())) {
    if (record.time_bin < least && fields.table().touches_wall(record)) least = record.time_bin;
  }
  return least;
}

/// The group of each own patch, if all were used but the last.
std::vector<std::int8_t> groups_of(const Mesh& mesh) {
  std::vector<std::int8_t> groups(mesh.own_count(), TickPlan::kInterior);
  for (const Contact& own : mesh.own_contacts()) groups[own.patch] = TickPlan::kFirstBorder;
  const unsigned second = second_wave_borders(mesh.domain().dimensions);
  for (const Contact& ghost : mesh.ghost_contacts()) {
    if ((ghost.borders & second) == 0) continue;
    mesh.for_neighbours(ghost.patch, [&](int patch) { groups[patch] = TickPlan::kSecondBorder; });
  }
  return groups;
}

/// For each contact, whether its patch meets another level or substep there.
std::vector<std::int8_t> find_unequal(const Fields& fields, std::span<const Contact> contacts) {
  const Mesh& mesh = fields.mesh();
  const auto records = fields.records();
  std::vector<std::int8_t> unequal(contacts.size());
  if (!fields.storage().multirate) return unequal;
#pragma omp parallel for if (contacts.size() > kPatchesWorthThreads)
  for (std::size_t n = 0; n < contacts.size(); ++n) {
    const int patch = contacts[n].patch;
    mesh.for_neighbours(patch, [&](int other) {
      const bool is_across = mesh.is_ghost(patch) ||
                             (mesh.is_ghost(other) && mesh.leaf(other).owner == contacts[n].rank);
      if (is_across && are_unequal(records[patch], records[other])) unequal[n] = 1;
    });
  }
  return unequal;
}

}  // namespace

/// What the plans of all ticks need to know of the patches.
struct TickPlans::Roles {
  std::vector<std::int8_t> face_owner_bins, groups, own_unequal, ghost_unequal;
  int least_bin_at_walls;
};

TickPlan::TickPlan(Fields& fields)
    : due{PatchList(fields.device()), PatchList(fields.device()), PatchList(fields.device()),
          PatchList(fields.device())},
      collecting(fields.device()),
      refluxing(fields.device()),
      first_wave(fields),
      second_wave(fields),
      outcomes(fields) {}

TickPlans::TickPlans(Fields& fields, Scheduler& scheduler, int depth)
    : fields_(fields), scheduler_(scheduler) {
  for (int time_bin = 0; time_bin <= depth; ++time_bin) plans_.emplace_back(fields);
}

void TickPlans::reserve(const Mesh& next, const Route& first_wave, const Route& second_wave,
                        const Route& outcomes) {
  const int own = next.own_count();
  const int corrected = fields_.storage().multirate ? own : 0;
  for (TickPlan& plan : plans_) {
    for (int group = 0; group < TickPlan::kGroups; ++group) {
      if (group == TickPlan::kInterior || next.count() > own)
        scheduler_.reserve(plan.due[group], own);
    }
    scheduler_.reserve(plan.collecting, corrected);
    scheduler_.reserve(plan.refluxing, corrected);
    plan.first_wave.reserve(first_wave);
    plan.second_wave.reserve(second_wave);
    plan.outcomes.reserve(outcomes);
  }
}

int TickPlans::longest_due_bin(unsigned tick) const {
  return std::min(std::countr_zero(tick), fields_.longest_bin());
}

void TickPlans::refresh() {
  if (version_ == fields_.version()) return;
  const Mesh& mesh = fields_.mesh();
  const Roles roles{face_owner_bins(fields_), groups_of(mesh),
                    find_unequal(fields_, mesh.own_contacts()),
                    find_unequal(fields_, mesh.ghost_contacts()), least_bin_at_walls(fields_)};
  for (int time_bin = 0; time_bin <= fields_.longest_bin(); ++time_bin) {
    plan_routes(time_bin, roles);
    plan_lists(time_bin, roles);
  }
  version_ = fields_.version();
}

void TickPlans::plan_routes(int longest_bin, const Roles& roles) {
  const Mesh& mesh = fields_.mesh();
  const auto records = fields_.records();
  const auto due = [&](const Contact& contact) {
    return records[contact.patch].time_bin <= longest_bin;
  };
  const auto due_and_unequal = [&](const Contact& contact) {
    return due(contact) && (mesh.is_ghost(contact.patch)
                                ? roles.ghost_unequal[contact.patch - mesh.own_count()]
                                : roles.own_unequal[&contact - mesh.own_contacts().data()]) != 0;
  };
  TickPlan& plan = plans_.at(longest_bin);
  plan.first_wave.load(halo_route(mesh, fields_.storage(), Payload::first_wave, due));
  plan.second_wave.load(halo_route(mesh, fields_.storage(), Payload::second_wave, due));
  plan.outcomes.load(halo_route(mesh, fields_.storage(), Payload::outcome, due_and_unequal));
}

void TickPlans::plan_lists(int longest_bin, const Roles& roles) {
  const Mesh& mesh = fields_.mesh();
  const Storage& storage = fields_.storage();
  const auto records = fields_.records();
  TickPlan& plan = plans_[longest_bin];
  const auto due = [&](int patch) { return records[patch].time_bin <= longest_bin; };
  const auto gather = [&](PatchList& list, bool possible, const auto& wanted) {
    scheduler_.gather(list, possible ? mesh.own_count() : 0, wanted);
    list.at_walls = longest_bin >= roles.least_bin_at_walls;
  };
  const auto in_group = [&](int group) {
    return [&, group](int patch) { return due(patch) && roles.groups[patch] == group; };
  };
  const auto bytes = [&](const LoadedRoute& loaded) {
    return storage.layout.bytes(loaded.route().receives.values());
  };
  // The interior is shared out in proportion to the messages that it must hide.
  const std::size_t before = bytes(plan.first_wave) + bytes(plan.second_wave);
  const std::size_t after = bytes(plan.outcomes);
  const auto interior = in_group(TickPlan::kInterior);
  int end = mesh.own_count();
  if (after > 0) {
    int count = 0;
    for (int patch = 0; patch < end; ++patch) count += interior(patch);
    auto last = static_cast<int>(count * after / (before + after));
    for (last = last < kLeastPatchesOfGroup ? 0 : last; last > 0;) last -= interior(--end);
  }
  const bool has_border = mesh.count() > mesh.own_count();
  const bool two_waves = bytes(plan.second_wave) >= kLeastBytesOfWave;
  gather(plan.due[TickPlan::kInterior], true,
         [&](int patch) { return interior(patch) && patch < end; });
  gather(plan.due[TickPlan::kFirstBorder], two_waves, in_group(TickPlan::kFirstBorder));
  gather(plan.due[TickPlan::kSecondBorder], has_border, [&](int patch) {
    return due(patch) &&
           roles.groups[patch] >= (two_waves ? TickPlan::kSecondBorder : TickPlan::kFirstBorder);
  });
  gather(plan.due[TickPlan::kLastInterior], end < mesh.own_count(),
         [&](int patch) { return interior(patch) && patch >= end; });
  gather(plan.collecting, storage.multirate,
         [&](int patch) { return roles.face_owner_bins[patch] <= longest_bin; });
  gather(plan.refluxing, storage.multirate,
         [&](int patch) { return due(patch) && roles.face_owner_bins[patch] != kOwnsItsFaces; });
}

}  // namespace dispatch
