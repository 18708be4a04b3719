// Each cell feels the sinks by way of the nearest corner of the patches of its level: near sinks
// directly, and far ones as an expansion about that corner. Two patches that share a face share its
// corners, so they find the same accelerations around it.
#pragma once

#include "patches/table.hpp"
#include "physics/numerics/columns.hpp"
#include "physics/sinks/expansion.hpp"
#include "physics/sinks/sink_set.hpp"

namespace dispatch::sinks {

/// On the device, at one address for the whole run.
struct Sinks {
  PointMasses masses;
  Images images;
  double counts_per_pull;  ///< Of the sums of accelerations.
  int copies = 1;          ///< Of those sums, so that fewer teams wait for each other.
};

/// Lengths count in cells along x, and a sink's strength gives accelerations with those. It
/// belongs in shared memory, and the team must synchronise after `find`.
template <class Real>
class Corner {
 public:
  using Triple = State<Real, 3>;
  struct Seen {
    Triple way;  ///< To the sink.
    Real strength;
  };

  /// `beyond` has a bit for each axis along which it is taken on the far side of the box.
  HOST_DEVICE void find(const PatchTable& table, const PatchRecord& record, const Sinks& sinks,
                        int number, unsigned beyond, const Team& team) {
    if (team.lane != 0) return;
    sinks_ = &sinks;
    first_ = table.layout.patch * child_offset(number);
    time_ = table.tick->time + 0.5 * table.dt(record);
    inverse_dx_ = table.inverse_dx(record, 0);
    constexpr double kNearWithin = 4;  // In patches. A far sink's pull then errs by 0.2% (rms).
    double widest = 0;
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t cells = table.domain.cells[axis] << record.key.level;
      std::int64_t index = record.key.index[axis] * table.layout.patch + first_[axis];
      if ((beyond >> axis & 1) != 0) index = cells - index;
      if (sinks.masses.periods[axis] > 0 && index == cells) index = 0;
      position_[axis] = multiply_add(static_cast<double>(index), table.dx(record, axis),
                                     table.domain.lower[axis]);
      cell_[axis] = static_cast<Real>(table.dx(record, axis) * inverse_dx_);
      widest = max(widest, static_cast<double>(cell_[axis]));
    }
    near_squared_ = static_cast<Real>(square(kNearWithin * table.layout.patch * widest));
    in_images_ = static_cast<float>(table.dx(record, 0) * reciprocal(sinks.images.length));
    radius_squared_ = static_cast<Real>(square(sinks.masses.radius * inverse_dx_));
  }

  /// Of the centre of a patch's cell.
  HOST_DEVICE Real offset(int axis, int index) const {
    return (static_cast<Real>(index - first_[axis]) + Real(0.5)) * cell_[axis];
  }
  HOST_DEVICE Triple offset(const Int3& cell) const {
    return {offset(0, cell[0]), offset(1, cell[1]), offset(2, cell[2])};
  }

  HOST_DEVICE Seen see(int sink) const {
    return {converted<Real>(inverse_dx_ * sinks().masses.towards(sink, position_, time_)),
            static_cast<Real>(sinks().masses.each[sink].strength * square(inverse_dx_))};
  }

  /// Puts the near sinks into a set, and calls `body(sink, strength, expansion)` in one thread for
  /// each sink. The expansion is for a strength of 1, and leaves out a near sink's nearest image.
  template <class Body>
  HOST_DEVICE void survey(SinkSet& near, const Team& team, const Body& body) const {
    near.choose(sinks().masses.count, team, [&](int sink) {
      const Seen seen = see(sink);
      const bool is_near = dot(seen.way, seen.way) < near_squared_;
      const State<float, 3> way = converted<float>(seen.way);
      const Images& images = sinks().images;
      Expansion<float> far{};
      if (images.table != nullptr) far = images.about(in_images_ * way).scaled(in_images_);
      if (!is_near) far.derivatives = far.derivatives + Expansion<float>::of_point(way).derivatives;
      body(sink, seen.strength, far);
      return is_near;
    });
  }

  /// Of a near sink.
  HOST_DEVICE Triple pull(const Triple& way, const Triple& offset, Real strength) const {
    const Triple left = way - offset;
    return strength * softened_inverse_cube(dot(left, left), radius_squared_) * left;
  }

 private:
  HOST_DEVICE const Sinks& sinks() const { return *in_global_memory(sinks_); }

  const Sinks* sinks_;
  Int3 first_;  ///< The cell just above it.
  double time_, inverse_dx_;
  Vector position_;
  Triple cell_;
  Real near_squared_, radius_squared_;
  float in_images_;  ///< A cell, in the unit of their table.
};

/// The cells of a patch that are nearest to a corner, with those of a halo.
HOST_DEVICE Box cells_at_corner(int edge, int corner, int halo) {
  return {(edge / 2 + halo) * child_offset(corner) + Int3{-halo, -halo, -halo},
          cube(3, edge / 2 + halo).size};
}

}  // namespace dispatch::sinks
