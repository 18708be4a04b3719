// One evaluation of all diffusion, which takes a patch from its start to its end state.
#pragma once

#include "patches/patch_part.hpp"
#include "physics/diffusion/tile.hpp"
#include "physics/gas/gas_law.hpp"
#include "physics/integrands.hpp"
#include "physics/kernels/formula_points.hpp"
#include "physics/numerics/constrained_transport.hpp"

namespace dispatch::diffusion {

/// The stage's change is `dt` times the rate of change, plus `memory` times that of the last stage.
struct Stage {
  double dt = 0, memory = 0;
  bool is_first = true;
  bool has_others = false;  ///< Then it keeps its change, and the first keeps the state too.
};

/// What the stages of a superstep have found.
struct StageTally {
  /// The inverse of the longest stable explicit step: in the first stage, and in any.
  double first_rate = 0, rate = 0;
  double bad_process = 0;    ///< One more than that whose coefficient was negative or not finite.
  double is_near_floor = 0;  ///< Not 0 if a cell may have lost its internal energy.
  ExactSum entered;          ///< The energy that has come in through open sides.
};

struct LawOfRun {
  Processes processes;
  std::array<double, kProcesses> constants{};
  LoadedFormulas coefficients;
  double saturation = 0;
  GasLaw gas;
  FieldPlace workspace, changes, origins;  ///< Scratch, and two cached copies of what changes.
};

struct Law : LawOfRun {
#ifdef DISPATCH_KNOWN_PROCESSES
  // In a kernel that is compiled for one run, a constant hides the member.
  static constexpr Processes processes DISPATCH_KNOWN_PROCESSES;
#endif

  /// A cached copy, in which `place_of` gives each variable's number.
  template <class Real>
  HOST_DEVICE Block<Real> copy(const PatchTable& table, const PatchRecord& record,
                               FieldPlace field) const {
    Block<Real> block = table.start<Real>(record);
    block.data = table.cached<Real>(record, field);
    return block;
  }
  HOST_DEVICE int place_of(const Layout& layout, int variable) const {
    return count_bits(processes.variables(layout) & ((1U << variable) - 1));
  }
};

template <class V, int Dimensions>
class PatchDiffusion {
  using Real = RealOf<V>;
  using One = Shape<Real, 1, Dimensions, false>;
  using Tile = diffusion::Tile<V, Dimensions>;

 public:
  HOST_DEVICE PatchDiffusion(const PatchTable& table, const PatchRecord& record, const Law& law,
                             const Stage& stage, const Views<One>& views, const Team& team)
      : table_(table),
        record_(record),
        law_(law),
        stage_(stage),
        views_(views),
        team_(team),
        start_(table.start<Real>(record)),
        end_(table.end<Real>(record)),
        changes_(law.copy<Real>(table, record, law.changes)),
        inverse_dx_(inverse_dx_of<Real>(table, record)),
        faces_(record.register_faces) {}

  HOST_DEVICE void march(Tile tile) {
    const int planes = Dimensions == 3 ? table_.layout.patch : 1;
    if constexpr (Dimensions == 3) load(tile, -1);
    NO_UNROLL
    for (; tile.plane < planes; ++tile.plane) {
      load(tile, tile.plane + (Dimensions == 3 ? 1 : 0));
      team_.synchronise();
      if (has(kResistivity)) {
        tile.for_places(tile.solved(),
                        [&]<class W>(W, const Int3& at) { solve_edges<W>(tile, at); });
        team_.synchronise();
      }
      tile.for_places(tile.solved(), [&]<class W>(W, const Int3& at) { solve_faces<W>(tile, at); });
      team_.synchronise();
      tile.for_places(tile.owned(0), [&]<class W>(W, const Int3& at) { update_cell<W>(tile, at); });
      if (has(kResistivity)) update_field(tile);
      if (faces_ != 0) keep_surface(tile);
    }
  }

  /// All threads call it.
  HOST_DEVICE void add_to(StageTally& tally) const {
    const auto raise = [&](double& largest, Real value) {
      raise_to(&largest, value > largest ? value : 0, team_);
    };
    raise(tally.rate, rate_);
    if (stage_.is_first) raise(tally.first_rate, rate_);
    if (bad_process_ > 0 && stage_.is_first) raise_to(&tally.bad_process, bad_process_);
    if (bad_process_ > 0) raise_to(&tally.rate, std::numeric_limits<double>::infinity());
    if (is_near_floor_) raise_to(&tally.is_near_floor, 1);
    if ((faces_ & table_.domain.open_faces(record_.key)) == 0) return;
    add_over_team<1>(team_, {entered_}, table_.cell_volume(record_), &tally.entered);
  }

