// The few planes of a patch, with their halo, that a CPU sweep keeps in cache.
#pragma once

#include <algorithm>
#include <memory>

#include "patches/table.hpp"
#include "physics/numerics/pack.hpp"

// Every loop of a sweep is one function with the formulas inlined into it.
#define SWEEP_LOOP __attribute__((noinline, flatten))

namespace dispatch {

constexpr int kCacheLine = 64;

/// Numbers the cells of a plane and its halo, row after row, and loops over them.
template <class Real, int Dimensions, int Width = kPackWidth<Real>>
class PlaneGrid {
  static constexpr int kWidth = Width;
  static constexpr int kWidest = kLargestPatch + 2 * kWideHalo;
  /// The entry of the patch's first cell. It leaves room below, and begins a cache line.
  static constexpr int kOrigin = 160;

 public:
  /// With room for packs that overhang. An odd number of cache lines spreads planes over the cache.
  static constexpr int kEntries =
      ((kOrigin + kWidest * (Dimensions > 1 ? kWidest : 2)) * sizeof(Real) / kCacheLine | 1) *
      kCacheLine / sizeof(Real);

  explicit PlaneGrid(int edge, int halo = kHalo) : edge_(edge), pitch_(edge + 2 * halo) {}

  HOST_DEVICE int edge() const { return edge_; }
  HOST_DEVICE bool in_patch(int index) const { return index >= 0 && index < edge_; }
  /// The cells of plane k, grown by a margin along x and y.
  HOST_DEVICE Box plane(int k, int x_margin = 0, int y_margin = 0) const {
    const int rows = Dimensions > 1 ? edge_ + 2 * y_margin : 1;
    return {{-x_margin, Dimensions > 1 ? -y_margin : 0, k}, {edge_ + 2 * x_margin, rows, 1}};
  }
  HOST_DEVICE int entry(const Int3& at) const { return kOrigin + at[0] + pitch_ * at[1]; }
  HOST_DEVICE int step(int axis) const { return axis == 0 ? 1 : axis == 1 ? pitch_ : 0; }
  /// Whether an entry is one of the patch's cells.
  HOST_DEVICE bool is_own(int entry) const {
    const int number = entry - kOrigin;
    return number >= 0 && number % pitch_ < edge_ && number / pitch_ < plane(0).size[1];
  }

  /// Visits the packs of entries that cover a box, and tells `on_row` of each row first. Rows that
  /// are no whole number of packs are joined into one run, at the cost of some useless lanes.
  template <class Body, class OnRow>
  HOST_DEVICE void for_entries(const Box& box, const Body& body, const OnRow& on_row) const {
    const bool by_rows = box.size[0] % kWidth == 0 && box.first[0] == 0;
    int c = entry(box.first) / kWidth * kWidth;
    for (int j = box.first[1]; j < box.first[1] + box.size[1]; ++j) {
      on_row(j);
      const int first = entry({box.first[0], j, 0});
      if (by_rows) c = first;
      for (; c < first + box.size[0]; c += kWidth) body(c);
    }
  }
  template <class Body>
  HOST_DEVICE void for_entries(const Box& box, const Body& body) const {
    for_entries(box, body, [](int /*row*/) {});
  }

