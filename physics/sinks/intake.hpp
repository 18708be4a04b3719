// What the kernels that form and feed sinks have in common.
#pragma once

#include "physics/gas/gas_law.hpp"
#include "physics/kernels/formula_points.hpp"
#include "physics/sinks/corner.hpp"

namespace dispatch::sinks {

/// What a patch tells the host: gas that a sink has taken from it, or a place for a new sink.
struct Report {
  static constexpr int kNewSink = -1;

  int sink;
  PatchKey key;
  double mass;  ///< For a new sink, the density.
  /// Times the mass, from the sink as the kernel saw it. For a new sink, its own position and
  /// velocity.
  Vector offset, momentum;
  Vector spin;        ///< The sum of each cell's offset times its momentum.
  double energy = 0;  ///< As the history counts it.
};

struct Reports {
  std::int64_t* count;
  Report* each;
  std::int64_t room;

  HOST_DEVICE void add(const Report& report) const {
#ifdef __CUDA_ARCH__
    const auto place =
        static_cast<std::int64_t>(atomicAdd(reinterpret_cast<unsigned long long*>(count), 1));
#else
    const std::int64_t place = __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
#endif
    if (place < room) each[place] = report;
  }
};

/// The density above which gas belongs to a sink.
struct Threshold {
  double given = 0;
  double per_sound_squared = 0;  ///< If none is.

  template <class Real>
  HOST_DEVICE double in(const GasLaw& law, const Layout& layout, const Block<Real>& state,
                        const Int3& at) const {
    return given > 0 ? given : per_sound_squared * law.sound_squared(layout, state, at);
  }
};

HOST_DEVICE Vector position_of(const PatchTable& table, const PatchRecord& record,
                               const Double3& offset) {
  return {PatchPoints(table, record, 0).point_at(offset).position};
}

}  // namespace dispatch::sinks
