// Loops over a tile of cells that suit both processors. On the GPU each thread takes one column,
// which runs along the last used axis. On the CPU the rows are SIMD loops.
#pragma once

#include <bit>

#include "patches/geometry.hpp"
#include "patches/state.hpp"

#ifdef __CUDACC__
#define SIMD_LOOP
#else
#define SIMD_LOOP _Pragma("omp simd simdlen(8)")  // Wider ones leave too much of a row over.
#endif

namespace dispatch {

/// For an address that has come through shared memory. The GPU can then keep many loads in flight.
template <class T>
HOST_DEVICE T* in_global_memory(T* address) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// Starts to bring memory that is needed soon into the GPU's cache.
HOST_DEVICE void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// `select` for these loops. The host's compiler would load only the chosen value, and so lose
/// SIMD.
HOST_DEVICE float choose(bool condition, float then, float otherwise) {
#ifdef __CUDA_ARCH__
  return condition ? then : otherwise;
#else
  const int mask = -static_cast<int>(condition);
  return std::bit_cast<float>((std::bit_cast<int>(then) & mask) |
                              (std::bit_cast<int>(otherwise) & ~mask));
#endif
}

/// A tile that is `Width` wide, and `Depth` long along its columns. Places count from its corner.
template <int Dimensions, int Width, int Depth = Width>
struct Columns {
  static constexpr int kLast = Dimensions - 1;
  static constexpr int kCount = Dimensions == 1 ? 1 : Dimensions == 2 ? Width : Width * Width;
  static constexpr int kCells = kCount * Depth;
  static constexpr int kThreads = (kCount + 31) / 32 * 32;

  HOST_DEVICE static constexpr int step(int axis) {
    return axis == 0 ? 1 : axis == 1 ? Width : Width * Width;
  }
  HOST_DEVICE static int index(const Int3& at) { return at[0] + Width * (at[1] + Width * at[2]); }
  HOST_DEVICE static Int3 size() { return on_plane(cube(Dimensions, Width).size, Depth); }
  /// The place of the same column at depth k.
  HOST_DEVICE static Int3 on_plane(const Int3& at, int k) {
    return moved(at, kLast, k - at[kLast]);
  }
  /// For a loop in which places beyond `extent` do no harm. On the GPU they spare a branch for
  /// each.
  HOST_DEVICE static Int3 padded(const Int3& extent) {
#ifdef __CUDA_ARCH__
    return on_plane(extent, Depth);
#else
    return extent;
#endif
  }
  /// The number of tiles that cover a box, and one of them.
  HOST_DEVICE static int tiles(const Box& box) { return tiles_over(box, size()).count(); }
  HOST_DEVICE static Box tile(const Box& box, int number) {
    const Box places = tiles_over(box, size());
    // The compiler can work the first case out, but not a division.
    const Int3 place =
        places.count() == places.size[kLast] ? on_plane({}, number) : places.cell(number);
    return intersection(box, tile_of(box, size(), place));
  }
  /// Calls `body(tile)` for all of them. The GPU unrolls as many as are `Known` to be there.
  template <int Known = 1, class Body>
  HOST_DEVICE static void each_tile(const Box& box, const Body& body) {
    const int count = tiles(box);
#ifdef __CUDA_ARCH__
#pragma unroll Known
#endif
    for (int n = 0; n < count; ++n) body(tile(box, n));
  }

  /// A value for each cell that only its column's thread uses. On the GPU they stay in registers.
  template <class T, int Length = Depth>
  class Private {
   public:
#ifdef __CUDA_ARCH__
    HOST_DEVICE T& operator[](const Int3& at) { return values_[Length == 1 ? 0 : at[kLast]]; }

   private:
    std::array<T, Length> values_;
#else
    HOST_DEVICE T& operator[](const Int3& at) {
      return values_[index(Length == 1 ? on_plane(at, 0) : at)];
    }

   private:
    alignas(64) std::array<T, static_cast<std::size_t>(kCount) * Length> values_;
#endif
  };
  template <class T>
  using PerColumn = Private<T, 1>;

  /// Calls `body(place)` for the places within `extent`. Those of a column come in order.
  template <class Body>
  HOST_DEVICE static void each(const Int3& extent, [[maybe_unused]] const Team& team,
                               const Body& body) {
#ifdef __CUDA_ARCH__
    each_column(extent, team, [&](const Int3& column) {
      UNROLL
      for (int k = 0; k < Depth; ++k) {
        if (k < extent[kLast]) body(on_plane(column, k));
      }
    });
#else
    for (int k = 0; k < extent[2]; ++k) {
      for (int j = 0; j < extent[1]; ++j) each_in_row(0, extent[0], j, k, body);
    }
#endif
  }

  /// The same with the first place of each column.
  template <class Body>
  HOST_DEVICE static void each_column(const Int3& extent, const Team& team, const Body& body) {
#ifdef __CUDA_ARCH__
    const Int3 column{Dimensions > 1 ? team.lane % Width : 0,
                      Dimensions > 2 ? team.lane / Width : 0, 0};
    if (team.lane < kCount && column[0] < extent[0] && column[1] < extent[1]) body(column);
#else
    each(on_plane(extent, 1), team, body);
#endif
  }

  /// The same without SIMD, for a body that carries something from one column to the next.
  template <class Body>
  HOST_DEVICE static void in_turn(const Int3& extent, const Team& team, const Body& body) {
#ifdef __CUDA_ARCH__
    each_column(extent, team, body);
#else
    for_each_cell({{}, on_plane(extent, 1)}, team, body);
#endif
  }