 private:
  int edge_, pitch_;
};

/// Visits packs that lie wholly in a box. The last of a row may overlap the one before it.
template <int Width, class Body>
HOST_DEVICE void for_packs(const Box& box, const Body& body) {
  for (int j = 0; j < box.size[1]; ++j) {
    for (int i = 0; i < box.size[0]; i += Width) {
      body(box.first + Int3{std::min(i, box.size[0] - Width), j, 0});
    }
  }
}

/// Calls `body.operator()<Part>(view, first cell)` for the packs that cover plane k of a patch and
/// its halo. The halo along x takes narrower ones.
template <int Width, int Halo = kHalo, class Shape, class Body>
HOST_DEVICE void for_plane_of_views(const Views<Shape>& views, int edge, int k, const Body& body) {
  const int layer = direction_of({0, 0, side_of(k, edge)});
  const int reach = direction_reach(std::min(Shape::kDimensions, 2));
  for (int direction = layer - reach; direction <= layer + reach; ++direction) {
    Box box = slab(Shape::kDimensions, edge, direction, Halo);
    box.first[2] = k;
    const auto visit = [&, view = views.blocks[direction]]<int Lanes>() {
      for_packs<Lanes>(box, [&](const Int3& at) {
        body.template operator()<PackOf<typename Shape::Real, Lanes>>(view, at);
      });
    };
    sides_of(direction)[0] == 0 ? visit.template operator()<Width>()
                                : visit.template operator()<std::min(Width, kHalo)>();
  }
}

/// Visits the faces of plane k that are normal to `axis` and lie on the patch's surface.
template <class Body>
HOST_DEVICE void for_surface_in_plane(const Layout& layout, int axis, int k, const Body& body) {
  for (int side = 0; side < 2; ++side) {
    Box surface = layout.register_box(axis, side);
    if (axis == 2 && surface.first[2] != k) continue;
    surface.first[2] = k;
    surface.size[2] = 1;
    for_each_cell(surface, Team{}, body);
  }
}

/// `Size` values for each entry of a plane.
template <class Real, int Size, int Entries>
class alignas(kCacheLine) Layer {
 public:
  /// Ones are a harmless state for useless lanes to work on.
  Layer() { values_.fill(1); }

  template <class V>
  HOST_DEVICE V get(std::ptrdiff_t entry, int n) const {
    return load_as<V>(values_.data() + entry + std::ptrdiff_t{n} * Entries);
  }
  template <class V>
  HOST_DEVICE State<V, Size> get(std::ptrdiff_t entry) const {
    return State<V, Size>::from([&](int n) { return get<V>(entry, n); });
  }
  /// The same for a V of any precision.
  template <class V>
  HOST_DEVICE V get_as(std::ptrdiff_t entry, int n) const {
    return converted<V>(get<PackOf<Real, kLanesOf<V>>>(entry, n));
  }
  template <class V>
  HOST_DEVICE State<V, Size> get_as(std::ptrdiff_t entry) const {
    return State<V, Size>::from([&](int n) { return get_as<V>(entry, n); });
  }
  template <class V>
  HOST_DEVICE void put(std::ptrdiff_t entry, const State<V, Size>& state) {
    UNROLL
    for (int n = 0; n < Size; ++n)
      store_to(values_.data() + entry + std::ptrdiff_t{n} * Entries,
               converted<PackOf<Real, kLanesOf<V>>>(state[n]));
  }

 private:
  std::array<Real, std::size_t{Size} * Entries> values_;
};

/// The layers of the last `Depth` planes.
template <class Layer, int Depth>
struct Recent {
  std::array<Layer, Depth> layers;

  HOST_DEVICE Layer& operator[](int k) { return of_fewer<Depth>(k); }
  /// Takes less of the cache.
  template <int Count>
  HOST_DEVICE Layer& of_fewer(int k) {
    return layers[(k + 2 * Count) % Count];
  }
};

/// The shape is that of the fluxes, which are in single precision if it is mixed.
template <class Shape>
struct Workspace {
  using Real = typename Shape::Real;
  using Grid = PlaneGrid<Real, Shape::kDimensions>;
  template <int Size>
  using Of = Layer<Real, Size, Grid::kEntries>;
  using States = Of<Shape::kVariables>;

  Recent<States, 5> primitives;
  Recent<Of<3>, 5> normal_slopes;
  Recent<Of<Shape::kDimensions>, 3> accelerations;
  std::array<States, Shape::kDimensions> lower_states;
  std::array<States, 2> upper_states;  ///< Along x and y.
  Recent<States, 2> ceiling_states;
  /// Fluxes and Courant numbers are those of a cell's lower faces, edges of its lower corner.
  std::array<Recent<States, 2>, Shape::kDimensions> fluxes;
  std::array<Recent<Of<1>, 2>, 3> half_courants, edges;
  Recent<Of<3>, 2> electric_fields;

  /// The upper states of the cells below the lower faces of plane k.
  HOST_DEVICE States& below_faces(int axis, int k) {
    return axis < 2 ? upper_states[axis] : ceiling_states[k - 1];
  }

  /// Allocated at the thread's first patch.
  static Workspace& of_this_thread() {
    static thread_local const auto workspace = std::make_unique<Workspace>();
    return *workspace;
  }
};

}  // namespace dispatch
