// Keeps what crosses a patch's surface in its registers. They follow the recurrence of the stages'
// changes, so that refluxing can correct each stage.
#pragma once

#include "physics/diffusion/law.hpp"
#include "physics/diffusion/tile.hpp"
#include "physics/numerics/constrained_transport.hpp"

namespace dispatch::diffusion {

template <class Real, int Dimensions>
class SurfaceKeeper {
 public:
  HOST_DEVICE explicit SurfaceKeeper(const PatchStage<Real>& patch)
      : patch_(patch), faces_(patch.table.has_registers ? patch.record.register_faces : 0) {}

  double entered = 0;  ///< As in the tally, over the volume of a cell.

  /// For the tile's present plane.
  template <class Tile>
  HOST_DEVICE void keep(const Tile& tile) {
    if (faces_ == 0) return;
    const Layout& layout = patch_.table.layout;
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      NO_UNROLL
      for (int side = 0; side < 2; ++side) {
        if ((faces_ >> (2 * axis + side) & 1) == 0) continue;
        const Block<Real> registers =
            patch_.table.template fluxes<Real>(patch_.record.slot, axis, side);
        const Box face = layout.register_box(axis, side);
        tile.for_each_place(intersection(face, tile.owned(1U << axis)),
                            [&](const Int3& at) { keep_fluxes(tile, registers, axis, side, at); });
        if (!layout.staggered) continue;
        keep_emfs(tile, registers, face, axis, (axis + 1) % 3);
        keep_emfs(tile, registers, face, axis, (axis + 2) % 3);
      }
    }
  }

 private:
  HOST_DEVICE Real accumulate(Real& place, Real flux) const {
    const Stage& stage = patch_.stage;
    const Real earlier = stage.is_first ? 0 : static_cast<Real>(stage.memory) * place;
    return place = earlier + static_cast<Real>(stage.dt) * flux;
  }

  /// As the flux of the field's component `carried`.
  template <class Tile>
  HOST_DEVICE void keep_emfs(const Tile& tile, const Block<Real>& registers, const Box& face,
                             int axis, int carried) const {
    const int across = carried < Dimensions ? carried : kCellCentred;
    tile.for_each_place(
        intersection(face.faces(across), tile.owned(1U << axis | 1U << carried)),
        [&](const Int3& at) {
          const Real emf = patch_.has(kResistivity) ? *tile.emf(3 - axis - carried, at) : 0;
          accumulate(registers.at(patch_.table.layout.face_variable(carried), at, across),
                     induction_sign(axis, carried) * emf);
        });
  }

  template <class Tile>
  HOST_DEVICE void keep_fluxes(const Tile& tile, const Block<Real>& registers, int axis, int side,
                               const Int3& at) {
    using namespace stored_gas;
    const PatchTable& table = patch_.table;
    const Layout& layout = table.layout;
    const Workspace& work = patch_.work;
    const auto keep = [&](int variable, bool exists, int value) {
      if (!exists && !patch_.stage.is_first) return Real(0);
      return accumulate(registers.at(variable, at), exists ? *tile.flux(axis, value, at) : 0);
    };
    keep(kDensity, false, 0);
    for (int n = 0; n < 3; ++n) keep(kMomentum + n, patch_.has(kViscosity), work.momentum_flux + n);
    for (int n = 0; n < layout.scalars.components; ++n)
      keep(layout.scalars.first + n, patch_.has(kMixing), work.scalar_fluxes + n);
    if (layout.internal_energy.exists())
      keep(layout.internal_energy.first, patch_.heats(), work.heat_flux);
    if (!has_energy(layout)) return;
    const Real energy = keep(kEnergy, patch_.heats(), work.energy_flux);
    if ((table.domain.open_faces(patch_.record.key) >> (2 * axis + side) & 1) == 0) return;
    entered += (1 - 2 * side) * table.inverse_dx(patch_.record, axis) * energy;
  }

  const PatchStage<Real>& patch_;
  unsigned faces_;
};

}  // namespace dispatch::diffusion
