// What one copy of the solver's GPU kernel is compiled for.
#pragma once

#include "patches/layout.hpp"

namespace dispatch {

/// The bits of a plan's options.
namespace march {
enum Option : unsigned {
  kDefaultChoices = 1,  ///< Of limiter and Riemann solver.
  /// For the packages' own kernels, as the coupled fields say at run time: leaves the mass fluxes
  /// in scratch; and also reads the accelerations there, and leaves the gas on faces.
  kKeepsMassFluxes = 2,
  kUsesAnyScratch = 4,
  kGeneral = kKeepsMassFluxes | kUsesAnyScratch,
  /// Does the work of gravity, with accelerations from its formulas or from scratch.
  kFormulaFeed = 8,
  kStoredFeed = 16,
  kAnyFeed = kFormulaFeed | kStoredFeed,
  kDualEnergy = 64,
  kNoGravityAlongX = 128,  ///< The next two bits are for y and z.
  /// For 3D: keeps more in shared memory, and loads the rim late.
  kSparesRegisters = 1024,
};
}  // namespace march

/// The work of packages that a kernel does, as numbers of values.
struct FusedCounts {
  int accelerations = 0, scalars = 0, energies = 0;

  HOST_DEVICE constexpr FusedCounts(unsigned options, int fused_scalars)
      : accelerations((options & march::kAnyFeed) != 0 ? 3 : 0),
        scalars(fused_scalars),
        energies((options & march::kDualEnergy) != 0 ? 1 : 0) {}

  /// What a cell shows besides its primitive state: the acceleration, then the mass fractions.
  HOST_DEVICE constexpr int extras() const { return accelerations + scalars; }
  /// Along one axis, as ColumnScalars has them.
  HOST_DEVICE constexpr int lines() const { return scalars > 0 ? 2 * scalars + 1 : 0; }
  /// Through one face: of the scalars, then of internal energy and of volume.
  HOST_DEVICE constexpr int fluxes() const { return scalars + 2 * energies; }
  HOST_DEVICE constexpr int in_planes(int sides, int shown_planes) const {
    return shown_planes * extras() + sides * (lines() + fluxes());
  }
};

/// A block has up to `Threads` for columns, a multiprocessor holds `Blocks` of those, and a plane
/// in shared memory has `Entries`.
template <class SchemeType, int Threads, int Blocks, int Entries, unsigned Options, int Scalars = 0>
struct MarchPlan {
  using Scheme = SchemeType;
  using Shape = typename Scheme::Shape;
  using Flux = typename Scheme::Flux;
  static constexpr int kThreads = Threads, kBlocks = Blocks, kEntries = Entries;
  static constexpr unsigned kOptions = Options;
  static constexpr int kScalars = Scalars;
  static constexpr int kAccelerations = FusedCounts(Options, Scalars).accelerations;
  static constexpr int kExtras = FusedCounts(Options, Scalars).extras();
  static constexpr int kLines = FusedCounts(Options, Scalars).lines();
  static constexpr int kCarriedFluxes = FusedCounts(Options, Scalars).fluxes();
  static constexpr bool kHasGravity = kAccelerations > 0;
  static constexpr bool kHasDualEnergy = (Options & march::kDualEnergy) != 0;
  static constexpr bool kSparesRegisters = (Options & march::kSparesRegisters) != 0;
  static constexpr bool kUsesAnyScratch = (Options & march::kUsesAnyScratch) != 0;

  HOST_DEVICE static constexpr bool pulls_along(int axis) {
    return kHasGravity && (Options & march::kNoGravityAlongX << axis) == 0;
  }
};

}  // namespace dispatch
