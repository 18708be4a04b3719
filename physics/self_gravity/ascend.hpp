// The way up a cycle. Each tile of a grid interpolates the coarser grid's correction onto itself
// and two cells around, and smooths it there. So it reads nothing that another tile writes.
#pragma once

#include <limits>

#include "physics/gravity/potential.hpp"
#include "physics/numerics/columns.hpp"
#include "physics/numerics/slopes.hpp"
#include "physics/self_gravity/cycle.hpp"

namespace dispatch::poisson {

/// The items are the tiles of some nodes of one grid. A leaf adds the correction to its potential.
template <class Real, int Dimensions, int Edge = 0>
struct Ascend {
  using Usual = Ascend<Real, Dimensions, Dimensions == 3 ? kUsualPatch : 0>;
  static constexpr int kLast = Dimensions - 1;
  using Own = Columns<Dimensions, 16>;
  using Wide = Columns<Dimensions, 20>;
  using Coarse = Columns<Dimensions, 12>;
  /// The red or the black cells of `Wide`. Each column has one of them in each pair of planes.
  using Colour = Columns<Dimensions, 20, 10>;
  static constexpr TeamPolicy kTeams{Wide::kThreads, Dimensions == 3 ? 3 : 0};

  PatchTable table;
  Cycle cycle;
  int first;
  Int3 any_size, any_parent_size;  ///< Of a node.

  bool is_usual() const {
    return table.layout.is_usual() && any_size == table.layout.cells().size &&
           any_parent_size == any_size;
  }
  HOST_DEVICE Layout layout() const { return table.layout.known<Dimensions, Edge>(); }
  HOST_DEVICE Int3 size() const { return Edge > 0 ? layout().cells().size : any_size; }
  HOST_DEVICE Int3 parent_size() const { return Edge > 0 ? size() : any_parent_size; }

  HOST_DEVICE void operator()(int item, const Team& team) const {
    constexpr int kSweeps = 2;
    TEAM_SHARED std::array<Sources, 2> sources;
    TEAM_SHARED Leaf leaf;
    TEAM_SHARED std::array<float, Wide::kCells + 3 * kMargin> memory;
    float* colours = memory.data() + kMargin;
    const int tiles = Own::tiles({{}, size()}),
              number = tiles == 1 ? item : small_quotient(item, tiles);
    const GridNode& node = cycle.nodes[first + number];
    const GridNode& parent = cycle.nodes[node.parent];
    const Box tile = Own::tile({{}, size()}, item - number * tiles),
              wide = grown(tile, Dimensions, 2);
    find(sources[0], node, &GridNode::residual, -share(), team);
    find(sources[1], parent, &GridNode::correction, 1, team.after(kDirections));
    const bool is_leaf = node.patch != GridNode::kNone;
    if (is_leaf && team.after(64).lane == 0) leaf = leaf_of(node, parent);
    team.synchronise();

    Residuals residuals;
    load_residuals(sources[0], node, wide, residuals, team);
    Box coarse = grown(coarsened(tile, Dimensions), Dimensions, 2);
    coarse.first = coarse.first + node.corner;
    Coarse::gather(coarse, parent_size(), parent.walls, colours, team,
                   [&](int direction, int cell) {
                     const Source& source = sources[1][direction];
                     return source.factor * in_global_memory(source.array)[cell];
                   });
    if (is_leaf) prefetch_potential(leaf, tile, team);
    team.synchronise();
    interpolate(coarse.size, wide.size, colours, team);
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      relax<0>(wide.size, residuals, colours, team);
      relax<1>(wide.size, residuals, colours, team);
    }
    if (node.correction != nullptr) store(tile, colours, in_global_memory(node.correction), team);
    if (is_leaf) correct(leaf, tile, colours, team);
  }

 private:
  static constexpr float kFactor = Dimensions == 1 ? 1.0F : 1.15F;  ///< Of over-relaxation.
  /// In place of the residual of a cell that keeps its interpolated value.
  static constexpr float kFrozen = std::numeric_limits<float>::infinity();
  /// Frozen cells read this far beyond the colours, and discard it.
  static constexpr int kMargin = Colour::kThreads;
  static constexpr int kBlack = Colour::kCells + kMargin;  ///< From a red cell to its pair.
  /// Times minus their `share`.
  using Residuals = typename Wide::template Private<float>;

  struct alignas(16) Source {
    const float* array;
    float factor;  ///< It changes sign beyond a wall, where the correction is an odd mirror image.
    float absent;  ///< kFrozen if there is no node, and otherwise 0.
  };
  using Sources = std::array<Source, kDirections>;

  /// What one thread looks up for all, before they need it.
  struct Leaf {
    Real* values;
    Real lift;
    float rate_lift;
    float common;  ///< The part of the correction that goes into the patch's offsets.
    int patch;
  };

  HOST_DEVICE Leaf leaf_of(const GridNode& node, const GridNode& parent) const {
    const auto stored = StoredPotential<Real>::in(table, table.records[node.patch].slot);
    const Int3 middle = node.corner + Int3{size()[0] / 4, size()[1] / 4, size()[2] / 4};
    return {stored.values, static_cast<Real>(stored.header->lift),
            static_cast<float>(stored.header->rate_lift),
            parent.correction[Box{{}, parent_size()}.number(middle)], node.patch};
  }

