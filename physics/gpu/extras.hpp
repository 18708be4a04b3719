#pragma once

#include "physics/gpu/thread_state.hpp"

namespace dispatch {

/// What fused packages need of a cell besides its gas: the acceleration, then the mass fractions of
/// the scalars. It is fetched and shown along with the gas.
template <class Plan>
class ExtraValues {
  using Real = typename Plan::Shape::Real;
  static constexpr bool kReadsGravity =
      Plan::kHasGravity && (Plan::kOptions & march::kFormulaFeed) == 0;

 public:
  using Values = State<Real, Plan::kExtras>;

  /// For all threads, whether or not they fetch a cell of plane k.
  HOST_DEVICE void begin_plane(int k) {
    k_ = k;
    forget(acceleration_);
    forget(scalars_);
  }
  HOST_DEVICE void fetch(const PatchTable& table, const BlockHeader<Plan>& header,
                         const MarchInputs& inputs, const Block<Real>& view, const Int3& cell) {
    if constexpr (kReadsGravity) acceleration_ = header.feed(inputs, within_scratch(table, cell));
    if constexpr (Plan::kScalars > 0) {
      scalars_ = scalars_.from([&](int n) { return view.at(Plan::Shape::kVariables + n, cell); });
    }
  }

  HOST_DEVICE Values take(const PatchTable& table, const BlockHeader<Plan>& header,
                          const MarchInputs& inputs, Real density, Tile::Place column) const {
    Values values{};
    if constexpr (Plan::kHasGravity) {
      const State<Real, 3> g =
          kReadsGravity ? acceleration_
                        : header.feed(inputs, within_scratch(table, {column.i, column.j, k_}));
      UNROLL
      for (int axis = 0; axis < 3; ++axis) values[axis] = Plan::pulls_along(axis) ? g[axis] : 0;
    }
    if constexpr (Plan::kScalars > 0) {
      UNROLL
      for (int n = 0; n < Plan::kScalars; ++n) {
        values[Plan::kAccelerations + n] = quotient(scalars_[n], density);
      }
    }
    return values;
  }

 private:
  /// No scheme uses the acceleration any further out.
  HOST_DEVICE static Int3 within_scratch(const PatchTable& table, const Int3& cell) {
    if constexpr (Plan::Scheme::kReach < kHalo) return cell;
    const auto along = [&](int axis) {
      return std::max(-kHalo, std::min(cell[axis], table.layout.patch + kHalo - 1));
    };
    return {along(0), along(1), along(2)};
  }

  int k_;
  State<Real, 3> acceleration_;
  State<Real, Plan::kScalars> scalars_;
};

}  // namespace dispatch