 private:
  HOST_DEVICE bool has(int process) const { return law_.processes.has(process); }
  HOST_DEVICE bool heats() const { return law_.processes.heats(table_.layout); }
  HOST_DEVICE bool carries_heat() const {
    return heats() && table_.layout.internal_energy.exists();
  }
  HOST_DEVICE int scalars() const { return has(kMixing) ? table_.layout.scalars.components : 0; }

  /// `mean(value)` takes the mean of a value over the cells around a face or an edge.
  template <class W, class Mean>
  HOST_DEVICE W coefficient(const Tile& tile, int process, const Mean& mean) const {
    if (!law_.processes.varies(process)) return W(static_cast<Real>(law_.constants[process]));
    return mean(coefficient_place(tile, process));
  }
  HOST_DEVICE int coefficient_place(const Tile& tile, int process) const {
    return tile.work.coefficients + count_bits(law_.processes.varying & ((1U << process) - 1));
  }

  // Loading.

  HOST_DEVICE const Block<Real>& view(const Int3& at) const {
    return views_.blocks[direction_of(at, table_.layout.patch)];
  }

  HOST_DEVICE void load(const Tile& tile, int z) {
    constexpr int kPlanesAhead = 2;
    if (Dimensions == 3 && z + kPlanesAhead < table_.layout.patch) {
      const Box ahead{moved(tile.solved().first, 2, z + kPlanesAhead - tile.plane),
                      {table_.layout.patch, tile.work.rows, 1}};
      prefetch(start_, ahead, table_.layout.variables, team_);
      if (!stage_.is_first) prefetch(changes_, ahead, law_.changes.components, team_);
    }
    tile.for_places(tile.loaded(z), [&]<class W>(W, const Int3& at) { load_cell<W>(tile, at); });
    if (law_.processes.varying != 0) load_coefficients(tile, z);
  }

  template <class W>
  HOST_DEVICE void load_cell(const Tile& tile, const Int3& at) const {
    using namespace stored_gas;
    const Layout& layout = table_.layout;
    const Workspace& work = tile.work;
    const Block<Real> state = view(at);
    const auto put = [&](int value, const W& number) {
      store_to(tile.cell_value(value, at), number);
    };
    const auto w = law_.gas.primitive<W>(layout, state, at);
    const W volume = reciprocal(w[kDensity]);
    put(Workspace::kDensity, w[kDensity]);
    if (has(kConduction)) {
      const W pressure = layout.internal_energy.exists()
                             ? W(Real(law_.gas.gamma - 1)) *
                                   load_as<W>(&state.at(layout.internal_energy.first, at))
                             : w[kEnergy];
      put(work.temperature, product(pressure, volume));
    }
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (has(kViscosity)) put(work.velocity + axis, w[kMomentum + axis]);
      if (has(kResistivity) || law_.processes.along_field)
        put(work.field + axis, w[in_gas::kField + axis]);
      if (!has(kResistivity)) continue;
      const int face_axis = axis < Dimensions ? axis : kCellCentred;
      put(work.face_field + axis, load_as<W>(&state.at(layout.face_variable(axis), at, face_axis)));
    }
    for (int n = 0; n < scalars(); ++n) {
      put(work.fractions + n, product(load_as<W>(&state.at(layout.scalars.first + n, at)), volume));
    }
  }

  HOST_DEVICE void load_coefficients(const Tile& tile, int z) {
    const auto read_state = [&](const Int3& at, FormulaState& seen) {
      law_.gas.read_formula_state(table_.layout, view(at), at, seen);
      // A stage may overshoot on its way.
      if (stored_gas::has_energy(table_.layout))
        seen[stored_gas::kEnergy] = abs(seen[stored_gas::kEnergy]);
    };
    for_each_point(tile.loaded(z), team_, law_.coefficients,
                   ImagePoints(table_, record_, table_.tick->time), read_state,
                   [&](const Int3& at, const auto& values) {
                     UNROLL
                     for (int process = 0; process < kProcesses; ++process) {
                       if (!law_.processes.varies(process)) continue;
                       const auto value = static_cast<Real>(values[process]);
                       if (!(value >= 0 && std::isfinite(value)))
                         bad_process_ = std::max(bad_process_, process + 1);
                       *tile.cell_value(coefficient_place(tile, process), at) = value;
                     }
                   });
  }

