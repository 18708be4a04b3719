// The layers just inside the faces of a patch. Faces meet along its edges, so each cell belongs to
// the first face that it touches, and teams can take one face each.
#pragma once

#include "patches/table.hpp"

namespace dispatch {

/// One team's share of a patch, in a launch whose bunch may be spread over the faces.
struct SurfaceShare {
  const PatchRecord& record;
  unsigned faces = 0;  ///< A bit for each of the register faces that it takes.

  HOST_DEVICE SurfaceShare(const PatchTable& table, const Bunch& bunch, int item)
      : record(table.records[bunch.patches[small_quotient(item, bunch.teams)]]) {
    const int team = item - small_quotient(item, bunch.teams) * bunch.teams;
    faces = record.register_faces & (bunch.teams == 1 ? ~0U : 1U << team);
  }
};

/// The part of `box` that belongs to `face`, which must be one of `faces`.
HOST_DEVICE Box layer_of(Box box, unsigned faces, int face) {
  NO_UNROLL
  for (; lowest_bit(faces) < face; faces &= faces - 1) box.peel(lowest_bit(faces));
  return box.peel(face);
}

/// Calls `body(cell, touched face, place on it)` for each cell of that layer, and in turn for each
/// of `faces` that the cell touches.
template <class Body>
HOST_DEVICE void for_layer_cells(const Box& box, unsigned faces, int face, const Team& team,
                                 const Body& body) {
  for_each_cell(layer_of(box, faces, face), team, [&](const Int3& cell) {
    unsigned touched = 0;
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      touched |= ((cell[axis] == 0 ? 1U : 0U) | (cell[axis] + 1 == box.size[axis] ? 2U : 0U))
                 << 2 * axis;
    }
    NO_UNROLL
    for (touched &= faces; touched != 0; touched &= touched - 1) {
      const int one = lowest_bit(touched);
      body(cell, one, moved(cell, one / 2, one % 2));
    }
  });
}

}  // namespace dispatch
