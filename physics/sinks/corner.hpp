// Each cell feels the sinks by way of the nearest corner of the patches of its level: near sinks
// directly, and far ones as an expansion about that corner. Two patches that share a face share its
// corners, so they find the same accelerations around it.
#pragma once

#include "patches/table.hpp"
#include "physics/numerics/columns.hpp"
#include "physics/sinks/expansion.hpp"

namespace dispatch::sinks {

/// On the device, at one address for the whole run.
struct Sinks {
  PointMasses masses;
  Images images;
  double counts_per_pull;  ///< Of the sums of accelerations.
};

/// Lengths count in cells along x, and a sink's strength gives accelerations with those.
template <class Real>
class Corner {
 public:
  using Triple = State<Real, 3>;
  struct Seen {
    Triple way;  ///< To the sink.
    Real strength;
    bool is_near;
  };

  /// `beyond` has a bit for each axis along which it is taken on the far side of the box.
  HOST_DEVICE Corner(const PatchTable& table, const PatchRecord& record, const Sinks& sinks,
                     int number, unsigned beyond = 0)
      : sinks_(sinks),
        first_(table.layout.patch * child_offset(number)),
        time_(table.tick->time + 0.5 * table.dt(record)),
        inverse_dx_(table.inverse_dx(record, 0)) {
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
    near_squared_ = square(kNearWithin * table.layout.patch * widest);
    radius_squared_ = static_cast<Real>(square(sinks.masses.radius * inverse_dx_));
  }

  /// Of the centre of a patch's cell.
  HOST_DEVICE Real offset(int axis, int index) const {
    return (static_cast<Real>(index - first_[axis]) + Real(0.5)) * cell_[axis];
  }
  HOST_DEVICE Triple offset(const Int3& cell) const {
    return {offset(0, cell[0]), offset(1, cell[1]), offset(2, cell[2])};
  }

  /// `far` gets the expansion of all but a near sink's nearest image, for a strength of 1.
  HOST_DEVICE Seen see(int sink, Expansion<float>& far) const {
    const Vector way = sinks_.masses.towards(sink, position_, time_), cells = inverse_dx_ * way;
    const bool is_near = dot(cells, cells) < near_squared_;
    far = is_near ? Expansion<float>{} : Expansion<float>::of_point(converted_to<float>(cells));
    const Images& images = sinks_.images;
    if (images.table != nullptr)
      far.add(images.about(way), static_cast<float>(reciprocal(inverse_dx_ * images.length)));
    return {converted_to<Real>(cells),
            static_cast<Real>(sinks_.masses.each[sink].strength * square(inverse_dx_)), is_near};
  }

  /// Of a near sink with a strength of 1.
  HOST_DEVICE Triple pull(const Triple& way, const Triple& offset) const {
    const Triple left = way - offset;
    return softened_inverse_cube(dot(left, left), radius_squared_) * left;
  }

 private:
  template <class To>
  HOST_DEVICE static State<To, 3> converted_to(const Vector& vector) {
    return State<To, 3>::from([&](int axis) { return static_cast<To>(vector[axis]); });
  }

  const Sinks& sinks_;
  Int3 first_;  ///< The cell just above it.
  double time_, inverse_dx_, near_squared_;
  Vector position_;
  Triple cell_;
  Real radius_squared_;
};

/// The cells of a patch that are nearest to a corner, with those of a halo.
HOST_DEVICE Box cells_at_corner(int edge, int corner, int halo) {
  return {(edge / 2 + halo) * child_offset(corner) + Int3{-halo, -halo, -halo},
          cube(3, edge / 2 + halo).size};
}

}  // namespace dispatch::sinks
