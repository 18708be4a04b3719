// One substep of one patch on the CPU: plane after plane, a SIMD pack of cells at a time.
#pragma once

#include "physics/cpu/sweeps.hpp"
#include "physics/cpu/workspace.hpp"
#include "physics/numerics/flux_recorder.hpp"
#include "physics/numerics/muscl_hancock.hpp"

// Every loop is one function with the formulas inlined into it.
#define SWEEP_LOOP __attribute__((noinline, flatten))

namespace dispatch {

template <class Scheme>
class Sweep {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  static constexpr int kDimensions = Shape::kDimensions;
  static constexpr bool kHasEdges = Shape::kFaces > 1;
  static constexpr int kWidth = DISPATCH_VECTORISE ? kVectorBytes / sizeof(Real) : 1;
  using V = PackOf<Real, kWidth>;
  using Values = State<V, Shape::kVariables>;

 public:
  Sweep(const Scheme& scheme, const PatchTable& table, int patch, int scratch_slot)
      : scheme_(scheme),
        table_(table),
        patch_(patch),
        edge_(table.layout.patch),
        work_(Workspace<Shape>::for_patch(edge_)),
        spacing_(Spacing<Real>::of(table, table.records[patch])),
        recorder_{table, table.records[patch].slot, table.records[patch].register_faces},
        start_(table.start<Real>(table.records[patch])),
        end_(table.end<Real>(table.records[patch])),
        mass_fluxes_(table.mass_fluxes<Real>(scratch_slot)),
        accelerations_(table.accelerations<Real>(scratch_slot)) {
    views_.find(table, patch, scratch_slot, Team{});
  }

  void run() {
    if constexpr (kDimensions == 3) {
      gather(-2);
      gather(-1);
      for (int k = -1; k <= edge_; ++k) {
        gather(k + 1);
        predict(k);
        solve_plane(k);
        if constexpr (kHasEdges) {
          if (k >= 0) update_faces<2>(k);
        }
        if (k > 0) update_plane(k - 1);
      }
    } else {
      gather(0);
      predict(0);
      solve_plane(0);
      update_plane(0);
    }
    table_.rates[patch_] = rate_;
  }

 private:
  bool in_patch(int k) const { return k >= 0 && k < edge_; }

  void solve_plane(int k) {
    if (kHasEdges || in_patch(k)) {
      solve_faces<0>(k);
      if constexpr (kDimensions > 1) solve_faces<1>(k);
    }
    if constexpr (kDimensions == 3) {
      if (k < 0) return;
      solve_faces<2>(k);
      if constexpr (kHasEdges) {
        solve_edges<0>(k);
        solve_edges<1>(k);
      }
    }
    if constexpr (kHasEdges) {
      if (in_patch(k)) solve_edges<2>(k);
    }
  }

  void update_plane(int k) {
    if constexpr (Shape::kFaces > 0) update_faces<0>(k);
    if constexpr (Shape::kFaces > 1) update_faces<1>(k);
    update_cells(k);
  }

  /// The cells of plane k, grown by a margin along x and y.
  HOST_DEVICE Box plane(int k, int x_margin = 0, int y_margin = 0) const {
    const int rows = kDimensions > 1 ? edge_ + 2 * y_margin : 1;
    return {{-x_margin, kDimensions > 1 ? -y_margin : 0, k}, {edge_ + 2 * x_margin, rows, 1}};
  }
  HOST_DEVICE int entry(const Int3& at) const { return work_.entry(at[0], at[1]); }
  HOST_DEVICE int step(int axis) const { return axis == 0 ? 1 : axis == 1 ? work_.pitch : 0; }

