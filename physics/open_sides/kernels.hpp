// What happens at the sides that gas can cross. The solver keeps their fluxes in its registers.
#pragma once

#include "physics/gas/gas_law.hpp"
#include "physics/gravity/attraction.hpp"
#include "physics/integrands.hpp"
#include "physics/kernels/formula_points.hpp"

namespace dispatch {

/// A bit for each face of a patch that lies on a side of that kind.
HOST_DEVICE unsigned faces_on(Boundary kind, const Domain& domain, const PatchKey& key) {
  unsigned faces = 0;
  UNROLL
  for (int face = 0; face < 6; ++face) {
    if (domain.boundary[face / 2][face % 2] == kind) faces |= 1U << face;
  }
  return faces & domain.open_faces(key);
}

/// Tallies what has come in during the substep that has just ended.
template <class Real>
struct TallyCrossings {
  PatchTable table;
  Bunch bunch;
  int mass, energy;  ///< As in the settings.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const unsigned faces = table.domain.open_faces(record.key);
    if (faces == 0) return;
    State<double, 2> entered{};
    for (unsigned rest = faces; rest != 0; rest &= rest - 1) {
      const int face = lowest_bit(rest);
      const Block<Real> fluxes = table.fluxes<Real>(record.slot, face);
      const double inward = (1 - 2 * (face % 2)) * table.inverse_dx(record, face / 2);
      for_each_cell(table.layout.register_box(face), team, [&](const Int3& at) {
        if (mass >= 0) entered[0] += inward * fluxes.at(mass, at);
        if (energy >= 0) entered[1] += inward * fluxes.at(energy, at);
      });
    }
    const double factor = table.elapsed(record) * table.cell_volume(record);
    const Unconserved<double> added{.boundary_mass = factor * team.sum(entered[0]),
                                    .boundary_energy = factor * team.sum(entered[1])};
    if (team.lane == 0) table.record_addition(record, Moment::start, added);
  }
};

/// Changes the copies of the last cell that lie beyond `diode` and `hydrostatic` sides.
template <class Real>
struct ShapeHalos {
  PatchTable table;
  Bunch bunch;
  GasLaw law;
  LoadedFormulas gravity;
  Attraction attraction;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Layout& layout = table.layout;
    const PatchRecord& record = table.records[bunch.patches[item]];
    const unsigned diodes = faces_on(Boundary::diode, table.domain, record.key);
    const unsigned hydrostatic = faces_on(Boundary::hydrostatic, table.domain, record.key);
    if ((diodes | hydrostatic) == 0) return;
    const ImagePoints points(table, record, table.tick->time);
    const int reach = direction_reach(layout.dimensions);
    NO_UNROLL
    for (int direction = kSelf - reach; direction <= kSelf + reach; ++direction) {
      const Int3 sides = sides_of(direction);
      unsigned beyond = 0;
      UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (sides[axis] != 0) beyond |= 1U << (2 * axis + (sides[axis] > 0 ? 1 : 0));
      }
      if ((beyond & (diodes | hydrostatic)) == 0) continue;
      const Block<Real> halo = table.halo_slab<Real>(bunch.first_scratch + item, direction);
      for_each_point(layout.halo_box(direction), team, gravity, points, WithoutState{},
                     [&](const Int3& at, const auto& g) {
                       turn_outwards(halo, at, beyond & diodes);
                       if ((beyond & hydrostatic) == 0) return;
                       stratify(halo, at, beyond & hydrostatic, record,
                                pull(bunch.patches[item], points.original(at), g));
                     });
    }
  }

 private:
  /// All of gravity in a cell in or near a patch, given the values of its formulas.
  template <class Values>
  HOST_DEVICE State<double, 3> pull(int patch, const Int3& cell, const Values& formulas) const {
    if (!attraction.acts(table)) return {formulas[0], formulas[1], formulas[2]};
    const LeafCell place = LeafCell::of(table, patch, cell);
    return in_double(
        attraction.with<Real>(formulas, table, *place.record, place.cell, table.tick->time));
  }

  /// Gas that moves inwards meets its mirror image, as at a wall.
  HOST_DEVICE void turn_outwards(const Block<Real>& halo, const Int3& at, unsigned faces) const {
    for (; faces != 0; faces &= faces - 1) {
      const int face = lowest_bit(faces);
      Real& momentum = halo.at(stored_gas::kMomentum + face / 2, at);
      momentum = face % 2 == 0 ? -abs(momentum) : abs(momentum);
    }
  }

  /// At the last cell's temperature and velocity, in the balance that the solver keeps exactly:
  /// the pressures of two cells differ by the mean of their weights.
  HOST_DEVICE void stratify(const Block<Real>& halo, const Int3& at, unsigned faces,
                            const PatchRecord& record, const State<double, 3>& g) const {
    constexpr double kSteepest = 0.5;  // The solver holds no steeper atmosphere.
    const Layout& layout = table.layout;
    const auto w = law.primitive<Real>(layout, halo, at);
    double factor = 1;
    for (; faces != 0; faces &= faces - 1) {
      const int face = lowest_bit(faces), axis = face / 2, index = State<int, 3>{at}.pick(axis);
      const double outward = (2 * (face % 2) - 1) * table.dx(record, axis);
      const double rise =
          clamp_size(0.5 * outward * g.pick(axis) * w[0] / w[stored_gas::kEnergy], kSteepest);
      const int depth = face % 2 == 0 ? -index : index + 1 - layout.patch;
      for (int n = 0; n < depth; ++n) factor *= (1 + rise) / (1 - rise);
    }
    const Real magnetic = Real(0.5) * stored_gas::Gas<Real>::field_squared(w);
    for (int n = 0; n < layout.variables; ++n) {
      if (layout.staggered && n >= layout.face_variable(0) && n < layout.solved()) continue;
      const Real kept = n == stored_gas::kEnergy && stored_gas::has_energy(layout) ? magnetic : 0;
      halo.at(n, at) = kept + static_cast<Real>(factor) * (halo.at(n, at) - kept);
    }
  }
};