  HOST_DEVICE void prefetch_potential(const Leaf& leaf, const Box& tile, const Team& team) const {
    const auto stored = StoredPotential<Real>::from(layout(), leaf.values);
    for_each_cell({tile.first, {1, tile.size[1], tile.size[2]}}, team, [&](const Int3& row) {
      prefetch(&stored.values[Box{{}, size()}.number(row)]);
      prefetch(&stored.rates[Box{{}, size()}.number(row)]);
    });
  }

  HOST_DEVICE void find(Sources& sources, const GridNode& node, float* GridNode::*array,
                        float factor, const Team& team) const {
    const int reach = direction_reach(Dimensions);
    for (int direction = kSelf - reach + team.lane; direction <= kSelf + reach;
         direction += team.size) {
      const Int3 sides = sides_of(direction);
      float sign = 1;
      UNROLL
      for (int axis = 0; axis < Dimensions; ++axis) {
        if (sides[axis] != 0 && (node.walls >> (2 * axis + (sides[axis] + 1) / 2) & 1) != 0)
          sign = -sign;
      }
      const int other = node.around[direction];
      sources[direction] = other == GridNode::kNone
                               ? Source{node.*array, 0, kFrozen}
                               : Source{cycle.nodes[other].*array, sign * factor, 0};
    }
  }

  HOST_DEVICE void load_residuals(const Sources& sources, const GridNode& node, const Box& wide,
                                  Residuals& residuals, const Team& team) const {
    Wide::each_load_around(
        wide, size(), node.walls, team, [&](const Int3& at, int direction, int cell) {
          const Source& source = sources[direction];
          const float residual =
              multiply_add(source.factor, in_global_memory(source.array)[cell], source.absent);
          int outermost = 0;
          UNROLL
          for (int axis = 0; axis < Dimensions; ++axis) {
            outermost |= int{at[axis] == 0} | int{at[axis] + 1 >= wide.size[axis]};
          }
          residuals[at] = choose(outermost != 0, kFrozen, residual);
        });
  }

  /// In the half of a coarse cell that lies towards `near`.
  HOST_DEVICE static float blend(float far, float own, float near) {
    return 7.0F / 8 * own + (3.0F / 16 * near - 1.0F / 16 * far);
  }

  /// Whether the red cells of a column lie in the odd planes.
  HOST_DEVICE static bool is_odd(const Int3& at) {
    const Int3 column = Wide::on_plane(at, 0);
    return ((column[0] + column[1]) & 1) != 0;
  }

  /// From the coarse values at the start of `colours`, one axis at a time.
  HOST_DEVICE static void interpolate(const Int3& coarse_size, const Int3& wide_size,
                                      float* colours, const Team& team) {
    float* rows = colours + Coarse::kCells;
    const auto row = [&](int j, int k) { return rows + 20 * (j + 12 * k); };
    if constexpr (Dimensions > 1) {
      Coarse::each(moved(coarse_size, 0, -2), team, [&](const Int3& at) {
        const float* from = colours + Coarse::index(at);
        float* pair = row(at[1], at[2]) + 2 * at[0];
        const float below = from[0], own = from[1], above = from[2];
        pair[0] = blend(above, own, below);
        pair[1] = blend(below, own, above);
      });
      team.synchronise();
    }
    using Planes = Columns<Dimensions, 20, 12>;
    typename Planes::template Private<float> planes;
    Planes::each(Wide::on_plane(wide_size, coarse_size[kLast]), team, [&](const Int3& at) {
      if constexpr (Dimensions == 3) {
        const float* own = row(at[1] / 2 + 1, at[2]) + at[0];
        const int near = at[1] % 2 == 0 ? -20 : 20;
        planes[at] = blend(own[-near], *own, own[near]);
      } else {
        planes[at] = Dimensions == 2 ? row(at[1], 0)[at[0]] : colours[at[0]];
      }
    });
    team.synchronise();
    Colour::each(pairs_of(wide_size), team, [&](const Int3& at) {
      const float below = planes[at], own = planes[moved(at, kLast, 1)];
      const float above = planes[moved(at, kLast, 2)];
      const float lower = blend(above, own, below), upper = blend(below, own, above);
      colours[Colour::index(at)] = choose(is_odd(at), upper, lower);
      colours[kBlack + Colour::index(at)] = choose(is_odd(at), lower, upper);
    });
    team.synchronise();
  }

  HOST_DEVICE static Int3 pairs_of(const Int3& extent) {
    return Wide::on_plane(extent, extent[kLast] / 2);
  }

  /// Of a cell's residual that a sweep takes from its correction.
  HOST_DEVICE float share() const {
    const auto weights = cycle.weights_in<float>();
    return kFactor *
           reciprocal(2 * sum_over_axes<Dimensions>([&](int axis) { return weights[axis]; }));
  }

