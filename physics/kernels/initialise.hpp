// Evaluates the initial formulas on a patch of any level.
#pragma once

#include <limits>

#include "physics/kernels/loaded_initial.hpp"
#include "physics/numerics/cfl_rate.hpp"

namespace dispatch {

/// The initial magnetic field on the faces of one patch, consistent with any finer neighbours.
class InitialField {
 public:
  HOST_DEVICE InitialField(const PatchTable& table, int patch, const LoadedInitialState& initial)
      : table_(table), patch_(patch), key_(table.records[patch].key), initial_(initial) {}

  /// On the lower face of a cell along `axis`, or at its centre if that axis is unused.
  OUT_OF_LINE double normal(int axis, const Int3& cell) const {
    const int a = (axis + 1) % 3;
    const int b = (axis + 2) % 3;
    return sampled(axis, cell) + (derivative(b, a, cell) - derivative(a, b, cell));
  }

 private:
  /// The finest level whose samples the faces of coarser ones take the mean of.
  static constexpr int kDeepestSampling = 4;

  /// A coarse face is the mean of its finest parts. Beyond the deepest sampling, that is met from
  /// the other side: the parts of a face are shifted together until they have its value as mean.
  HOST_DEVICE double sampled(int axis, const Int3& cell) const {
    const LoadedFormula& field = initial_.variables[table_.layout.face_variable(axis)];
    const bool varies = axis < table_.layout.dimensions && !field.is(Operation::constant);
    const int depth = varies ? std::min(initial_.levels, int{kDeepestSampling}) - key_.level : 0;
    double value = mean_of_samples(field, axis, cell, 0, depth > 0 ? 1 << depth : 1);
    for (int coarser = 1; coarser <= -depth; ++coarser) {
      value += mean_of_samples(field, axis, cell, coarser, 1) -
               mean_of_samples(field, axis, cell, coarser, 2);
    }
    return value;
  }

  /// In the plane of a cell's face, over the face `coarser` levels up that holds it, with `parts`
  /// samples along each side.
  OUT_OF_LINE double mean_of_samples(const LoadedFormula& field, int axis, const Int3& cell,
                                     int coarser, int parts) const {
    const Box samples{{}, moved(cube(table_.layout.dimensions, parts).size, axis, 1 - parts)};
    const std::int64_t width = std::int64_t{1} << coarser;
    double sum = 0;
    for (int n = 0; n < samples.count(); ++n) {
      Double3 offset{};
      for (int d = 0; d < 3; ++d) {
        const std::int64_t within = (key_.index[d] * table_.layout.patch + cell[d]) % width;
        const double across = static_cast<double>(width) * (samples.cell(n)[d] + 0.5) / parts;
        offset[d] = cell[d] + (d == axis ? 0 : across - static_cast<double>(within));
      }
      sum += field(point_in(table_.domain, key_, offset));
    }
    return sum / samples.count();
  }

  HOST_DEVICE double derivative(int component, int axis, const Int3& cell) const {
    if (axis >= table_.layout.dimensions) return 0;
    if (initial_.vector_potential[component].is(Operation::constant)) return 0;
    // Differences first: the rounding of a mean of A would be a divergence of that over dx.
    const auto change = potential(component, moved(cell, axis, 1)) - potential(component, cell);
    return 0.5 * (change[0] + change[1]) / table_.domain.cell_size(axis, key_.level);
  }

  /// For the two halves of an edge. They differ only if finer patches share it.
  OUT_OF_LINE State<double, 2> potential(int along, const Int3& edge) const {
    const auto sample = [&](double fraction) {
      Double3 offset{1.0 * edge[0], 1.0 * edge[1], 1.0 * edge[2]};
      offset[along] += fraction;
      return initial_.vector_potential[along](point_in(table_.domain, key_, offset));
    };
    if (touches_finer(along, edge)) return {sample(0.25), sample(0.75)};
    const double middle = sample(0.5);
    return {middle, middle};
  }

  HOST_DEVICE bool touches_finer(int along, const Int3& edge) const {
    for (int corner = 0; corner < 4 && along < table_.layout.dimensions; ++corner) {
      const int other = table_.patch_at(
          patch_, moved(moved(edge, (along + 1) % 3, -(corner & 1)), (along + 2) % 3, -corner / 2));
      if (other != kOutside && table_.records[other].key.level > key_.level) return true;
    }
    return false;
  }

  const PatchTable& table_;
  int patch_;
  PatchKey key_;
  LoadedInitialState initial_;
};

template <class Equations>
struct Initialise {
  using Shape = AnyShapeOf<Equations>;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Equations equations;
  LoadedInitialState initial;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const Block<Real> state = table.start<Real>(record);
    constexpr int kSampled = Shape::kVariables - (Shape::kFaces > 0 ? 3 : 0);

    for (int n = kSampled; n < Shape::kVariables; ++n) {
      const InitialField field(table, patch, initial);
      const int axis = table.layout.face_axis(n);
      for_each_cell(table.layout.cells().faces(axis), team, [&](const Int3& at) {
        const double given = field.normal(n - kSampled, at);
        Real& face = state.at(n, at, axis);
        face = static_cast<Real>(initial.preloaded ? face + given : given);
      });
    }
    team.synchronise();

    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      FormulaPoint point = point_in(table.domain, record.key, centre_of(at));
      for (int n = 0;
           initial.preloaded && n < std::max(+Shape::kVariables, table.layout.scalars.end()); ++n) {
        point.state[n] = state.at(n, at);
      }
      const auto stored = Cell<Shape>::read(state, at, table.layout.dimensions).centred();
      const auto w = Shape::Values::from([&](int n) {
        return n < kSampled ? static_cast<Real>(initial.variables[n](point)) : stored[n];
      });
      auto u = equations.conserved(w);
      if constexpr (Equations::kHyperbolic) {
        // Or rounding in the total energy could pass a pressure of 0 for a positive one.
        if (!equations.admissible(w)) u[kSampled - 1] = std::numeric_limits<Real>::quiet_NaN();
      }
      UNROLL
      for (int n = 0; n < kSampled; ++n) state.at(n, at) = u[n];
      for (int n = Shape::kVariables; n < table.layout.scalars.end(); ++n) {
        state.at(n, at) = u[0] * static_cast<Real>(initial.variables[n](point));
        // Only the gas's own variables decide whether a cell has failed.
        if (!std::isfinite(state.at(n, at)))
          state.at(0, at) = std::numeric_limits<Real>::quiet_NaN();
      }
      if constexpr (Adiabatic<Equations>) {
        if (!table.layout.internal_energy.exists()) return;
        state.at(table.layout.internal_energy.first, at) = equations.internal_energy(w);
      }
    });
  }
};

}  // namespace dispatch