/// Takes back the little gas that slopes and gravity still bring in through a diode.
template <class Real>
struct CloseDiodes {
  PatchTable table;
  Bunch bunch;
  GasLaw law;
  std::array<LoadedFormulas, 6> inflows;  ///< The `where` of any on each side.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const unsigned faces = faces_on(Boundary::diode, table.domain, record.key);
    if (faces == 0) return;
    Real rate = 0;
    for (unsigned rest = faces; rest != 0; rest &= rest - 1) {
      const int face = lowest_bit(rest), axis = face / 2, outward = 2 * (face % 2) - 1;
      const Box beyond =
          slab(table.layout.dimensions, table.layout.patch, direction_of_face(face), 1);
      for_each_point(beyond, team, inflows[face],
                     ImagePoints(table, record, table.tick->time, axis), WithoutState{},
                     [&](const Int3& at, const auto& where) {
                       if (where[0] == 0)
                         rate = max(rate, close(record, face, moved(at, axis, -outward)));
                     });
      team.synchronise();  // A cell in a corner has several such faces.
    }
    raise_to(&table.rates[patch], rate, team);
  }

 private:
  /// Returns the cell's rate if it has changed.
  HOST_DEVICE Real close(const PatchRecord& record, int face, const Int3& cell) const {
    using namespace stored_gas;
    const Layout& layout = table.layout;
    const Block<Real> fluxes = table.fluxes<Real>(record.slot, face);
    const Block<Real> start = table.start<Real>(record), end = table.end<Real>(record);
    const Int3 at = moved(cell, face / 2, face % 2);
    const auto inward = static_cast<Real>((1 - 2 * (face % 2)) * table.dt(record) *
                                          table.inverse_dx(record, face / 2));
    const Real mass_flux = fluxes.at(kDensity, at);
    if (!(inward * mass_flux > 0)) return 0;
    const auto take_back = [&](int variable, Real flux) {
      fluxes.at(variable, at) -= flux;
      end.at(variable, cell) -= inward * flux;
    };
    const auto w = law.primitive<Real>(layout, start, cell);
    take_back(kDensity, mass_flux);
    UNROLL
    for (int n = kMomentum; n < kMomentum + 3; ++n) take_back(n, mass_flux * w[n]);
    if (has_energy(layout)) {
      const Real enthalpy =
          static_cast<Real>(law.gamma / (law.gamma - 1)) * w[kEnergy] / w[kDensity];
      take_back(kEnergy, mass_flux * (enthalpy + Real(0.5) * Gas<Real>::dot(w, 1, w, 1)));
    }
    for (int n = layout.solved(); n < layout.variables; ++n) take_back(n, fluxes.at(n, at));
    return law.cfl_rate(law.primitive<Real>(layout, end, cell), inverse_dx_of<Real>(table, record));
  }
};

}  // namespace dispatch
