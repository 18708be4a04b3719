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

/// How a scheme's kernel shares its values between registers and shared memory.
template <class Scheme>
struct MarchTraits {
  using Shape = typename Scheme::Shape;
  static constexpr int kFluxBytes = sizeof(typename Scheme::Flux),
                       kStoredBytes = sizeof(typename Shape::Real);

  /// How many planes on either side of the one being predicted are shown too.
  static constexpr int kLead = Shape::kDimensions == 3 ? Scheme::kReach - 1 : 0;
  static constexpr int kShownPlanes = 1 + 2 * kLead;
  static constexpr bool kIsLargest = Shape::kFaces == 3 && kFluxBytes == 8;
  /// Whether a column needs all of a thread's registers, and so leaves the rim to other threads.
  static constexpr bool kRegisterLimited = kIsLargest && Scheme::kIsPlain;
  static constexpr int kRimThreads = kRegisterLimited ? kWarp : 0;
  /// Whether a column keeps its own lower face states here too, to make room for early loads.
  static constexpr bool kParksStates =
      Shape::kDimensions == 3 && (Shape::kFaces == 0 || kIsLargest || !Scheme::kIsPlain);

  // The bytes of an entry that come before each of the solver's planes.
  static constexpr int kStateBytes = Shape::kVariables * kFluxBytes;
  static constexpr int kToFaces = kShownPlanes * kStateBytes;
  static constexpr int kToSlopes =
      kToFaces + (kParksStates ? 3 : 2) * kSidesOf<Shape> * kStateBytes;
  static constexpr int kToFields =
      kToSlopes + (Shape::kFaces > 1 ? 3 * kShownPlanes * kFluxBytes : 0);
  static constexpr int kToEdges = kToFields + (Shape::kFaces == 3 ? 8 * kFluxBytes : 0);
  static constexpr int kEntryBytes = kToEdges + (Shape::kFaces > 1 ? 5 * kStoredBytes : 0);
};

/// What a column keeps from plane to plane, here if its plan `kSparesRegisters`.
constexpr int kKeptStates = 2;

/// No phase of a kernel both writes a plane and reads another column's entry in it. The size of a
/// plane is a constant, so that its address takes no register.
template <class Plan>
class Planes {
  using Shape = typename Plan::Shape;
  using Real = typename Shape::Real;
  using Flux = typename Plan::Flux;
  using Traits = MarchTraits<typename Plan::Scheme>;
  static constexpr int kVariables = Shape::kVariables;
  static constexpr int kSides = kSidesOf<Shape>;
  static constexpr int kShown = Traits::kShownPlanes;
  static_assert(Plan::kEntries % 4 == 0, "planes must stay aligned for 16-byte accesses");

  /// One of several alike that begin at a byte of the entry.
  template <class T, int Size>
  HOST_DEVICE Plane<T, Size, Plan::kEntries> at(int byte, int number = 0) const {
    return Plane<T, Size, Plan::kEntries>(reinterpret_cast<T*>(data_ + byte * Plan::kEntries) +
                                          number * (Size * Plan::kEntries));
  }
  /// The planes that are shown take turns in their places.
  HOST_DEVICE static int turn(int k) {
    return static_cast<int>(static_cast<unsigned>(k + 3) % kShown);
  }
  HOST_DEVICE static constexpr int after_solver(int values) {
    return Traits::kEntryBytes + values * Traits::kStoredBytes;
  }

  std::byte* data_;

 public:
  HOST_DEVICE explicit Planes(std::byte* data) : data_(data) {}

  HOST_DEVICE auto primitives(int k) const { return at<Flux, kVariables>(0, turn(k)); }
  /// The predicted state on the cell's upper face along x or y.
  HOST_DEVICE auto upper_states(int axis) const {
    return at<Flux, kVariables>(Traits::kToFaces, axis);
  }
  /// Through the lower face along x or y.
  HOST_DEVICE auto fluxes(int axis) const {
    return at<Flux, kVariables>(Traits::kToFaces, kSides + axis);
  }
  /// Only if kParksStates.
  HOST_DEVICE auto lower_states(int axis) const {
    return at<Flux, kVariables>(Traits::kToFaces, 2 * kSides + axis);
  }

  /// The `normal_half_slope` of each component of the field.
  HOST_DEVICE auto normal_slopes(int k, int axis) const {
    return at<Flux, 1>(Traits::kToSlopes, 3 * turn(k) + axis);
  }
  /// For the edge along x or y: E and the Courant number on the bottom, and E below and above it.
  HOST_DEVICE auto bottom_fields(int along) const { return at<Flux, 4>(Traits::kToFields, along); }
  /// Along z, on the cell's lower corner in x and y.
  HOST_DEVICE auto vertical_edges() const { return at<Real, 1>(Traits::kToEdges); }
  /// Ex and Ey on the lower edges of the bottom, and the new Bx and By on the lower faces below it.
  HOST_DEVICE auto bottom_edges() const {
    return at<Real, 4>(Traits::kToEdges + Traits::kStoredBytes);
  }

  // Of fused packages. FusedCounts says what they hold.
  HOST_DEVICE auto extras(int k) const { return at<Real, Plan::kExtras>(after_solver(0), turn(k)); }
  HOST_DEVICE auto scalar_lines(int axis) const {
    return at<Real, Plan::kLines>(after_solver(kShown * Plan::kExtras), axis);
  }
  HOST_DEVICE auto carried_fluxes(int axis) const {
    return at<Real, Plan::kCarriedFluxes>(
        after_solver(kShown * Plan::kExtras + kSides * Plan::kLines), axis);
  }
  HOST_DEVICE auto kept(int state) const {
    constexpr int kFused = FusedCounts(Plan::kOptions, Plan::kScalars).in_planes(kSides, kShown);
    return at<Flux, kVariables>(after_solver(kFused), state);
  }
};

}  // namespace dispatch