  /// Visits the packs of workspace entries that cover a box. Rows that are no whole number of packs
  /// are joined into one run, at the cost of some useless lanes between them.
  template <class Body>
  HOST_DEVICE void for_entries(const Box& box, const Body& body) const {
    const bool by_rows = box.size[0] % kWidth == 0;
    const int pitch = work_.pitch;
    const int length = by_rows ? box.size[0] : box.size[0] + (box.size[1] - 1) * pitch;
    for (int row = 0; row < (by_rows ? box.size[1] : 1); ++row) {
      const int first = entry(box.first) + row * pitch;
      for (int c = first; c < first + length; c += kWidth) body(c);
    }
  }

  /// Visits packs that lie wholly in a box. The last of a row may overlap the one before it.
  template <int Width, class Body>
  HOST_DEVICE static void for_packs(const Box& box, const Body& body) {
    for (int j = 0; j < box.size[1]; ++j) {
      for (int i = 0; i < box.size[0]; i += Width) {
        body(box.first + Int3{std::min(i, box.size[0] - Width), j, 0});
      }
    }
  }

  /// Copies plane k and its halo from the views, and makes it primitive.
  SWEEP_LOOP void gather(int k) {
    const int layer = direction_of({0, 0, side_of(k, edge_)});
    const int reach = direction_reach(std::min(kDimensions, 2));
    for (int direction = layer - reach; direction <= layer + reach; ++direction) {
      Box box = slab(kDimensions, edge_, direction, kHalo);
      box.first[2] = k;
      if (sides_of(direction)[0] == 0) {
        copy_in<kWidth>(views_.blocks[direction], box);
      } else {
        copy_in<std::min(kWidth, kHalo)>(views_.blocks[direction], box);
      }
    }
    const auto primitives = work_.primitives[k];
    const auto equations = scheme_.equations;
    for_entries(plane(k, kHalo, kHalo), [&](int c) {
      primitives.put(c, equations.primitive(primitives.template get<V>(c)));
    });
  }

  template <int Width>
  HOST_DEVICE void copy_in(const Block<Real> view, const Box& box) {
    using Part = PackOf<Real, Width>;
    const auto primitives = work_.primitives[box.first[2]];
    const auto normal_slopes = work_.normal_slopes[box.first[2]];
    for_packs<Width>(box, [&](const Int3& at) {
      State<Part, 3> slopes{};
      primitives.put(entry(at), State<Part, Shape::kVariables>::from([&](int n) {
                       const int axis = Shape::face_axis(n);
                       const Part lower = load_as<Part>(&view.at(n, at, axis));
                       if (axis == kCellCentred) return lower;
                       const Part upper = load_as<Part>(&view.at(n, moved(at, axis, 1), axis));
                       slopes[axis] = Part(0.5) * (upper - lower);
                       return Part(0.5) * (lower + upper);
                     }));
      if constexpr (Shape::kFaces > 0) normal_slopes.put(entry(at), slopes);
    });
  }

  SWEEP_LOOP void predict(int k) {
    const Scheme scheme = scheme_;
    const Spacing<Real> spacing = spacing_;
    const std::array primitives{work_.primitives[k - 1], work_.primitives[k],
                                work_.primitives[k + 1]};
    const int margin = kHasEdges || in_patch(k) ? 1 : 0;
    // Accelerations are laid out as the workspace is.
    const auto in_corner = Gravity<V, Real>::in(accelerations_, plane(k, kHalo, kHalo).first);
    for_entries(plane(k, margin, margin), [&](int c) {
      Gravity<V, Real> gravity = in_corner;
      if (gravity.at_cell != nullptr) gravity.at_cell += c;
      const auto neighbour = [&](int axis, int side) {
        return primitives[axis == 2 ? 1 + side : 1].template get<V>(c + side * step(axis));
      };
      const auto profile = scheme.predict(
          primitives[1].template get<V>(c), neighbour, work_.normal_slopes[k].template get<V>(c),
          gravity, spacing, [&](const MaskOf<V>& cells) { count_fallbacks(cells, c, k); });
      UNROLL
      for (int axis = 0; axis < kDimensions; ++axis) {
        work_.lower_states[axis][k].put(c, profile.lower(axis));
        upper_states(axis, k).put(c, profile.upper(axis));
      }
      if constexpr (kHasEdges) {
        work_.electric_fields[k].put(
            c, State<V, 3>::from([&](int along) { return electric_field(profile.centre, along); }));
      }
    });
  }

