// What the columns of a tile show each other in shared memory.
#pragma once

#include "patches/state.hpp"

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

/// Whether a column outgrows a thread's registers, so that it keeps its lower face states here too,
/// and leaves the rim to other threads.
template <class Shape>
constexpr bool kCrowded = Shape::kFaces == 3 && sizeof(typename Shape::Real) == 8;

/// The bytes that all planes take for each entry.
template <class Shape>
constexpr int entry_bytes() {
  const int states = kCrowded<Shape> ? 7 : Shape::kDimensions > 1 ? 5 : 3;
  const int for_edges = Shape::kFaces == 3 ? 13 : Shape::kFaces == 2 ? 5 : 0;
  return (states * Shape::kVariables + for_edges) * static_cast<int>(sizeof(typename Shape::Real));
}

/// No phase of a kernel both writes a plane and reads another column's entry in it. The size of a
/// plane is a constant, so that its address takes no register.
template <class Shape, int Entries>
class Planes {
  using Real = typename Shape::Real;
  static constexpr int kVariables = Shape::kVariables;
  static constexpr int kSides = Shape::kDimensions > 1 ? 2 : 1;
  static constexpr int kForStates = (1 + 2 * kSides) * kVariables;
  static_assert(Entries % 4 == 0, "planes must stay aligned for 16-byte accesses");

  template <int Size>
  HOST_DEVICE Plane<Real, Size, Entries> at(int first) const {
    return Plane<Real, Size, Entries>(data_ + first * Entries);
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
  /// Along z, on the cell's lower corner in x and y.
  HOST_DEVICE auto vertical_edges() const { return at<1>(kForStates); }
  /// Ex and Ey on the lower edges of the floor, and the new Bx and By on the lower faces below it.
  HOST_DEVICE auto floor_edges() const { return at<4>(kForStates + 1); }
  /// For the edge along x or y: E and the upwind weight on the floor, and E below and above it.
  HOST_DEVICE auto floor_fields(int along) const { return at<4>(kForStates + 5 + 4 * along); }
  /// Only if kCrowded.
  HOST_DEVICE auto lower_states(int axis) const {
    return at<kVariables>(kForStates + 13 + axis * kVariables);
  }
};

}  // namespace dispatch
