#include "io/initial/face_field.hpp"

namespace dispatch {
namespace {

double smoothed_face(const Brick& centres, const Long3& cell, int axis, int side) {
  const Layout& layout = centres.layout();
  CellRange around;
  for (int other = 0; other < layout.dimensions; ++other) {
    around.first[other] = other == axis ? side - 1 : -1;
    around.end[other] = other == axis ? side + 1 : 2;
  }
  double sum = 0;
  around.for_each([&](const Long3& offset) {
    double weight = 1;
    for (int other = 0; other < layout.dimensions; ++other)
      weight *= other == axis || offset[other] == 0 ? 0.5 : 0.25;
    sum += weight * centres[{cell[0] + offset[0], cell[1] + offset[1], cell[2] + offset[2]}]
                           [layout.face_variable(axis)];
  });
  return sum;
}

}  // namespace

void set_face_field(const Brick& centres, const Domain& domain, const Long3& cells, Brick& brick) {
  brick.range().for_each([&](const Long3& cell) {
    double* values = brick[cell];
    double divergence = 0;
    int wall = -1;
    for (int face = 0; face < 2 * domain.dimensions; ++face) {
      const int axis = face / 2, side = face % 2;
      values[brick.face(axis, side)] = smoothed_face(centres, cell, axis, side);
      divergence += (2 * side - 1) * values[brick.face(axis, side)] / domain.cell_size(axis, 0);
      if (domain.boundary[axis][0] != Boundary::periodic && cell[axis] == side * (cells[axis] - 1))
        wall = face;
    }
    // A face on a side of the box has one cell, and takes up what the copies beyond it leave.
    if (wall < 0) return;
    values[brick.face(wall / 2, wall % 2)] -=
        (2 * (wall % 2) - 1) * divergence * domain.cell_size(wall / 2, 0);
  });
}

}  // namespace dispatch
