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
  return FormulaGraph(requests.acceleration).is_cheap() ? march::kFormulaFeed : march::kStoredFeed;
}

unsigned axes_without_gravity(const SolverRequests& requests) {
  unsigned options = 0;
  if (requests.fields.potential.exists()) return options;
  for (int axis = 0; axis < std::ssize(requests.acceleration); ++axis) {
    if (requests.acceleration[axis] == Formula{}) options |= march::kNoGravityAlongX << axis;
  }
  return options;
}

/// Measured on an H100: spilling registers costs more than a second block gains, from here on.
bool needs_many_registers(const Fused& fused) {
  return int{fused.gravity} + int{fused.dual_energy} + fused.scalars > 1;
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

  const unsigned options =
      feed | axes_without_gravity(setup.requests) | options_for(fused_, layout, plain);
  const int values = FusedCounts(options, fused_.scalars).in_planes(std::min(layout.dimensions, 2));
  const int entry_bytes = plain.entry_bytes + static_cast<int>(layout.bytes(values));
  const int room = static_cast<int>(setup.device.shared_memory()) - kFusedHeaderBytes;
  TileLimits limits = plain.limits;
  limits.entries = std::min(limits.entries, room / entry_bytes / 4 * 4);
  if (layout.dimensions < 3) {
    limits.blocks = (limits.blocks + 1) / 2;
  } else if (needs_many_registers(fused_)) {
    limits = {384, 1, limits.entries};
  }
  if (const char* tune = std::getenv("TUNE"))
    std::sscanf(tune, "%d,%d", &limits.threads, &limits.blocks);
  const auto resident = [&](int threads) { return limits.threads * limits.blocks / threads; };
  tile_ = choose_tile(layout.dimensions, layout.patch, plain.has_edges, limits, resident);
  if (tile_.per_patch(layout.patch) > layout.most_tiles()) return;

  const int entries = (tile_.plane_size() + 3) / 4 * 4;
  shared_bytes_ = entries * entry_bytes;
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
