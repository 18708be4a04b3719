#include "physics/sources/event_source.hpp"

#include "patches/platform/poll.hpp"
#include "patches/platform/ranks.hpp"
#include "physics/kernels/launch.hpp"

namespace dispatch {
namespace {

/// The spheres that touch each patch of a bunch.
struct Spheres {
  const EventSchedule::Contact* contacts;
  const int* first_contacts;  ///< Of each patch, and then their number.
  double radius;

  /// Calls `body(cell)` for the cells of a patch that one of them holds.
  template <class Body>
  HOST_DEVICE void for_each_held(const PatchTable& table, const EventSchedule::Contact& contact,
                                 const Team& team, const Body& body) const {
    const PatchRecord& record = table.records[contact.patch];
    Box box = table.layout.cells();
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double reach = radius * table.inverse_dx(record, axis), size = box.size[axis];
      box.first[axis] = static_cast<int>(min(size, max(0.0, contact.centre[axis] - reach)));
      const auto end = static_cast<int>(min(size, max(0.0, contact.centre[axis] + reach + 1)));
      box.size[axis] = end - box.first[axis];
    }
    for_each_cell(box, team, [&](const Int3& at) {
      const double squared = sum_over_axes<3>([&](int axis) {
        const double along = product(at[axis] + 0.5 - contact.centre[axis], table.dx(record, axis));
        return product(along, along);
      });
      if (squared < product(radius, radius)) body(at);
    });
  }
};

/// Adds up the volume of each event as a whole number, which no order of adding can change.
struct MeasureSpheres {
  PatchTable table;
  Bunch bunch;
  Spheres spheres;
  double root_cell;  ///< The volume of one, in the unit of the sums.
  std::int64_t* volumes;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int level = table.records[bunch.patches[item]].key.level;
    const double cell =
        root_cell / static_cast<double>(std::int64_t{1} << table.layout.dimensions * level);
    for (int n = spheres.first_contacts[item]; n < spheres.first_contacts[item + 1]; ++n) {
      int count = 0;
      spheres.for_each_held(table, spheres.contacts[n], team, [&](const Int3& /*at*/) { ++count; });
      const double volume = cell * team.sum(count);
      if (team.lane == 0)
        count_up(&volumes[spheres.contacts[n].event], static_cast<std::int64_t>(volume));
    }
  }
};

template <class Real>
struct FillSpheres {
  PatchTable table;
  Bunch bunch;
  Spheres spheres;
  const Delivery* deliveries;
  GasLaw law;
  GivenTerms given;
  std::array<double, kMaxScalars> fractions;
  SourceTally* tally;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const Block<Real> state = table.start<Real>(table.records[patch]);
    const auto inverse_dx = inverse_dx_of<Real>(table, table.records[patch]);
    CellChanges<Real> changes;
    for (int n = spheres.first_contacts[item]; n < spheres.first_contacts[item + 1]; ++n) {
      const Delivery delivery = deliveries[spheres.contacts[n].event];
      GivenTerms brought = given;
      brought.energy = given.energy || delivery.energy > 0;
      spheres.for_each_held(table, spheres.contacts[n], team, [&](const Int3& at) {
        GasCell<Real> cell(table.layout, state, at);
        const Real rate_before = cell.cfl_rate(law, inverse_dx);
        const bool is_limited = deliver(cell, delivery, brought);
        changes.add(store_mixed(cell, given, delivery.mass / cell.density,
                                [&](int number) { return fractions[number]; }),
                    is_limited, rate_before, cell.cfl_rate(law, inverse_dx));
      });
      team.synchronise();  // The next sphere may hold the same cells.
    }
    changes.tally(table, patch, 0, true, team, *tally);
  }
};

/// A power of two, such that no sphere's cells and their periodic images overflow a sum.
double volume_of_root_cell(const Domain& domain, double radius) {
  double cells = 1;
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    cells *= std::min(2 * radius / domain.cell_size(axis, 0) + 2,
                      3.0 * static_cast<double>(domain.cells[axis]));
  }
  return std::ldexp(1.0, 61 - std::ilogb(cells));
}

}  // namespace

EventSource::EventSource(const Source& source, const PackageSetup& setup, SourceTally* tally)
    : schedule(source, setup.domain, setup.levels),
      source_(source),
      law_(GasLaw::of(setup.solver)),
      tally_(tally),
      patches_(setup.device),
      first_contacts_(setup.device),
      contacts_(setup.device),
      volumes_(setup.device),
      deliveries_(setup.device) {}

void EventSource::apply(const WholeMesh& mesh, double time) {
  const std::span<const TimedEvent> events = schedule.due(time);
  if (events.empty()) return;
  const Stream& stream = mesh.job.stream;
  const Domain& domain = mesh.job.table.domain;
  const auto contacts = schedule.contacts(mesh.fields.mesh(), time, schedule.radius());
  std::vector<int> patches, firsts;
  for (int n = 0; n < std::ssize(contacts); ++n) {
    if (!patches.empty() && patches.back() == contacts[n].patch) continue;
    patches.push_back(contacts[n].patch);
    firsts.push_back(n);
  }
  firsts.push_back(static_cast<int>(contacts.size()));
  std::vector<std::int64_t> volumes(events.size());
  ranks::together([&] {
    patches_.upload(patches, stream);
    first_contacts_.upload(firsts, stream);
    contacts_.upload(contacts, stream);
    volumes_.upload(volumes, stream);
    deliveries_.reserve(events.size(), stream);
  });

  const Job job{stream, mesh.job.table, {patches_.data(), static_cast<int>(patches.size())}};
  const Spheres spheres{contacts_.data(), first_contacts_.data(), schedule.radius()};
  const double root_cell = volume_of_root_cell(domain, schedule.radius());
  launch<MeasureSpheres>(job, spheres, root_cell, volumes_.data());
  volumes_.download(volumes, stream);
  ranks::reduce<std::int64_t>(volumes, ranks::Reduction::sum);

  const auto total = [&](int term) { return source_.terms[term].formula({}); };
  const auto momentum =
      State<double, 3>::from([&](int n) { return total(source_term::kMomentum + n); });
  std::vector<Delivery> deliveries;
  for (std::size_t n = 0; n < events.size(); ++n) {
    const double density = root_cell / static_cast<double>(volumes[n]) / domain.cell_volume(0);
    deliveries.push_back(
        {density * events[n].mass, density * momentum, density * events[n].energy});
  }
  deliveries_.upload(deliveries, stream);
  std::array<double, kMaxScalars> fractions{};
  for (int n = 0; n < job.table.layout.scalars.components; ++n)
    fractions[n] = total(source_term::kScalars + n);
  launch_in_precision<FillSpheres>(job, spheres, deliveries_.data(), law_, source_.given, fractions,
                                   tally_);
  schedule.pass(time);
}

}  // namespace dispatch
