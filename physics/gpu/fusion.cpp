#include "physics/gpu/fusion.hpp"

#include <fmt/format.h>

namespace dispatch {
namespace {

/// Each takes seven values of shared memory and about ten registers. Further ones get a kernel of
/// their own.
int most_fused_scalars(Precision precision) { return precision == Precision::float32 ? 4 : 2; }

unsigned feed_for(const SolverRequests& requests) {
  if (requests.fields.potential.exists()) return march::kPotentialFeed;
  if (requests.acceleration.empty()) return 0;
  const bool is_cheap =
      !requests.adds_to_acceleration && FormulaGraph(requests.acceleration).is_cheap();
  return is_cheap ? march::kFormulaFeed : march::kStoredFeed;
}

unsigned axes_without_gravity(const SolverRequests& requests) {
  unsigned options = 0;
  if (requests.fields.potential.exists() || requests.adds_to_acceleration) return options;
  for (int axis = 0; axis < std::ssize(requests.acceleration); ++axis) {
    if (requests.acceleration[axis] == Formula{}) options |= march::kNoGravityAlongX << axis;
  }
  return options;
}

/// How a fused kernel shares a multiprocessor.
struct Sizing {
  TileLimits limits;
  int entry_bytes;
  bool spares_registers = false;
};

/// The figures were tuned on an H100, where spilling registers costs more than a second block
/// gains.
Sizing size_for(const Fused& fused, const Layout& layout, const KernelFacts& plain, int entry_bytes,
                int room) {
  constexpr int kLoadInRegisters = 2, kLoadWhenSparing = 4, kEntriesOfWholeTile = 400;
  const auto entries_in = [](int bytes, int each) {
    return (bytes - kFusedHeaderBytes) / each / 4 * 4;
  };
  const auto& [threads, blocks, most] = plain.limits;
  const int entries = std::min(most, entries_in(room, entry_bytes));
  if (layout.dimensions < 3) return {{threads, (blocks + 1) / 2, entries}, entry_bytes};

  const int load = 2 * int{fused.gravity} + int{fused.dual_energy} + fused.scalars;
  const bool spares = load > kLoadInRegisters;
  const int bytes =
      entry_bytes + (spares ? static_cast<int>(layout.bytes(kKeptStates * layout.solved())) : 0);
  const int each_of_two = std::min(most, entries_in(room / 2, bytes));
  if (blocks == 2 && load <= kLoadWhenSparing && each_of_two >= kEntriesOfWholeTile) {
    return {{threads, blocks, each_of_two}, bytes, spares};
  }
  return {{384, 1, entries}, entry_bytes};
}

unsigned options_for(const Fused& fused, const Layout& layout, const KernelFacts& plain) {
  return (plain.has_default_choices ? march::kDefaultChoices : 0U) |
         (fused.scalars < layout.scalars.components ? march::kKeepsMassFluxes : 0U) |
         (fused.dual_energy ? march::kDualEnergy : 0U);
}

}  // namespace

Fusion::Fusion(const SolverSetup& setup, const KernelFacts& plain)
    : module_(setup.compiler.module({plain.header, "physics/gpu/march_kernel.hpp"})),
      inputs_{setup.requests.fields, {}} {
  const Layout& layout = setup.layout;
  const unsigned feed = feed_for(setup.requests);
  fused_ = {.gravity = feed != 0,
            .accelerations = feed == march::kFormulaFeed || feed == march::kPotentialFeed,
            .scalars = std::min(layout.scalars.components, most_fused_scalars(layout.precision)),
            .dual_energy = layout.internal_energy.exists()};
  if (!fused_.gravity && fused_.scalars == 0 && !fused_.dual_energy) return;
  if (feed == march::kFormulaFeed) inputs_.acceleration = module_.load(setup.requests.acceleration);

  unsigned options =
      feed | axes_without_gravity(setup.requests) | options_for(fused_, layout, plain);
  const int values = FusedCounts(options, fused_.scalars).in_planes(std::min(layout.dimensions, 2));
  const int room = static_cast<int>(setup.device.shared_memory());
  const Sizing sizing = size_for(fused_, layout, plain,
                                 plain.entry_bytes + static_cast<int>(layout.bytes(values)), room);
  const TileLimits& limits = sizing.limits;
  if (sizing.spares_registers) options |= march::kSparesRegisters;
  const auto resident = [&](int threads) { return limits.threads * limits.blocks / threads; };
  tile_ = choose_tile(layout.dimensions, layout.patch, plain.has_edges, limits, resident);
  if (tile_.per_patch(layout.patch) > layout.most_tiles()) return;

  const int entries = (tile_.plane_size() + 3) / 4 * 4;
  shared_bytes_ = entries * sizing.entry_bytes;
  const int blocks =
      std::clamp(room / (shared_bytes_ + kFusedHeaderBytes), 1, resident(tile_.threads()));
  module_.define(fmt::format("DISPATCH_KNOWN_TILE {{{}, {}, {}, {}, {}}}", tile_.dimensions,
                             tile_.nx, tile_.ny, tile_.corners, tile_.padding));
  module_.add(typeid(Fusion),
              fmt::format("dispatch::advance_patches<dispatch::MarchPlan<{}, {}, {}, {}, {}, {}>>",
                          plain.scheme, tile_.threads(), blocks, entries, options, fused_.scalars),
              shared_bytes_);
}

}  // namespace dispatch