  // Edges and faces.

  template <class W>
  HOST_DEVICE void solve_edges(const Tile& tile, const Int3& at) const {
    const auto emfs = State<W, 3>::from([&](int along) {
      const auto cell = tile.template cursor<W>(at).moved(2, along < 2 ? 1 : 0);
      return coefficient<W>(tile, kResistivity,
                            [&](int value) { return mean_on_edge(cell, along, value); }) *
             current_on_edge(cell, along, tile.work.face_field, inverse_dx_);
    });
    UNROLL
    for (int along = 0; along < 3; ++along)
      store_to(tile.emf(along, along < 2 ? Tile::next(at, 2) : at), emfs[along]);
  }

  template <class W>
  struct Fluxes {
    State<W, 3> momentum;
    W energy, heat, mixing, weight;
  };

  /// All are found before any is stored, so that they share what they read.
  template <class W>
  HOST_DEVICE void solve_faces(const Tile& tile, const Int3& cell) const {
    const Workspace& work = tile.work;
    const auto face_along = [&](int axis) {
      return Face<W, Dimensions>(tile.template cursor<W>(cell).moved(2, axis == 2 ? 1 : 0), axis,
                                 inverse_dx_);
    };
    std::array<Fluxes<W>, Dimensions> fluxes;
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      fluxes[axis] = solve_face(tile, face_along(axis), moved(cell, 2, axis == 2 ? 1 : 0));
    }
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      const auto put = [&](int value, const W& flux) {
        store_to(tile.flux(axis, value, moved(cell, 2, axis == 2 ? 1 : 0)), flux);
      };
      if (!has_even_weight()) put(Workspace::kWeight, fluxes[axis].weight);
      UNROLL
      for (int n = 0; n < 3; ++n) {
        if (has(kViscosity)) put(work.momentum_flux + n, fluxes[axis].momentum[n]);
      }
      if (heats()) put(work.energy_flux, fluxes[axis].energy);
      if (carries_heat()) put(work.heat_flux, fluxes[axis].heat);
      for (int n = 0; n < scalars(); ++n) {
        put(work.scalar_fluxes + n,
            -fluxes[axis].mixing * face_along(axis).slope(work.fractions + n, axis));
      }
    }
  }

  /// Whether all faces have the same, which is then that of a constant conductivity, or 0.
  HOST_DEVICE bool has_even_weight() const {
    return !has(kViscosity) && !has(kMixing) && !law_.processes.varies(kConduction);
  }

  template <class W>
  HOST_DEVICE Fluxes<W> solve_face(const Tile& tile, const Face<W, Dimensions>& face,
                                   const Int3& at) const {
    const Workspace& work = tile.work;
    const auto on_face = [&](int process) {
      return coefficient<W>(tile, process, [&](int value) { return face.mean(value); });
    };
    Fluxes<W> fluxes{{W(0), W(0), W(0)}, W(0), W(0), W(0), W(0)};
    if (has(kConduction)) {
      fluxes.energy = fluxes.heat = heat_flux(face, work, law_.processes, on_face(kConduction),
                                              static_cast<Real>(law_.saturation));
      fluxes.weight = W(Real(law_.gas.gamma - 1)) * on_face(kConduction);
    }
    if (has(kViscosity)) {
      const W dynamic = on_face(kViscosity) * face.density();
      fluxes.momentum = W(-1) * viscous_stress(face, work.velocity, dynamic);
      fluxes.energy = fluxes.energy + sum_over_axes<3>([&](int n) {
                        return face.mean(work.velocity + n) * fluxes.momentum[n];
                      });
      fluxes.weight = max(fluxes.weight, W(Real(4.0 / 3)) * dynamic);
    }
    if (has(kMixing)) {
      fluxes.mixing = on_face(kMixing) * face.density();
      fluxes.weight = max(fluxes.weight, fluxes.mixing);
    }
    if (has(kResistivity) && heats()) {
      // The Poynting flux.
      const auto term = [&](int along, int across) {
        const W emf =
            load_as<W>(tile.emf(along, at)) + load_as<W>(tile.emf(along, Tile::next(at, across)));
        return product(W(0.5) * emf, face.mean(work.field + across));
      };
      const int a = (face.normal + 1) % 3, b = (face.normal + 2) % 3;
      fluxes.energy = fluxes.energy + (term(a, b) - term(b, a));
    }
    return fluxes;
  }

  // Updates.

  /// Returns the stage's change.
  template <class W>
  HOST_DEVICE W advance(int variable, const Int3& at, const W& rate,
                        int face_axis = kCellCentred) const {
    W change = product(W(static_cast<Real>(stage_.dt)), rate);
    if (stage_.has_others) {
      Real* kept = &changes_.at(law_.place_of(table_.layout, variable), at, face_axis);
      if (!stage_.is_first)
        change = multiply_add(W(static_cast<Real>(stage_.memory)), load_as<W>(kept), change);
      store_to(kept, change);
    }
    store_to(&end_.at(variable, at, face_axis),
             load_as<W>(&start_.at(variable, at, face_axis)) + change);
    return change;
  }

  /// The rate of change of the field normal to a face.
  template <class W>
  HOST_DEVICE W induction(const Tile& tile, int axis, const Int3& at) const {
    const auto slope = [&](int along, int across) {
      if (across >= Dimensions) return W(0);
      return product(W(inverse_dx_[across]), load_as<W>(tile.emf(along, Tile::next(at, across))) -
                                                 load_as<W>(tile.emf(along, at)));
    };
    const int a = (axis + 1) % 3, b = (axis + 2) % 3;
    return slope(a, b) - slope(b, a);
  }

  HOST_DEVICE void update_field(const Tile& tile) const {
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      tile.for_places(tile.owned(1U << axis), [&]<class W>(W, const Int3& at) {
        advance(table_.layout.face_variable(axis), at, induction<W>(tile, axis, at),
                axis < Dimensions ? axis : kCellCentred);
      });
    }
  }

  template <class W>
  HOST_DEVICE void update_cell(const Tile& tile, const Int3& at) {
    const Layout& layout = table_.layout;
    const Workspace& work = tile.work;
    const auto cell = tile.template cursor<W>(at);
    const auto inflow = [&](int value) {
      return sum_over_axes<Dimensions>([&](int axis) {
        return W(inverse_dx_[axis]) * (load_as<W>(tile.flux(axis, value, at)) -
                                       load_as<W>(tile.flux(axis, value, Tile::next(at, axis))));
      });
    };
    // What goes into motion and field is no heat. A lone stage knows that to second order too.
    const W half_dt = W(stage_.has_others ? 0 : static_cast<Real>(0.5 * stage_.dt));
    const W volume = reciprocal(cell[Workspace::kDensity]);
    W power = W(0);
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (has(kViscosity)) {
        const W force = inflow(work.momentum_flux + axis);
        advance(stored_gas::kMomentum + axis, at, force);
        power = power + (cell[work.velocity + axis] + half_dt * force * volume) * force;
      }
      if (has(kResistivity) && heats()) {
        const W growth = between_faces(induction<W>(tile, axis, at),
                                       induction<W>(tile, axis, Tile::next(at, axis)));
        power = power + (cell[work.field + axis] + half_dt * growth) * growth;
      }
    }
    if (heats()) heat<W>(at, inflow(work.energy_flux), power);
    for (int n = 0; n < scalars(); ++n)
      advance(layout.scalars.first + n, at, inflow(work.scalar_fluxes + n));
    rate_ = max(rate_, largest_lane(stiffness<W>(tile, at, volume)));
  }

  template <class W>
  HOST_DEVICE void heat(const Int3& at, const W& inflow, const W& power) {
    using Gas = stored_gas::Gas<W>;
    const Layout& layout = table_.layout;
    if (!stage_.has_others) {
      const auto u = stored_gas::conserved<W>(layout, start_, at);
      const W rest = Gas::kinetic_and_magnetic_energy(u);
      const W left =
          (u[stored_gas::kEnergy] - rest) + W(static_cast<Real>(2 * stage_.dt)) * (inflow - power);
      is_near_floor_ = is_near_floor_ || any(!(left > Gas::least_internal_energy(rest)));
    }
    advance(stored_gas::kEnergy, at, inflow);
    if (carries_heat()) advance(layout.internal_energy.first, at, inflow - power);
  }

  /// The inverse of the cell's longest stable explicit step, by Gershgorin's theorem.
  template <class W>
  HOST_DEVICE W stiffness(const Tile& tile, const Int3& at, const W& volume) const {
    const auto over_faces = [&](const auto& weight) {
      return sum_over_axes<Dimensions>([&](int axis) {
        return W(square(inverse_dx_[axis])) *
               (weight(axis, at) + weight(axis, Tile::next(at, axis)));
      });
    };
    const W rate =
        volume * over_faces([&](int axis, const Int3& face) {
          if (has_even_weight())
            return W(static_cast<Real>((law_.gas.gamma - 1) * law_.constants[kConduction]));
          return load_as<W>(tile.flux(axis, Workspace::kWeight, face));
        });
    if (!has(kResistivity)) return rate;
    const W resistivity = coefficient<W>(
        tile, kResistivity, [&](int value) { return tile.template cursor<W>(at)[value]; });
    return max(rate, over_faces([&](int /*axis*/, const Int3& /*face*/) { return resistivity; }));
  }

  // Registers. They follow the recurrence of the changes, so refluxing can correct each stage.

  HOST_DEVICE Real keep(Real& place, Real flux) const {
    const Real earlier = stage_.is_first ? 0 : static_cast<Real>(stage_.memory) * place;
    return place = earlier + static_cast<Real>(stage_.dt) * flux;
  }

  HOST_DEVICE void keep_surface(const Tile& tile) {
    const Layout& layout = table_.layout;
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      NO_UNROLL
      for (int side = 0; side < 2; ++side) {
        if ((faces_ >> (2 * axis + side) & 1) == 0) continue;
        const Block<Real> registers = table_.fluxes<Real>(record_.slot, axis, side);
        const Box face = layout.register_box(axis, side);
        tile.for_each_place(intersection(face, tile.owned(1U << axis)),
                            [&](const Int3& at) { keep_face(tile, registers, axis, side, at); });
        UNROLL
        for (int turn = 1; turn < 3; ++turn) {
          if (!layout.staggered) continue;
          const int carried = (axis + turn) % 3,
                    across = carried < Dimensions ? carried : kCellCentred;
          tile.for_each_place(
              intersection(face.faces(across), tile.owned(1U << axis | 1U << carried)),
              [&](const Int3& at) {
                const Real emf = has(kResistivity) ? *tile.emf(3 - axis - carried, at) : 0;
                keep(registers.at(layout.face_variable(carried), at, across),
                     induction_sign(axis, carried) * emf);
              });
        }
      }
    }
  }

  HOST_DEVICE void keep_face(const Tile& tile, const Block<Real>& registers, int axis, int side,
                             const Int3& at) {
    using namespace stored_gas;
    const Layout& layout = table_.layout;
    const Workspace& work = tile.work;
    const auto keep_flux = [&](int variable, bool exists, int value) {
      return keep(registers.at(variable, at), exists ? *tile.flux(axis, value, at) : 0);
    };
    keep_flux(kDensity, false, 0);
    for (int n = 0; n < 3; ++n) keep_flux(kMomentum + n, has(kViscosity), work.momentum_flux + n);
    for (int n = 0; n < layout.scalars.components; ++n)
      keep_flux(layout.scalars.first + n, has(kMixing), work.scalar_fluxes + n);
    if (layout.internal_energy.exists())
      keep_flux(layout.internal_energy.first, heats(), work.heat_flux);
    if (!has_energy(layout)) return;
    const Real energy = keep_flux(kEnergy, heats(), work.energy_flux);
    if ((table_.domain.open_faces(record_.key) >> (2 * axis + side) & 1) == 0) return;
    entered_ += (1 - 2 * side) * table_.inverse_dx(record_, axis) * energy;
  }

  const PatchTable& table_;
  const PatchRecord& record_;
  const Law& law_;
  const Stage& stage_;
  const Views<One>& views_;
  const Team& team_;
  Block<Real> start_, end_, changes_;
  std::array<Real, 3> inverse_dx_;
  unsigned faces_;

  Real rate_ = 0;
  int bad_process_ = 0;
  bool is_near_floor_ = false;
  double entered_ = 0;
};

}  // namespace dispatch::diffusion
