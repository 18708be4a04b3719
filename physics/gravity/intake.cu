#include "physics/gravity/intake.hpp"
#include "physics/kernels/launch.hpp"

namespace dispatch {
namespace {

template <class Real>
struct MeasureIntake {
  PatchTable table;
  Bunch bunch;
  LoadedFormulas gravity;
  Attraction attraction;
  std::array<LoadedFormula, 6> closed;
  ExactSum* sums;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> state = table.start<Real>(record);
    for (int face = 0; face < 2 * table.layout.dimensions; ++face) {
      const int axis = face / 2;
      const int inward = 1 - 2 * (face % 2);
      if (!table.domain.is_wall(record.key, axis, -inward)) continue;
      const auto point = [&](const Int3& at) {
        return point_in(table.domain, record.key, centre_of(at), table.tick->time);
      };
      State<double, 2> intake{};
      for_each_cell(table.layout.cells().peel(face), team, [&](const Int3& at) {
        if (closed[face](point(moved(at, axis, -inward))) != 0) return;
        const double pull =
            inward * attraction.with<Real>(gravity(point(at)), table, record, at, table.tick->time)
                         .pick(axis);
        const double flux = inward * state.at(1 + axis, at);
        if (pull > 0 && flux >= 0) intake = intake + State<double, 2>{flux, pull * state.at(0, at)};
      });
      const double area = table.cell_volume(record) * table.inverse_dx(record, axis);
      add_over_team(team, intake, area, sums + 2 * face);
    }
  }
};

}  // namespace

Intake::Intake(const PackageSetup& setup, const LoadedFormulas& gravity)
    : gravity_(gravity),
      attraction_{setup.requests.point_masses},
      load_(setup.device),
      sums_(setup.device, 2 * closed_.size()) {
  for (int side = 0; side < 6; ++side) {
    const std::optional<Inflow>& inflow = setup.surroundings.inflows[side / 2][side % 2];
    const bool open = setup.domain.boundary[side / 2][side % 2] == Boundary::outflow;
    closed_[side] = load_(open && inflow ? inflow->where : constant_formula(open ? 0 : 1));
    any_open_ = any_open_ || open;
  }
}

std::vector<double> Intake::measure(const Job& job) {
  launch_in_precision<MeasureIntake>(job, gravity_, attraction_, closed_, sums_.data());
  return sums_.collect(job.stream);
}

}  // namespace dispatch
