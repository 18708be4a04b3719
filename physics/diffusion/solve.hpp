// Fills the workspace with the EMFs and the fluxes at the lower sides of a cell. Those between two
// planes are taken above it.
#pragma once

#include "physics/diffusion/law.hpp"
#include "physics/diffusion/tile.hpp"

namespace dispatch::diffusion {

template <class V, class Tile, class Real>
HOST_DEVICE void solve_edges(const PatchStage<Real>& patch, const Tile& tile, const Int3& at) {
  const auto emfs = State<V, 3>::from([&](int along) {
    const auto cell = tile.template cursor<V>(at).moved(2, along < 2 ? 1 : 0);
    const V resistivity = patch.template coefficient<V>(
        kResistivity, [&](int value) { return mean_on_edge(cell, along, value); });
    return resistivity * current_on_edge(cell, along, patch.work.face_field, patch.inverse_dx);
  });
  UNROLL
  for (int along = 0; along < 3; ++along) {
    store_to(tile.emf(along, along < 2 ? Tile::next(at, 2) : at), emfs[along]);
  }
}

template <class V>
struct Fluxes {
  State<V, 3> momentum;
  V energy, heat;
  V mixing;       ///< A scalar's flux over the gradient of its fraction.
  V diffusivity;  ///< The largest that either cell feels.
};

/// E x B along the normal.
template <class V, int Dimensions, class Tile>
HOST_DEVICE V poynting_flux(const Tile& tile, const Face<V, Dimensions>& face, const Int3& at) {
  const auto term = [&](int along, int across) {
    const V emfs =
        load_as<V>(tile.emf(along, at)) + load_as<V>(tile.emf(along, Tile::next(at, across)));
    return product(V(0.5) * emfs, face.mean(tile.work.field + across));
  };
  const int a = (face.normal + 1) % 3, b = (face.normal + 2) % 3;
  return term(a, b) - term(b, a);
}

template <class V, int Dimensions, class Tile, class Real>
HOST_DEVICE Fluxes<V> solve_face(const PatchStage<Real>& patch, const Tile& tile,
                                 const Face<V, Dimensions>& face, const Int3& at) {
  const Workspace& work = patch.work;
  const Law& law = patch.law;
  const V density = face.density();
  const auto on_face = [&](int process) {
    return patch.template coefficient<V>(process, [&](int value) { return face.mean(value); });
  };
  Fluxes<V> fluxes{{V(0), V(0), V(0)}, V(0), V(0), V(0), V(0)};
  if (patch.has(kConduction)) {
    const V conductivity =
        law.processes.varies(kConduction) ? density * on_face(kConduction) : on_face(kConduction);
    fluxes.energy = fluxes.heat =
        heat_flux(face, work, law.processes, conductivity, static_cast<Real>(law.saturation));
    fluxes.diffusivity = V(Real(law.gas.gamma - 1)) * conductivity;
  }
  if (patch.has(kViscosity)) {
    const V dynamic = density * on_face(kViscosity);
    fluxes.momentum = viscous_stress(face, work.velocity, -dynamic);
    fluxes.energy = fluxes.energy + sum_over_axes<3>([&](int n) {
                      return face.mean(work.velocity + n) * fluxes.momentum[n];
                    });
    fluxes.diffusivity = max(fluxes.diffusivity, V(Real(4.0 / 3)) * dynamic);
  }
  if (patch.has(kMixing)) {
    fluxes.mixing = density * on_face(kMixing);
    fluxes.diffusivity = max(fluxes.diffusivity, fluxes.mixing);
  }
  fluxes.diffusivity = fluxes.diffusivity * reciprocal(face.least(Workspace::kDensity));
  if (patch.has(kResistivity)) fluxes.diffusivity = max(fluxes.diffusivity, on_face(kResistivity));
  if (patch.has(kResistivity) && patch.heats())
    fluxes.energy = fluxes.energy + poynting_flux(tile, face, at);
  return fluxes;
}

/// All are found before any is stored, so that they share what they read. Returns the largest
/// diffusivity.
template <class V, int Dimensions, class Tile, class Real>
HOST_DEVICE Real solve_faces(const PatchStage<Real>& patch, const Tile& tile, const Int3& cell) {
  const Workspace& work = patch.work;
  const Cursor<V, Dimensions> cursor = tile.template cursor<V>(cell);
  std::array<Fluxes<V>, Dimensions> fluxes;
  UNROLL
  for (int axis = 0; axis < Dimensions; ++axis) {
    const int up = axis == 2 ? 1 : 0;
    fluxes[axis] = solve_face(patch, tile, Face(cursor.moved(2, up), axis, patch.inverse_dx),
                              moved(cell, 2, up));
  }
  UNROLL
  for (int axis = 0; axis < Dimensions; ++axis) {
    const int up = axis == 2 ? 1 : 0;
    Real* const first = tile.flux(axis, 0, moved(cell, 2, up));
    const auto put = [&](int value, const V& flux) {
      store_to(first + value * work.entries, flux);
    };
    UNROLL
    for (int n = 0; n < 3; ++n) {
      if (patch.has(kViscosity)) put(work.momentum_flux + n, fluxes[axis].momentum[n]);
    }
    if (patch.heats()) put(work.energy_flux, fluxes[axis].energy);
    if (patch.carries_heat()) put(work.heat_flux, fluxes[axis].heat);
    for (int n = 0; n < patch.scalars(); ++n) {
      const Face face(cursor.moved(2, up), axis, patch.inverse_dx);
      put(work.scalar_fluxes + n, -fluxes[axis].mixing * face.slope(work.fractions + n, axis));
    }
  }
  V largest = fluxes[0].diffusivity;
  UNROLL
  for (int axis = 1; axis < Dimensions; ++axis) largest = max(largest, fluxes[axis].diffusivity);
  return largest_lane(largest);
}

}  // namespace dispatch::diffusion