  /// Calls `body(place, number)` with the number of each place of `box` in an array of that
  /// `size`. On the GPU a place beyond the box may get that of the column's last, so that no
  /// branch keeps the loads apart.
  template <class Body>
  HOST_DEVICE static void each_load(const Box& box, const Int3& size, const Team& team,
                                    const Body& body) {
    const Box array{{}, size};
#ifdef __CUDA_ARCH__
    each(padded(box.size), team, [&](const Int3& at) {
      body(at, array.number(box.first + on_plane(at, std::min(at[kLast], box.size[kLast] - 1))));
    });
#else
    each(box.size, team, [&](const Int3& at) { body(at, array.number(box.first + at)); });
#endif
  }

  /// The same for a box that reaches into the arrays around: `body(place, direction, number)`.
  /// Beyond the faces in `mirrors`, the number is that of the mirror image.
  template <class Body>
  HOST_DEVICE static void each_load_around(const Box& box, const Int3& size, unsigned mirrors,
                                           [[maybe_unused]] const Team& team, const Body& body) {
    struct Source {
      int direction, number;
    };
    const auto along = [&](int axis, int place) -> Source {
      const int index = box.first[axis] + place, edge = size[axis], side = side_of(index, edge);
      const bool mirrored = side != 0 && (mirrors >> (2 * axis + (side > 0 ? 1 : 0)) & 1) != 0;
      const int within = index - side * edge;
      const int stride = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
      return {side * (axis == 0   ? 1
                      : axis == 1 ? 3
                                  : 9),
              (mirrored ? edge - 1 - within : within) * stride};
    };
    const auto load = [&](const Int3& at, const Source& x, const Source& y, const Source& z) {
      body(at, kSelf + x.direction + y.direction + z.direction, x.number + y.number + z.number);
    };
#ifdef __CUDA_ARCH__
    each(padded(box.size), team, [&](const Int3& at) {
      const Int3 place = on_plane(at, std::min(at[kLast], box.size[kLast] - 1));
      load(at, along(0, place[0]), along(1, place[1]), along(2, place[2]));
    });
#else
    const int first = std::max(0, -box.first[0]);
    const int end = std::min(box.size[0], size[0] - box.first[0]);
    for (int k = 0; k < box.size[2]; ++k) {
      for (int j = 0; j < box.size[1]; ++j) {
        const Source y = along(1, j), z = along(2, k);
        for (int i = 0; i < first; ++i) load({i, j, k}, along(0, i), y, z);
        each_in_row(first, end, j, k, [&](const Int3& at) {
          load(at, {0, box.first[0] + at[0]}, y, z);
        });
        for (int i = end; i < box.size[0]; ++i) load({i, j, k}, along(0, i), y, z);
      }
    }
#endif
  }

  /// Fills a tile with `value(direction, number)`, as above.
  template <class T, class Value>
  HOST_DEVICE static void gather(const Box& box, const Int3& size, unsigned mirrors, T* tile,
                                 const Team& team, const Value& value) {
#ifdef __CUDA_ARCH__
    // A store between two loads would make the second wait for the first.
    Private<T> values;
    each_load_around(box, size, mirrors, team, [&](const Int3& at, int direction, int number) {
      values[at] = value(direction, number);
    });
    each(padded(box.size), team, [&](const Int3& at) { tile[index(at)] = values[at]; });
#else
    each_load_around(box, size, mirrors, team, [&](const Int3& at, int direction, int number) {
      tile[index(at)] = value(direction, number);
    });
#endif
  }

  /// Combines `value(first place)` of the columns, and zeros, in a fixed order. All threads call it
  /// and get the result.
  template <class Value, class Combine>
  HOST_DEVICE static auto reduce(const Int3& extent, const Team& team, const Value& value,
                                 const Combine& combine) {
    decltype(value(extent)) result{};
    in_turn(extent, team, [&](const Int3& at) { result = combine(result, value(at)); });
    return team.reduce(result, combine);
  }
  template <class Value>
  HOST_DEVICE static auto sum(const Int3& extent, const Team& team, const Value& value) {
    return reduce(extent, team, value, [](const auto& a, const auto& b) { return a + b; });
  }

  /// The sum of what all threads hold. For many values it takes fewer instructions than `sum`.
  template <class T, int Size>
  HOST_DEVICE static State<T, Size> sum_over_team(const State<T, Size>& own,
                                                  [[maybe_unused]] const Team& team) {
#ifdef __CUDA_ARCH__
    struct alignas(16) Four : State<T, 4> {};
    __shared__ Four rows[Size][kThreads / 4 + 1];
    __shared__ State<T, Size> sums;
    UNROLL
    for (int n = 0; n < Size; ++n) rows[n][team.lane / 4][team.lane % 4] = own[n];
    team.synchronise();
    if (team.lane < Size) {
      State<T, 4> sum{};
      UNROLL
      for (int n = 0; n < kThreads / 4; ++n) sum = sum + Four(rows[team.lane][n]);
      sums[team.lane] = (sum[0] + sum[1]) + (sum[2] + sum[3]);
    }
    team.synchronise();
    return sums;
#else
    return own;
#endif
  }

 private:
  template <class Body>
  HOST_DEVICE static void each_in_row(int first, int end, int j, int k, const Body& body) {
    const auto call = [&](int i) { body(Int3{i, j, k}); };
    if constexpr (Dimensions == 1) {  // The row is then one column.
      for (int i = first; i < end; ++i) call(i);
    } else {
      SIMD_LOOP
      for (int i = first; i < end; ++i) call(i);
    }
  }
};

}  // namespace dispatch
