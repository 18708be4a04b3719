// One evaluation of all diffusion, which takes a patch from its start to its end state.
#pragma once

#include "physics/diffusion/load.hpp"
#include "physics/diffusion/solve.hpp"
#include "physics/diffusion/surface.hpp"
#include "physics/diffusion/update.hpp"
#include "physics/integrands.hpp"

namespace dispatch::diffusion {

/// V is a number on the GPU, and a SIMD pack on the CPU.
template <class V, int Dimensions>
class March {
  using Real = RealOf<V>;

 public:
  HOST_DEVICE March(const PatchStage<Real>& patch, const Neighbourhood<Real, Dimensions>& around,
                    const Team& team)
      : patch_(patch), team_(team), loader_(patch, around), updater_(patch), surface_(patch) {}

  /// A plane is loaded two ahead of the one that is updated, and its faces are solved in between.
  HOST_DEVICE void run(Tile<V, Dimensions> tile) {
    const int planes = tile.planes();
    NO_UNROLL
    for (; tile.plane < planes; ++tile.plane) {
      if (tile.is_loaded()) solve(tile);
      // A GPU asks for all that it will read from memory at once, before the barrier.
      const auto cells = tile.fetch(tile.owned(0), [&]<class W>(W, const Int3& at) {
        return updater_.template fetch_cell<W>(at);
      });
      const auto fetch_field = [&](int axis) {
        return tile.fetch(patch_.has(kResistivity) ? tile.owned(1U << axis) : Box{{}, {}},
                          [&, axis]<class W>(W, const Int3& at) {
                            return updater_.template fetch_field<W>(axis, at);
                          });
      };
      const std::array fields{fetch_field(0), fetch_field(1), fetch_field(2)};
      const auto next = tile.fetch(tile.next_to_load(), [&]<class W>(W, const Int3& at) {
        return loader_.template fetch<W>(at);
      });
      team_.synchronise();

      cells.use([&]<class W>(W, const Int3& at, const auto& earlier) {
        updater_.template update_cell<W>(tile, at, earlier);
      });
      UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        fields[axis].use([&]<class W>(W, const Int3& at, const auto& earlier) {
          updater_.template update_field<W>(tile, axis, at, earlier);
        });
      }
      surface_.keep(tile);
      next.use(
          [&]<class W>(W, const Int3& at, const auto& stored) { loader_.put(tile, at, stored); });
      loader_.put_coefficients(tile, tile.next_to_load(), team_);
      team_.synchronise();
    }
  }

  /// All threads call it.
  HOST_DEVICE void add_to(StageTally& tally) const {
    const auto raise = [&](double& largest, Real value) {
      raise_to(&largest, value > largest ? value : 0, team_);
    };
    // A bound on the inverse of the longest stable explicit step, by Gershgorin's theorem.
    const Real rate = 2 * diffusivity_ * sum_over_axes<Dimensions>([&](int axis) {
                        return square(patch_.inverse_dx[axis]);
                      });
    const bool is_first = patch_.stage.is_first;
    raise(tally.rate, loader_.bad_process > 0 ? std::numeric_limits<Real>::infinity() : rate);
    if (is_first) raise(tally.first_rate, rate);
    if (is_first) raise(tally.bad_process, static_cast<Real>(loader_.bad_process));
    raise(tally.is_near_floor, updater_.is_near_floor ? 1 : 0);
    if (patch_.table.domain.open_faces(patch_.record.key) == 0) return;
    add_over_team<1>(team_, {surface_.entered}, patch_.table.cell_volume(patch_.record),
                     &tally.entered);
  }

 private:
  HOST_DEVICE void solve(const Tile<V, Dimensions>& tile) {
    if (patch_.has(kResistivity)) {
      tile.for_places(tile.solved(),
                      [&]<class W>(W, const Int3& at) { solve_edges<W>(patch_, tile, at); });
      team_.synchronise();
    }
    tile.for_places(tile.solved(), [&]<class W>(W, const Int3& at) {
      diffusivity_ = max(diffusivity_, solve_faces<W, Dimensions>(patch_, tile, at));
    });
  }

  const PatchStage<Real>& patch_;
  const Team& team_;
  Loader<Real, Dimensions> loader_;
  Updater<Real, Dimensions> updater_;
  SurfaceKeeper<Real, Dimensions> surface_;
  Real diffusivity_ = 0;  ///< The largest so far.
};

}  // namespace dispatch::diffusion
