#include "physics/scalars/sweep.hpp"

#include "physics/cpu/workspace.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/numerics/flux_recorder.hpp"
#include "physics/scalars/scheme.hpp"

namespace dispatch {
namespace {

/// One scalar of one patch: plane after plane, a SIMD pack of cells at a time.
template <class Real, int Dimensions>
class ScalarSweep {
  using One = Shape<Real, 1, Dimensions, false>;
  using V = RowPack<Real>;
  using Grid = PlaneGrid<Real, Dimensions, kLanesOf<V>>;
  template <int Size>
  using Of = Layer<Real, Size, Grid::kEntries>;

  struct Planes {
    /// The density, the fraction and the velocity.
    Recent<Of<2 + Dimensions>, 3> gas;
    /// The inverse density, then the centre and the half slope along each axis.
    Recent<Of<1 + 2 * Dimensions>, 2> lines;
    std::array<Recent<Of<1>, 2>, Dimensions> fluxes;
  };

 public:
  ScalarSweep(const PatchTable& table, int patch, int scratch_slot, const CoupledFields& fields,
              Real steepness)
      : layout_(table.layout),
        grid_(table.layout.patch),
        end_(table.end<Real>(table.records[patch])),
        excesses_(table.in_cells<Real>(scratch_slot, fields.slope_excess)),
        mass_fluxes_(table.on_faces<Real, Dimensions>(scratch_slot, fields.mass_flux)),
        recorder_{table, table.records[patch].slot, table.records[patch].register_faces},
        spacing_(Spacing<Real>::of(table, table.records[patch])),
        steepness_(steepness) {
    views_.find(table, patch, scratch_slot, Team{});
  }

  void run(int variable) {
    variable_ = variable;
    constexpr int kAbove = Dimensions == 3 ? 1 : 0;
    const int planes = layout_.cells().size[2];
    for (int k = -2 * kAbove; k < 0; ++k) gather(k);
    for (int k = -kAbove; k < planes + kAbove; ++k) {
      gather(k + kAbove);
      predict(k);
      if (k >= 0 && k < planes) solve_faces<0>(k);
      if constexpr (Dimensions > 1) {
        if (k >= 0 && k < planes) solve_faces<1>(k);
      }
      if constexpr (Dimensions > 2) {
        if (k >= 0) solve_faces<2>(k);
      }
      if (k >= kAbove) update(k - kAbove);
    }
  }

 private:
  static Planes& planes_of_this_thread() {
    static thread_local const auto planes = std::make_unique<Planes>();
    return *planes;
  }

  SWEEP_LOOP void gather(int k) {
    auto& gas = planes_.gas[k];
    const Grid grid = grid_;
    const int variable = variable_;
    for_plane_of_views<kLanesOf<V>>(
        views_, grid.edge(), k, [&]<class Part>(const auto& view, const Int3& at) {
          gas.put(grid.entry(at), State<Part, 2 + Dimensions>::from([&](int n) {
                    return load_as<Part>(&view.at(n == 0 ? 0 : n == 1 ? variable : n - 1, at));
                  }));
        });
    grid.for_entries(grid.plane(k, kHalo, kHalo), [&](int c) {
      const auto u = gas.template get<V>(c);
      const V volume = reciprocal(u[0]);
      gas.put(c, State<V, 2 + Dimensions>::from([&](int n) {
                return n == 0 ? u[0] : n == 1 ? quotient(u[1], u[0]) : volume * u[n];
              }));
    });
  }