  HOST_DEVICE auto upper_states(int axis, int k) const {
    return axis == 2 ? work_.ceiling_states[k] : work_.upper_states[axis][k];
  }

  void count_fallbacks(const MaskOf<V>& flattened, int first_entry, int k) const {
    for (int lane = 0; lane < kWidth; ++lane) {
      const int i = (first_entry + lane) % work_.pitch - kHalo;
      const int j = (first_entry + lane) / work_.pitch - (kDimensions > 1 ? kHalo : 0);
      const bool own = in_patch(i) && in_patch(k) && j >= 0 && j < plane(0).size[1];
      if (own && lane_of(flattened, lane)) count_up(&table_.tally->fallbacks, 1);
    }
  }

  template <int Axis>
  SWEEP_LOOP void solve_faces(int k) {
    const Scheme scheme = scheme_;
    const Spacing<Real> spacing = spacing_;
    const auto below = upper_states(Axis, k - 1);
    const auto above = work_.lower_states[Axis][k];
    const auto fluxes = work_.fluxes[Axis][k];
    const auto weights = work_.weights[Axis][k];
    // Edge fields need the faces of the ring around the patch too.
    Box faces = plane(k, kHasEdges && Axis != 0, kHasEdges && Axis != 1);
    if constexpr (Axis < 2) faces = faces.faces(Axis);
    for_entries(faces, [&](int c) {
      const Values left = below.template get<V>(c - step(Axis));
      const Values right = above.template get<V>(c);
      const Values flux = scheme.flux(Axis, left, right, spacing);
      fluxes.put(c, flux);
      if constexpr (kHasEdges) {
        weights.put(
            c, State<V, 1>{upwind_weight(flux[0], left[0], right[0], V(spacing.dt_over_dx[Axis]))});
      }
    });
    if (Axis == 2 || in_patch(k)) record_fluxes<Axis>(k);
  }

  template <int Axis>
  HOST_DEVICE void record_fluxes(int k) {
    const auto fluxes = work_.fluxes[Axis][k];
    if (mass_fluxes_.data != nullptr) {
      for_packs<kWidth>(plane(k).faces(Axis), [&](const Int3& at) {
        store_to(&mass_fluxes_.at(Axis, at, Axis), fluxes.template get<V>(entry(at), 0));
      });
    }
    for (int side = 0; side < 2 && recorder_.faces != 0; ++side) {
      Box surface = table_.layout.register_box(Axis, side);
      if (Axis == 2 && surface.first[2] != k) continue;
      surface.first[2] = k;
      surface.size[2] = 1;
      for_each_cell(surface, Team{}, [&](const Int3& at) {
        recorder_.flux(Axis, at, fluxes.template get<Real>(entry(at)));
      });
    }
  }

  template <int Along>
  SWEEP_LOOP void solve_edges(int k) {
    constexpr int kA = (Along + 1) % 3;
    constexpr int kB = (Along + 2) % 3;
    Box box = plane(k).faces(kA).faces(kB);
    box.size[2] = 1;
    const auto edges = work_.edges[Along][k];
    for_entries(box, [&](int c) {
      const auto face = [&](int axis, int across, int back) {
        const int layer = across == 2 ? k - back : k;
        const int at = c - back * step(across);
        const Values flux = work_.fluxes[axis][layer].template get<V>(at);
        return FaceField<V>{electric_field_of_flux(flux, axis, Along),
                            work_.weights[axis][layer].template get<V>(at, 0)};
      };
      const auto cell = [&](int back_a, int back_b) {
        const int layer = k - (kA == 2 ? back_a : kB == 2 ? back_b : 0);
        return work_.electric_fields[layer].template get<V>(
            c - back_a * step(kA) - back_b * step(kB), Along);
      };
      edges.put(
          c, State<V, 1>{edge_field<V>({{face(kA, kB, 1), face(kA, kB, 0)},
                                        {face(kB, kA, 1), face(kB, kA, 0)},
                                        {{{cell(1, 1), cell(0, 1)}, {cell(1, 0), cell(0, 0)}}}})});
    });
    if (recorder_.faces == 0) return;
    for_each_cell(box, Team{}, [&](const Int3& at) {
      recorder_.edge(Along, at, edges.template get<Real>(entry(at), 0));
    });
  }

