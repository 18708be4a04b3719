// How the variables of a box of cells lie in memory.
#pragma once

#include <cstddef>

#include "patches/geometry.hpp"
#include "patches/state.hpp"

namespace dispatch {

constexpr int kCellCentred = -1;

/// Hides how an address in global memory was found. The GPU adds an offset to it in one
/// instruction, but takes three once the compiler has regrouped the sum.
template <class T>
HOST_DEVICE T* opaque(T* address) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// Borrows a box of cells: one array for each variable, x fastest. The array of a variable that
/// lives on faces is one longer along their normal. Patches, halo slabs, flux registers and
/// messages are all blocks.
template <class Real>
struct alignas(16) Block {
  Real* data;
  int nx, ny;
  Int3 first;  ///< The index of the first cell.
  int stride;  ///< Between variables.

  HOST_DEVICE Real& at(int variable, const Int3& index, int face_axis = kCellCentred) const {
    const int row = index[1] - first[1] + (ny + (face_axis == 1)) * (index[2] - first[2]);
    Real* place = opaque(data + (index[0] - first[0] + (nx + (face_axis == 0)) * row));
    return place[static_cast<std::ptrdiff_t>(variable) * stride];
  }
  /// From a face to the next along its normal.
  HOST_DEVICE int step(int axis) const { return axis == 0 ? 1 : axis == 1 ? nx : nx * ny; }
};

/// A value on each face of a patch: one array for each normal, x fastest. Busy kernels address it,
/// so all its arithmetic is in 32 bits.
template <class Real, int Dimensions>
struct OnFaces {
  Real* data;
  int edge;

  HOST_DEVICE Real& at(int axis, const Int3& index) const {
    const int rows = Dimensions > 1 ? edge : 1;
    const int count = (edge + 1) * rows * (Dimensions > 2 ? edge : 1);
    const int row = index[1] + (rows + (axis == 1)) * index[2];
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(data));
#endif
    return data[static_cast<unsigned>(axis * count + index[0] + (edge + (axis == 0)) * row)];
  }
};

/// Reads its way up a column of a block, with less arithmetic than `Block::at`.
template <class Real>
class Riser {
 public:
  Riser() = default;
  HOST_DEVICE Riser(const Block<Real>& block, const Int3& at)
      : place_(&block.at(0, at)), plane_(block.nx * block.ny), stride_(block.stride) {}

  HOST_DEVICE Real operator[](int variable) const {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(place_));
#endif
    const int offset = variable * stride_;
    return place_[offset];
  }
  HOST_DEVICE void rise() { place_ += plane_; }

 private:
  const Real* place_ = nullptr;
  int plane_ = 0, stride_ = 0;
};

/// A field that lives on faces, at the centre of the cell between two of them.
template <class V>
HOST_DEVICE V between_faces(const V& lower, const V& upper) {
  return V(0.5) * (lower + upper);
}

/// Where a declared field is.
struct FieldPlace {
  /// The first variable of an evolved field, the first byte of a kept or cached one, or the first
  /// value of one in scratch.
  int first = 0;
  int components = 0;

  HOST_DEVICE bool exists() const { return components > 0; }
  HOST_DEVICE int end() const { return first + components; }
};

/// The state of a patch: the variables of its evolved fields, one after another.
struct Layout {
  Precision precision = Precision::float32;
  int dimensions = 1;
  int patch = kUsualPatch;
  int variables = 1;
  /// Whether the solver's last three are a divergence-free field. Its components along the used
  /// axes live on faces.
  bool staggered = false;
  int carried = 0;  ///< The variables after the solver's: densities that packages have declared.
  FieldPlace scalars{}, internal_energy{};
  unsigned fractions = 0;  ///< A bit for each variable in a group that sums to the density.
  /// Whether mismatches also say where on a coarse face the first variable crossed it.
  bool tracks_crossings = false;
  int kept_bytes = 0;      ///< Of the fields that a patch keeps beside its state.
  FieldPlace potential{};  ///< Among those: that of the gas's own gravity.
  bool mixed = false;  ///< Whether fluxes are in single precision, though the state is in double.
  int halo = kHalo;    ///< Cells that the solver reads beyond a patch.

  /// Halo slabs hold all children of a coarser cell. What lies beyond `halo` may mean nothing.
  HOST_DEVICE int slab_thickness() const { return halo + halo % 2; }
  HOST_DEVICE Box halo_box(int direction) const {
    return slab(dimensions, patch, direction, slab_thickness());
  }
  /// The number of the solver's variables.
  HOST_DEVICE int solved() const { return variables - carried; }
  HOST_DEVICE bool is_fraction(int variable) const { return (fractions >> variable & 1) != 0; }
  HOST_DEVICE int face_variable(int axis) const { return solved() - 3 + axis; }
  HOST_DEVICE int face_axis(int variable) const {
    const int axis = variable - face_variable(0);
    return staggered && axis >= 0 && axis < dimensions ? axis : kCellCentred;
  }
  template <class Real>
  HOST_DEVICE Real at_centre(const Block<Real>& block, int variable, const Int3& cell) const {
    const int axis = face_axis(variable);
    const Real lower = block.at(variable, cell, axis);
    if (axis == kCellCentred) return lower;
    return between_faces(lower, block.at(variable, moved(cell, axis, 1), axis));
  }

  /// A copy whose shape the compiler knows. An `Edge` of 0 stands for any.
  template <int Dimensions, int Edge>
  HOST_DEVICE Layout known() const {
    Layout copy = *this;
    copy.dimensions = Dimensions;
    if (Edge > 0) copy.patch = Edge;
    return copy;
  }
  HOST_DEVICE bool is_usual() const { return dimensions == 3 && patch == kUsualPatch; }
  HOST_DEVICE Box cells() const { return cube(dimensions, patch); }
  /// Where scratch fields have values, whatever the scheme.
  HOST_DEVICE Box cells_with_halo() const { return grown(cells(), dimensions, kHalo); }