  SWEEP_LOOP void predict(int k) {
    const Grid grid = grid_;
    const Spacing<Real> spacing = spacing_;
    const V steepness = steepness_;
    const std::array gas{&planes_.gas[k - 1], &planes_.gas[k], &planes_.gas[k + 1]};
    auto& lines = planes_.lines[k];
    const int margin = grid.in_patch(k) ? 1 : 0;
    const bool in_group = layout_.is_fraction(variable_);
    grid.for_entries(grid.plane(k, margin, margin), [&](int c) {
      const auto dyed = [&](int axis, int side) {
        const auto* plane = gas[axis == 2 ? 1 + side : 1];
        const int entry = c + side * grid.step(axis);
        return Dyed<V>{plane->template get<V>(entry, 0), plane->template get<V>(entry, 1)};
      };
      Group<V, Dimensions> group;
      // A block with a halo is laid out as the planes are.
      if (in_group) group = group.of(layout_, variable_, excesses_, {c - grid.entry({}), 0, k});
      const FractionProfile<V, Dimensions> profile(dyed(0, 0), dyed,
                                                   State<V, Dimensions>::from([&](int axis) {
                                                     return gas[1]->template get<V>(c, 2 + axis);
                                                   }),
                                                   group, steepness, spacing);
      lines.put(c, State<V, 1 + 2 * Dimensions>::from([&](int n) {
                  if (n == 0) return profile.along(0).inverse_density;
                  const FractionLine<V> line = profile.along((n - 1) / 2);
                  return n % 2 == 1 ? line.centre : line.half_slope;
                }));
    });
  }

  template <int Axis>
  SWEEP_LOOP void solve_faces(int k) {
    const Grid grid = grid_;
    const auto mass_fluxes = mass_fluxes_;
    const V dt_over_dx = spacing_.dt_over_dx[Axis];
    const auto &below = planes_.lines[Axis == 2 ? k - 1 : k], &above = planes_.lines[k];
    auto& fluxes = planes_.fluxes[Axis][k];
    for_packs<kLanesOf<V>>(
        grid.plane(k).faces(Axis < 2 ? Axis : kCellCentred), [&](const Int3& at) {
          const int c = grid.entry(at);
          const V mass_flux = load_as<V>(&mass_fluxes.at(Axis, at));
          const auto of_donor = [&](int n) {
            return select(mass_flux >= V(0), below.template get<V>(c - grid.step(Axis), n),
                          above.template get<V>(c, n));
          };
          const FractionLine<V> donor{of_donor(1 + 2 * Axis), of_donor(2 + 2 * Axis), of_donor(0)};
          fluxes.put(c, State<V, 1>{scalar_flux(mass_flux, donor, dt_over_dx)});
        });
    if (recorder_.faces == 0) return;
    for_surface_in_plane(layout_, Axis, k, [&](const Int3& at) {
      recorder_.scalar(Axis, at, variable_, fluxes.template get<Real>(grid.entry(at), 0));
    });
  }

  SWEEP_LOOP void update(int k) {
    const Grid grid = grid_;
    const Spacing<Real> spacing = spacing_;
    const Block<Real> start = views_.blocks[kSelf], end = end_;
    const int variable = variable_;
    auto& fluxes = planes_.fluxes;
    for_packs<kLanesOf<V>>(grid.plane(k), [&](const Int3& at) {
      const int c = grid.entry(at);
      const auto outflow = [&](int axis) {
        return fluxes[axis][axis == 2 ? k + 1 : k].template get<V>(c + grid.step(axis), 0) -
               fluxes[axis][k].template get<V>(c, 0);
      };
      store_to(&end.at(variable, at),
               updated_scalar<Dimensions>(load_as<V>(&start.at(variable, at)), outflow, spacing));
    });
  }

  const Layout& layout_;
  Grid grid_;
  Planes& planes_ = planes_of_this_thread();
  Views<One> views_;
  Block<Real> end_, excesses_;
  OnFaces<Real, Dimensions> mass_fluxes_;
  FluxRecorder<One> recorder_;
  Spacing<Real> spacing_;
  Real steepness_;
  int variable_ = 0;
};

}  // namespace

void sweep_scalars(const Job& job, const CoupledFields& fields, double steepness) {
  const FlushSubnormals flushing;
  const FieldPlace scalars = job.table.layout.scalars;
  with_shape(job.table.layout, [&]<class One>(One) {
    using Real = typename One::Real;
    for (int item = 0; item < job.bunch.count; ++item) {
      ScalarSweep<Real, One::kDimensions> sweep(job.table, job.bunch.patches[item],
                                                job.bunch.first_scratch + item, fields,
                                                static_cast<Real>(steepness));
      for (int n = scalars.first; n < scalars.end(); ++n) sweep.run(n);
    }
  });
}

}  // namespace dispatch
