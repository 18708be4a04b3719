#include "scheduler/tick_plans.hpp"

#include <bit>

#include "scheduler/step_choice.hpp"

namespace dispatch {
namespace {

constexpr std::int8_t kOwnsItsFaces = kLongestTimeBin + 1;

/// A second wave of fewer bytes arrives sooner than one more group is launched.
constexpr std::size_t kLeastBytesOfWave = std::size_t{1} << 20;
/// On a CPU, one patch in this many is enough to hide the messages. The other interior ones stay in
/// the order of the curve with the border, so that neighbours find each other in the cache.
constexpr std::size_t kPatchesForEachHiding = 16;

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

}  // namespace

/// What the plans of all ticks need to know of the patches.
struct TickPlans::Roles {
  std::vector<std::int8_t> face_owner_bins, groups;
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

void TickPlans::reserve(const Mesh& next, const TickRoutes& largest) {
  const int own = next.own_count();
  const int corrected = fields_.storage().multirate ? own : 0;
  for (TickPlan& plan : plans_) {
    for (int group = 0; group < TickPlan::kGroups; ++group) {
      if (group == TickPlan::kInterior || next.count() > own)
        scheduler_.reserve(plan.due[group], own);
    }
    scheduler_.reserve(plan.collecting, corrected);
    scheduler_.reserve(plan.refluxing, corrected);
    plan.first_wave.reserve(largest.first_wave);
    plan.second_wave.reserve(largest.second_wave);
    plan.outcomes.reserve(largest.outcomes);
  }
}

int TickPlans::longest_due_bin(unsigned tick) const {
  return std::min(std::countr_zero(tick), fields_.longest_bin());
}

void TickPlans::refresh() {
  if (version_ == fields_.version()) return;
  const Roles roles{face_owner_bins(fields_), groups_of(fields_.mesh()),
                    least_bin_at_walls(fields_)};
  const TickRouter router(fields_);
  std::vector<TickRoutes> all_routes(fields_.longest_bin() + 1);
#pragma omp parallel for if (fields_.mesh().own_contacts().size() > kPatchesWorthThreads)
  for (int time_bin = 0; time_bin <= fields_.longest_bin(); ++time_bin) {
    all_routes[time_bin] = router.routes(time_bin);
  }
  for (int time_bin = 0; time_bin <= fields_.longest_bin(); ++time_bin) {
    TickRoutes& routes = all_routes[time_bin];
    TickPlan& plan = plans_.at(time_bin);
    plan.first_wave.load(std::move(routes.first_wave));
    plan.second_wave.load(std::move(routes.second_wave));
    plan.outcomes.load(std::move(routes.outcomes));
    plan_groups(time_bin, roles);
    if (fields_.storage().multirate) plan_corrections(time_bin, roles);
  }
  version_ = fields_.version();
}

void TickPlans::plan_groups(int longest_bin, const Roles& roles) {
  const Mesh& mesh = fields_.mesh();
  const auto records = fields_.records();
  TickPlan& plan = plans_[longest_bin];
  for (PatchList& list : plan.due) list.at_walls = longest_bin >= roles.least_bin_at_walls;
  const auto is_due = [&](int patch) { return records[patch].time_bin <= longest_bin; };
  if (mesh.count() == mesh.own_count()) {
    for (PatchList& list : plan.due) {
      scheduler_.gather(list, &list == plan.due.data() ? mesh.own_count() : 0, is_due);
    }
    return;
  }
  const auto bytes = [&](const LoadedRoute& loaded) {
    return fields_.storage().layout.bytes(loaded.route().receives.values());
  };
  std::vector<std::int8_t> groups = roles.groups;
  std::vector<int> interior;
  const bool on_gpu = fields_.stream().is_gpu();
  const bool has_two_waves = on_gpu && bytes(plan.second_wave) >= kLeastBytesOfWave;
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    if (groups[patch] == TickPlan::kInterior && is_due(patch)) interior.push_back(patch);
    if (groups[patch] == TickPlan::kInterior || !has_two_waves)
      groups[patch] = TickPlan::kSecondBorder;
  }
  // The interior is shared out in proportion to the messages that it must hide.
  const std::size_t before = bytes(plan.first_wave) + bytes(plan.second_wave);
  const auto hiding = on_gpu ? interior.size()
                             : std::min(interior.size(), mesh.own_count() / kPatchesForEachHiding);
  const std::size_t last = hiding * bytes(plan.outcomes) / (1 + before + bytes(plan.outcomes));
  for (const int patch : std::span(interior).first(hiding - last))
    groups[patch] = TickPlan::kInterior;
  for (const int patch : std::span(interior).last(last)) groups[patch] = TickPlan::kLastInterior;
  for (int group = 0; group < TickPlan::kGroups; ++group) {
    scheduler_.gather(plan.due[group], mesh.own_count(),
                      [&](int patch) { return groups[patch] == group && is_due(patch); });
  }
}

void TickPlans::plan_corrections(int longest_bin, const Roles& roles) {
  const auto records = fields_.records();
  const int count = fields_.mesh().own_count();
  scheduler_.gather(plans_[longest_bin].collecting, count,
                    [&](int patch) { return roles.face_owner_bins[patch] <= longest_bin; });
  scheduler_.gather(plans_[longest_bin].refluxing, count, [&](int patch) {
    return records[patch].time_bin <= longest_bin && roles.face_owner_bins[patch] != kOwnsItsFaces;
  });
}

}  // namespace dispatch