  /// The most blocks of threads that may advance one patch together.
  HOST_DEVICE int most_tiles() const { return dimensions > 1 ? (patch / 8) * (patch / 8) : 1; }

  /// The distance between variables in a block whose shortest used edge is `thickness`.
  HOST_DEVICE int stride(const Box& box, int thickness) const {
    return box.count() + (staggered ? box.count() / thickness : 0);
  }
  template <class Real>
  HOST_DEVICE Block<Real> block(Real* data, const Box& box, int thickness) const {
    return {data, box.size[0], box.size[1], box.first, stride(box, thickness)};
  }
  HOST_DEVICE int state_values() const { return variables * stride(cells(), patch); }
  std::size_t bytes(std::size_t values) const { return values * bytes_per_value(precision); }

  /// A flux register covers one of the patch's faces: 2 * axis for the lower, one more for the
  /// upper. It holds each variable's flux along that axis, placed as the variable is; for a
  /// variable on faces, that is an EMF.
  HOST_DEVICE Box register_box(int face) const { return register_box(face / 2, face % 2); }
  HOST_DEVICE Box register_box(int axis, int side) const {
    return {moved({}, axis, side * patch), moved(cells().size, axis, 1 - patch)};
  }
  HOST_DEVICE int register_stride() const { return stride(register_box(0), patch); }
  /// After the variables, mismatches may hold the first one's moment along each axis `across` the
  /// face: half the difference between what crossed its upper and its lower half.
  HOST_DEVICE int moment_variable(int axis, int across) const {
    return variables + across - (across > axis ? 1 : 0);
  }
  HOST_DEVICE int register_variables() const {
    return variables + (tracks_crossings ? dimensions - 1 : 0);
  }
  HOST_DEVICE int register_values() const {
    return 2 * dimensions * register_variables() * register_stride();
  }
};

/// A Layout's facts at compile time, for the kernels that keep a cell in registers.
template <class RealType, int Variables, int Dimensions, bool Staggered>
struct Shape {
  using Real = RealType;
  using Values = State<Real, Variables>;
  static constexpr int kVariables = Variables;
  static constexpr int kDimensions = Dimensions;
  static constexpr int kFaces = Staggered ? Dimensions : 0;

  HOST_DEVICE static constexpr int face_variable(int axis) { return Variables - 3 + axis; }
  HOST_DEVICE static constexpr int face_axis(int variable) {
    const int axis = variable - face_variable(0);
    if (axis < 0) return kCellCentred;
    return axis < kFaces ? axis : kCellCentred;
  }
};

/// One cell as it is stored, with all of its faces.
template <class Shape>
struct Cell {
  using Real = typename Shape::Real;
  typename Shape::Values values;  ///< For a variable on faces, the value on the lower one.
  std::array<Real, 3> upper;

  /// `value(variable, face_axis, side)` gives what is on the lower (0) or upper (1) side.
  template <class Function>
  HOST_DEVICE static Cell from(const Function& value) {
    Cell cell{Shape::Values::from([&](int n) { return value(n, Shape::face_axis(n), 0); }), {}};
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      cell.upper[axis] = value(Shape::face_variable(axis), axis, 1);
    }
    return cell;
  }

  /// The block may have fewer `dimensions` than the shape. Both faces along an unused axis then get
  /// the one value that is stored.
  HOST_DEVICE static Cell read(const Block<Real>& block, const Int3& at, int dimensions = 3) {
    return from([&](int n, int axis, int side) {
      return opaque(&block.at(n, at, axis))[axis < dimensions ? side * block.step(axis) : 0];
    });
  }

  /// Leaves an upper face to the next cell of `box`, if there is one.
  HOST_DEVICE void write(const Block<Real>& block, const Box& box, const Int3& at) const {
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) block.at(n, at, Shape::face_axis(n)) = values[n];
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      if (at[axis] + 1 < box.first[axis] + box.size[axis]) continue;
      block.at(Shape::face_variable(axis), moved(at, axis, 1), axis) = upper[axis];
    }
  }

  HOST_DEVICE Real& face(int axis, int side) {
    return side == 0 ? values[Shape::face_variable(axis)] : upper[axis];
  }
  HOST_DEVICE Real face(int axis, int side) const {
    return side == 0 ? values[Shape::face_variable(axis)] : upper[axis];
  }

  /// Every variable at the cell's centre.
  HOST_DEVICE typename Shape::Values centred() const {
    auto centre = values;
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      centre[Shape::face_variable(axis)] = between_faces(face(axis, 0), face(axis, 1));
    }
    return centre;
  }
};

/// The mean of the fine values that one coarse value covers, the first of which is at `first`.
/// `axes` has a bit for each axis along which there are two.
template <class Real>
HOST_DEVICE Real fine_mean(const Block<Real>& fine, int variable, const Int3& first, int face_axis,
                           unsigned axes) {
  Real sum = 0;
  Real weight = 1;
  UNROLL
  for (int child = 0; child < 8; ++child) {
    if ((child & ~axes) == 0) sum += fine.at(variable, first + child_offset(child), face_axis);
    if (child < 3 && (axes >> child & 1) != 0) weight *= Real(0.5);
  }
  return weight * sum;
}

/// The used axes as bits, less those given. kCellCentred removes none.
HOST_DEVICE unsigned axes_but(int dimensions, int one, int other = kCellCentred) {
  const auto bit = [](int axis) { return axis < 0 ? 0U : 1U << axis; };
  return ((1U << dimensions) - 1) & ~bit(one) & ~bit(other);
}

}  // namespace dispatch
