#include "physics/gpu/fusion.hpp"

#include <fmt/format.h>

namespace dispatch {
namespace {

/// Each takes seven values of shared memory and about ten registers. Further ones get a kernel of
/// their own.
int most_fused_scalars(Precision precision) { return precision == Precision::float32 ? 4 : 2; }

unsigned feed_for(const SolverRequests& requests) {
  if (requests.acceleration.empty()) return 0;
  const bool is_cheap =
      !requests.adds_to_acceleration && FormulaGraph(requests.acceleration).is_cheap();
  return is_cheap ? march::kFormulaFeed : march::kStoredFeed;
}

unsigned axes_without_gravity(const SolverRequests& requests) {
  unsigned options = 0;
  if (requests.adds_to_acceleration) return options;
  for (int axis = 0; axis < std::ssize(requests.acceleration); ++axis) {
    if (requests.acceleration[axis] == Formula{}) options |= march::kNoGravityAlongX << axis;
  }
  return options;
}

/// How a kernel shares a multiprocessor.
struct Sizing {
  TileLimits limits;
  int entry_bytes;
  bool spares_registers = false;
};

/// The figures were tuned on an H100, where spilling registers costs more than a second block
/// gains.
Sizing size_for(const Fused& fused, const Layout& layout, const KernelFacts& plain, int entry_bytes,
                int room) {
  constexpr int kLoadInRegisters = 2, kLoadWhenSparing = 4;
  const auto entries_in = [](int bytes, int each) {
    return (bytes - kFusedHeaderBytes) / each / 4 * 4;
  };
  const auto& [threads, blocks, most, always_spares] = plain.limits;
  const int entries = std::min(most, entries_in(room, entry_bytes));
  const int packages = 2 * int{fused.gravity} + int{fused.dual_energy} + fused.scalars;
  const int load = always_spares ? kLoadWhenSparing + packages : packages;
  if (layout.dimensions < 3)
    return {{threads, packages > 0 ? (blocks + 1) / 2 : blocks, entries}, entry_bytes};
  const bool spares = always_spares || load > kLoadInRegisters;
  const int bytes = entry_bytes + (spares ? kKeptStates * plain.state_bytes : 0);
  const int whole_tile = (16 + 2 * layout.halo) * (16 + 2 * layout.halo);
  const int each_of_two = std::min(most, entries_in(room / 2, bytes));
  // With the wider halo, two blocks gain even if each has half a tile.
  const int least_tile = whole_tile - (layout.halo > kHalo ? 8 * (16 + 2 * layout.halo) : 0);
  if (blocks == 2 && load <= kLoadWhenSparing && each_of_two >= least_tile) {
    return {{threads, blocks, each_of_two}, bytes, spares};
  }
  const int when_sparing = std::min(most, entries_in(room, bytes));
  if (blocks == 1 && always_spares && when_sparing >= whole_tile)
    return {{threads, 1, when_sparing}, bytes, true};
  return {{blocks == 1 ? threads : 384, 1, entries}, entry_bytes};
}

}  // namespace

Fusion::Fusion(const SolverSetup& setup, const KernelFacts& plain)
    : module_(setup.compiler.module({plain.header, "physics/gpu/march_kernel.hpp"})),
      inputs_{setup.requests.fields, {}} {
  const Layout& layout = setup.layout;
  const unsigned feed = feed_for(setup.requests);
  const Fused all{
      .gravity = feed != 0,
      .accelerations = feed == march::kFormulaFeed,
      .scalars = std::min(layout.scalars.components, most_fused_scalars(layout.precision)),
      .dual_energy = layout.internal_energy.exists()};
  const bool has_packages = all.gravity || all.scalars > 0 || all.dual_energy;
  if (has_packages && plain.can_fuse) {
    fused_ = all;
    if (feed == march::kFormulaFeed)
      inputs_.acceleration = module_.load(setup.requests.acceleration);
    const unsigned options =
        feed | axes_without_gravity(setup.requests) |
        (all.scalars < layout.scalars.components ? march::kKeepsMassFluxes : 0U) |
        (all.dual_energy ? march::kDualEnergy : 0U);
    if (ask_for_kernel(setup, plain, options)) return;
    fused_ = {};
  }
  if (!plain.has_own_copy) ask_for_kernel(setup, plain, has_packages ? march::kGeneral : 0U);
}

bool Fusion::ask_for_kernel(const SolverSetup& setup, const KernelFacts& plain, unsigned options) {
  const Layout& layout = setup.layout;
  const int values = FusedCounts(options, fused_.scalars)
                         .in_planes(std::min(layout.dimensions, 2), plain.shown_planes);
  const int room = static_cast<int>(setup.device.shared_memory());
  const Sizing sizing = size_for(fused_, layout, plain,
                                 plain.entry_bytes + static_cast<int>(layout.bytes(values)), room);
  const TileLimits& limits = sizing.limits;
  const auto resident = [&](int threads) { return limits.threads * limits.blocks / threads; };
  tile_ = choose_tile(layout, limits, resident);
  // Each tile has its own tally of what fused packages add.
  const bool is_too_small = (options & ~march::kGeneral) + fused_.scalars != 0 &&
                            tile_.per_patch(layout.patch) > layout.most_tiles();
  if (is_too_small || tile_.plane_size() > limits.entries) return false;

  const int entries = (tile_.plane_size() + 3) / 4 * 4;
  shared_bytes_ = entries * sizing.entry_bytes;
  const int blocks =
      std::clamp(room / (shared_bytes_ + kFusedHeaderBytes), 1, resident(tile_.threads()));
  if (sizing.spares_registers) options |= march::kSparesRegisters;
  if (plain.has_default_choices) options |= march::kDefaultChoices;
  module_.define(fmt::format("DISPATCH_KNOWN_TILE {{{}, {}, {}, {}, {}, {}}}", tile_.dimensions,
                             tile_.nx, tile_.ny, tile_.corners, tile_.padding, tile_.halo));
  module_.add(typeid(Fusion),
              fmt::format("dispatch::advance_patches<dispatch::MarchPlan<{}, {}, {}, {}, {}, {}>>",
                          plain.scheme, tile_.threads(), blocks, entries, options, fused_.scalars),
              shared_bytes_);
  return true;
}

}  // namespace dispatch
