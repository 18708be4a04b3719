// A field on faces without divergence, from one that is known at the centres of cells.
#pragma once

#include "io/initial/brick.hpp"
#include "patches/domain.hpp"

namespace dispatch {

/// Sets the field on the faces of `brick`. `centres` holds the means of a cell's faces, also in a
/// margin of one cell, where a periodic box repeats and any other has copies of its last cells.
/// `cells` are those of the whole grid.
///
/// The mean of two neighbours is the field on their face, smoothed along its normal with the
/// weights 1/4, 1/2 and 1/4. Smoothed alike along the other axes, it has the smoothed divergence:
/// none.
void set_face_field(const Brick& centres, const Domain& domain, const Long3& cells, Brick& brick);

}  // namespace dispatch
