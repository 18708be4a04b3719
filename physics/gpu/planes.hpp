// What the columns of a tile show each other in shared memory.
#pragma once

#include "patches/state.hpp"

namespace dispatch {

/// `Size` values for each entry, arranged so that a thread moves 16 bytes in one instruction.
template <class Real, int Size>
class Plane {
 public:
  HOST_DEVICE Plane(Real* data, int entries) : data_(data), entries_(entries) {}

  HOST_DEVICE State<Real, Size> operator[](int entry) const {
    State<Real, Size> state;
    UNROLL
    for (int first = 0; first < kInWords; first += kPerWord) {
      const Word word = words(first)[entry];
      UNROLL
      for (int n = 0; n < kPerWord; ++n) state[first + n] = word.values[n];
    }
    UNROLL
    for (int n = kInWords; n < Size; ++n) state[n] = data_[n * entries_ + entry];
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
    for (int n = kInWords; n < Size; ++n) data_[n * entries_ + entry] = state[n];
  }

 private:
  static constexpr int kPerWord = 16 / sizeof(Real);
  static constexpr int kInWords = Size / kPerWord * kPerWord;
  struct alignas(16) Word {
    std::array<Real, kPerWord> values;
  };
  HOST_DEVICE Word* words(int first) const {
    return reinterpret_cast<Word*>(data_ + first * entries_);
  }

  Real* data_;
  int entries_;
};

/// No phase of a kernel both writes a plane and reads another column's entry in it.
template <class Shape>
struct Planes {
  using Real = typename Shape::Real;
  static constexpr int kVariables = Shape::kVariables;
  static constexpr int kSides = Shape::kDimensions > 1 ? 2 : 1;
  static constexpr int kForStates = (1 + 2 * kSides) * kVariables;
  static constexpr int kValuesPerEntry = kForStates + (Shape::kFaces == 3   ? 13
                                                       : Shape::kFaces == 2 ? 5
                                                                            : 0);

  Real* data;
  int entries;

  HOST_DEVICE Plane<Real, kVariables> primitives() const { return at<kVariables>(0); }
  /// The predicted state on the cell's upper face along x or y.
  HOST_DEVICE Plane<Real, kVariables> upper_states(int axis) const {
    return at<kVariables>((1 + axis) * kVariables);
  }
  /// Through the lower face along x or y.
  HOST_DEVICE Plane<Real, kVariables> fluxes(int axis) const {
    return at<kVariables>((1 + kSides + axis) * kVariables);
  }
  /// Along z, on the cell's lower corner in x and y.
  HOST_DEVICE Plane<Real, 1> vertical_edges() const { return at<1>(kForStates); }
  /// Ex and Ey on the lower edges of the floor, and the new Bx and By on the lower faces below it.
  HOST_DEVICE Plane<Real, 4> floor_edges() const { return at<4>(kForStates + 1); }
  /// For the edge along x or y: E and the upwind weight on the floor, and E below and above it.
  HOST_DEVICE Plane<Real, 4> floor_fields(int along) const {
    return at<4>(kForStates + 5 + 4 * along);
  }

 private:
  template <int Size>
  HOST_DEVICE Plane<Real, Size> at(int first) const {
    return {data + first * entries, entries};
  }
};

}  // namespace dispatch