  template <int Axis>
  SWEEP_LOOP void update_faces(int k) {
    constexpr int kVariable = Shape::face_variable(Axis);
    for_packs<kWidth>(plane(k).faces(Axis), [&](const Int3& at) {
      const auto difference = [&](int along, int across) {
        auto& edges = work_.edges[along];
        return edges[across == 2 ? k + 1 : k].template get<V>(entry(at) + step(across), 0) -
               edges[k].template get<V>(entry(at), 0);
      };
      store_to(&end_.at(kVariable, at, Axis),
               advance_face<kDimensions>(load_as<V>(&start_.at(kVariable, at, Axis)), Axis,
                                         difference, spacing_.dt_over_dx));
    });
  }

  /// The faces of the plane must be up to date, since the new rate depends on them.
  SWEEP_LOOP void update_cells(int k) {
    const Scheme scheme = scheme_;
    const Spacing<Real> spacing = spacing_;
    V rates = V(0);
    for_packs<kWidth>(plane(k), [&](const Int3& at) {
      const auto outflow = [&](int axis) {
        auto& fluxes = work_.fluxes[axis];
        return fluxes[axis == 2 ? k + 1 : k].template get<V>(entry(at) + step(axis)) -
               fluxes[k].template get<V>(entry(at));
      };
      Values u = Scheme::update(Values::from([&](int n) { return load_as<V>(&start_.at(n, at)); }),
                                outflow, spacing);
      UNROLL
      for (int n = 0; n < Shape::kVariables; ++n) {
        const int axis = Shape::face_axis(n);
        if (axis == kCellCentred) {
          store_to(&end_.at(n, at), u[n]);
        } else {
          u[n] = V(0.5) * (load_as<V>(&end_.at(n, at, axis)) +
                           load_as<V>(&end_.at(n, moved(at, axis, 1), axis)));
        }
      }
      rates = max(rates, scheme.rate(u, spacing));
    });
    for (int lane = 0; lane < kWidth; ++lane) rate_ = max(rate_, lane_of(rates, lane));
  }

  const Scheme& scheme_;
  const PatchTable& table_;
  int patch_, edge_;
  Workspace<Shape>& work_;
  Spacing<Real> spacing_;
  FluxRecorder<Shape> recorder_;
  Block<Real> start_, end_, mass_fluxes_, accelerations_;
  Views<Shape> views_;
  Real rate_ = 0;
};

template <class Equations, InstructionSet Set>
void CpuSweeps<Equations, Set>::advance(const Equations& equations,
                                        typename Equations::Real steepness, const PatchTable& table,
                                        const Bunch& bunch) {
  const FlushSubnormals flushing;
  const auto sweep_all = [&]<class Scheme>(const Scheme& scheme) {
    for (int item = 0; item < bunch.count; ++item) {
      Sweep<Scheme>(scheme, table, bunch.patches[item], bunch.first_scratch + item).run();
    }
  };
  switch (table.layout.dimensions) {
    case 1: return sweep_all(MusclHancock<Equations, 1>{equations, steepness});
    case 2: return sweep_all(MusclHancock<Equations, 2>{equations, steepness});
    default: return sweep_all(MusclHancock<Equations, 3>{equations, steepness});
  }
}

}  // namespace dispatch

#undef SWEEP_LOOP
