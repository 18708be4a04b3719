// What the columns of a tile show each other in shared memory.
#pragma once

#include "physics/gpu/plan.hpp"
#include "physics/gpu/tile.hpp"

namespace dispatch {

/// `Size` values for each entry, arranged so that a thread moves 16 bytes in one instruction.
template <class Real, int Size, int Entries>
class Plane {
 public:
  HOST_DEVICE explicit Plane(Real* data) : data_(data) {}

  HOST_DEVICE State<Real, Size> operator[](int entry) const {
    State<Real, Size> state;
    UNROLL
    for (int first = 0; first < kInWords; first += kPerWord) {
      const Word word = words(first)[entry];
      UNROLL
      for (int n = 0; n < kPerWord; ++n) state[first + n] = word.values[n];
    }
    UNROLL
    for (int n = kInWords; n < Size; ++n) state[n] = data_[n * Entries + entry];
    return state;
  }

  HOST_DEVICE void put(int entry, const State<Real, Size>& state) const {
    UNROLL
    for (int first = 0; first < kInWords; first += kPerWord) {
      Word word;
      UNROLL
      for (int n = 0; n < kPerWord; ++n) word.values[n] = state[first + n];
      words(first)[entry] = word;
    }
    UNROLL
    for (int n = kInWords; n < Size; ++n) data_[n * Entries + entry] = state[n];
  }

 private:
  static constexpr int kPerWord = 16 / sizeof(Real);
  static constexpr int kInWords = Size / kPerWord * kPerWord;
  struct alignas(16) Word {
    std::array<Real, kPerWord> values;
  };
  HOST_DEVICE Word* words(int first) const {
    return reinterpret_cast<Word*>(data_ + first * Entries);
  }

  Real* data_;
};

/// The axes that lie in a plane.
template <class Shape>
constexpr int kSidesOf = Shape::kDimensions > 1 ? 2 : 1;

/// Whether a column needs all of a thread's registers, and so leaves the rim to other threads.
template <class Shape>
constexpr bool kRegisterLimited = Shape::kFaces == 3 && sizeof(typename Shape::Real) == 8;

/// Beyond those of a tile's columns.
template <class Shape>
constexpr int kRimThreads = kRegisterLimited<Shape> ? kWarp : 0;

/// Whether a column keeps its own lower face states here too, to make room for early loads.
template <class Shape>
constexpr bool kParksStates = kRegisterLimited<Shape> ||
                              (Shape::kDimensions == 3 && Shape::kFaces == 0);

template <class Shape>
constexpr int kStatePlanes = kParksStates<Shape> ? 7 : 1 + 2 * kSidesOf<Shape>;

/// What a column keeps from plane to plane, here if its plan `kSparesRegisters`.
constexpr int kKeptStates = 2;

/// The bytes that the solver's own planes take for each entry.
template <class Shape>
HOST_DEVICE constexpr int entry_bytes() {
  const int for_edges = Shape::kFaces == 3 ? 16 : Shape::kFaces == 2 ? 8 : 0;
  return (kStatePlanes<Shape> * Shape::kVariables + for_edges) *
         static_cast<int>(sizeof(typename Shape::Real));
}

/// No phase of a kernel both writes a plane and reads another column's entry in it. The size of a
/// plane is a constant, so that its address takes no register.
template <class Plan>
class Planes {
  using Shape = typename Plan::Shape;
  using Real = typename Shape::Real;
  static constexpr int kVariables = Shape::kVariables;
  static constexpr int kSides = kSidesOf<Shape>;
  static constexpr int kForStates = kStatePlanes<Shape> * kVariables;
  static constexpr int kForSolver = entry_bytes<Shape>() / sizeof(Real);
  static_assert(Plan::kEntries % 4 == 0, "planes must stay aligned for 16-byte accesses");

  template <int Size>
  HOST_DEVICE Plane<Real, Size, Plan::kEntries> at(int first) const {
    return Plane<Real, Size, Plan::kEntries>(data_ + first * Plan::kEntries);
  }

  Real* data_;

 public:
  HOST_DEVICE explicit Planes(Real* data) : data_(data) {}

  HOST_DEVICE auto primitives() const { return at<kVariables>(0); }
  /// The predicted state on the cell's upper face along x or y.
  HOST_DEVICE auto upper_states(int axis) const { return at<kVariables>((1 + axis) * kVariables); }
  /// Through the lower face along x or y.
  HOST_DEVICE auto fluxes(int axis) const {
    return at<kVariables>((1 + kSides + axis) * kVariables);
  }
  /// Only if kParksStates.
  HOST_DEVICE auto lower_states(int axis) const { return at<kVariables>((5 + axis) * kVariables); }
  /// The `normal_half_slope` of each component of the field.
  HOST_DEVICE auto normal_slopes(int axis) const { return at<1>(kForStates + axis); }
  /// Along z, on the cell's lower corner in x and y.
  HOST_DEVICE auto vertical_edges() const { return at<1>(kForStates + 3); }
  /// Ex and Ey on the lower edges of the bottom, and the new Bx and By on the lower faces below it.
  HOST_DEVICE auto bottom_edges() const { return at<4>(kForStates + 4); }
  /// For the edge along x or y: E and the Courant number on the bottom, and E below and above it.
  HOST_DEVICE auto bottom_fields(int along) const { return at<4>(kForStates + 8 + 4 * along); }

  // Of fused packages. FusedCounts says what they hold.
  HOST_DEVICE auto extras() const { return at<Plan::kExtras>(kForSolver); }
  HOST_DEVICE auto scalar_lines(int axis) const {
    return at<Plan::kLines>(kForSolver + Plan::kExtras + axis * Plan::kLines);
  }
  HOST_DEVICE auto carried_fluxes(int axis) const {
    constexpr int kFirst = kForSolver + Plan::kExtras + kSides * Plan::kLines;
    return at<Plan::kCarriedFluxes>(kFirst + axis * Plan::kCarriedFluxes);
  }
  HOST_DEVICE auto kept(int state) const {
    constexpr int kFirst =
        kForSolver + FusedCounts(Plan::kOptions, Plan::kScalars).in_planes(kSides);
    return at<kVariables>(kFirst + state * kVariables);
  }
};

}  // namespace dispatch