  /// Over-relaxes the red (0) or the black (1) cells.
  template <int Which>
  HOST_DEVICE void relax(const Int3& wide_size, Residuals& residuals, float* colours,
                         const Team& team) const {
    const auto weights = cycle.weights_in<float>();
    const float share = this->share();
    float* mine = colours + Which * kBlack;
    const float* others = colours + (1 - Which) * kBlack;
    Colour::each(pairs_of(wide_size), team, [&](const Int3& at) {
      const int pair = at[kLast], index = Colour::index(at);
      const bool is_upper = is_odd(at) != (Which == 1);
      const float* other = others + index;
#ifdef __CUDA_ARCH__
      const float next = other[is_upper ? Colour::kCount : -Colour::kCount];
#else
      const float next = choose(is_upper, other[Colour::kCount], other[-Colour::kCount]);
#endif
      const float residual = choose(is_upper, residuals[Wide::on_plane(at, 2 * pair + 1)],
                                    residuals[Wide::on_plane(at, 2 * pair)]);
      const float old = mine[index];
      float value = (1 - kFactor) * old + residual;
      UNROLL
      for (int axis = 0; axis < Dimensions; ++axis) {
        const int step = Colour::step(axis);
        value +=
            share * weights[axis] * (axis == kLast ? *other + next : other[-step] + other[step]);
      }
      mine[index] = choose(residual == kFrozen, old, value);
    });
    team.synchronise();
  }

  /// For a place of the tile itself.
  HOST_DEVICE static int pair_index(const Int3& own) {
    const Int3 at = own + -1 * grown({}, Dimensions, 2).first;
    return Colour::index(Wide::on_plane(at, at[kLast] / 2));
  }
  HOST_DEVICE static float correction_at(const float* colours, const Int3& own) {
    const float* red = colours + pair_index(own);
    return choose(((own[0] + own[1] + own[2]) & 1) != 0, red[kBlack], *red);
  }

  HOST_DEVICE void store(const Box& tile, const float* colours, float* array,
                         const Team& team) const {
    const Box cells{{}, size()};
    Own::each(tile.size, team, [&](const Int3& at) {
      array[cells.number(tile.first + at)] = correction_at(colours, at);
    });
  }

  HOST_DEVICE void correct(const Leaf leaf, const Box& tile, const float* colours,
                           const Team& team) const {
    const auto stored = StoredPotential<Real>::from(layout(), in_global_memory(leaf.values));
    const auto ahead = static_cast<Real>(cycle.ahead);
    const auto gain = static_cast<float>(cycle.gain);
    typename Own::template Private<Real> values;
    typename Own::template Private<float> rates;
    typename Own::template PerColumn<Real> total{}, squares{};
    Own::each_load(tile, size(), team, [&](const Int3& at, int cell) {
      values[at] = stored.values[cell];
      rates[at] = stored.rates[cell];
    });
    const Box cells{{}, size()};
    Own::each(tile.size, team, [&](const Int3& at) {
      const float correction = correction_at(colours, at) - leaf.common;
      const int cell = cells.number(tile.first + at);
      const Real value =
          (multiply_add(ahead, static_cast<Real>(rates[at]), values[at]) - leaf.lift) + correction;
      stored.values[cell] = value;
      stored.rates[cell] = (rates[at] - leaf.rate_lift) + gain * correction;
      total[at] += value;
    });

    State<Real, 2> sums{};
    if (cycle.sums != nullptr) {
      add_squares(tile, colours, squares, team);
      sums = Own::sum(tile.size, team, [&](const Int3& at) {
        return State<Real, 2>{total[at], squares[at]};
      });
    }
    if (team.lane != 0) return;
    PotentialHeader& header = *stored.header;
    double offsets = 0;
    if (tile.first == Int3{}) {
      header.offset = stored.offset(cycle.ahead) + header.lift + leaf.common;
      header.rate_offset += header.rate_lift + static_cast<double>(gain) * leaf.common;
      header.time = cycle.time;
      offsets = header.offset * cells.count();
    }
    if (cycle.sums == nullptr) return;
    const PatchRecord& record = table.records[leaf.patch];
    cycle.sums[kPotentialIntegral].add_atomically(table.cell_volume(record) * (offsets + sums[0]));
    cycle.sum(record.key.level, kCorrection).add_atomically(header.mean_density * 2 * sums[1]);
  }

  /// Those of the correction's differences from cell to cell. It takes half of them: one along each
  /// axis from each red cell.
  template <class Squares>
  HOST_DEVICE static void add_squares(const Box& tile, const float* colours, Squares& squares,
                                      const Team& team) {
    Columns<Dimensions, 16, 8>::each(pairs_of(tile.size), team, [&](const Int3& at) {
      const float* red = colours + pair_index(Own::on_plane(at, 2 * at[kLast]));
      squares[at] += sum_over_axes<Dimensions>([&](int axis) {
        const int step = axis == kLast ? 0 : Colour::step(axis);
        return square(static_cast<Real>(red[kBlack + step] - *red));
      });
    });
  }
};

}  // namespace dispatch::poisson
