#include "patches/corrections.hpp"

#include "patches/platform/launch.hpp"

namespace dispatch {
namespace {

/// A patch next to another, and where a face or an edge that they share is among its own indices.
struct Sharer {
  const PatchRecord* record = nullptr;
  Int3 index{};
  bool finer = false;

  /// The sharer of the face or edge `index` of `patch` that holds the adjoining `cell`.
  HOST_DEVICE static Sharer find(const PatchTable& table, int patch, const Int3& index,
                                 const Int3& cell) {
    const int other = table.patch_at(patch, cell);
    if (other == kOutside) return {};
    Sharer sharer{&table.records[other]};
    sharer.finer = sharer.record->key.level > table.records[patch].key.level;
    const int edge = table.layout.patch;
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      sharer.index[axis] = sharer.finer
                               ? 2 * index[axis] - (octant_along(cell[axis], edge) - 1) * edge
                               : index[axis] - side_of(cell[axis], edge) * edge;
    }
    return sharer;
  }

  template <class Real>
  HOST_DEVICE Real value(const Block<Real>& block, int variable, int face_axis,
                         unsigned fine_axes) const {
    return finer ? fine_mean(block, variable, index, face_axis, fine_axes)
                 : block.at(variable, index, face_axis);
  }
};

template <class Real>
struct CollectDebts {
  PatchTable table;
  Bunch bunch;
  bool cutting_short;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const Layout& layout = table.layout;
    for (int face = 0; face < 2 * layout.dimensions; ++face) {
      if ((table.records[patch].register_faces >> face & 1) == 0) continue;
      for_each_cell(layout.register_box(face), team, [&](const Int3& at) {
        const Sharer owner = Sharer::find(table, patch, at, moved(at, face / 2, face % 2 - 1));
        if (!outranks(owner, table.records[patch])) return;
        for (int n = 0; n < layout.variables; ++n) {
          if (layout.face_axis(n) == kCellCentred) add(patch, owner, face, n, at);
        }
      });
      for (int across = 0; layout.staggered && across < layout.dimensions; ++across) {
        if (across == face / 2) continue;
        for_each_cell(layout.register_box(face).faces(across), team, [&](const Int3& at) {
          const Sharer owner = owner_of_edge(patch, at, face / 2, across);
          if (owner.record != nullptr) add(patch, owner, face, layout.face_variable(across), at);
        });
      }
    }
  }

 private:
  HOST_DEVICE static bool outranks(const Sharer& sharer, const PatchRecord& other) {
    return sharer.record != nullptr && sharer.record->outranks(other);
  }

  /// The highest in rank of the four cells around an edge, if it outranks `patch`.
  HOST_DEVICE Sharer owner_of_edge(int patch, const Int3& at, int axis, int across) const {
    Sharer owner;
    for (int corner = 0; corner < 4; ++corner) {
      const Int3 cell = moved(moved(at, axis, -(corner & 1)), across, -(corner >> 1));
      const Sharer sharer = Sharer::find(table, patch, at, cell);
      if (outranks(sharer, owner.record != nullptr ? *owner.record : table.records[patch])) {
        owner = sharer;
      }
    }
    return owner;
  }

  /// For how long the fluxes in a patch's registers are now to be counted.
  HOST_DEVICE Real duration(const PatchRecord& record) const {
    const unsigned tick = table.tick->index;
    if (record.is_due(tick) == cutting_short) return 0;
    const double share = cutting_short ? record.fraction_done(tick) - 1 : 1;
    return static_cast<Real>(share * table.dt(record));
  }

  HOST_DEVICE void add(int patch, const Sharer& owner, int face, int variable,
                       const Int3& at) const {
    const PatchRecord& self = table.records[patch];
    const int axis = face / 2;
    const int across = table.layout.face_axis(variable);
    const int owner_side = axis == 0 ? owner.index[0] : axis == 1 ? owner.index[1] : owner.index[2];
    const Real owned =
        owner.value(table.fluxes<Real>(owner.record->slot, 2 * axis + (owner_side > 0)), variable,
                    across, axes_but(table.layout.dimensions, axis, across));
    const Real own = table.fluxes<Real>(self.slot, face).at(variable, at, across);
    table.debts<Real>(self.slot, face).at(variable, at, across) +=
        duration(*owner.record) * owned - duration(self) * own;
  }
};

template <class Real>
struct SettleDebts {
  PatchTable table;
  Bunch bunch;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    for (int face = 0; face < 2 * table.layout.dimensions; ++face) {
      if ((record.register_faces >> face & 1) == 0) continue;
      if (table.layout.staggered) settle_normal_field(record, face, team);
      team.synchronise();  // Faces meet in the cells along the patch's edges.
      for (int n = 0; n < table.layout.variables; ++n) settle_layer(record, face, n, team);
    }
  }

 private:
  /// The field on the face itself changes by the curl of the debts on its edges.
  HOST_DEVICE void settle_normal_field(const PatchRecord& record, int face,
                                       const Team& team) const {
    const Layout& layout = table.layout;
    const Block<Real> debts = table.debts<Real>(record.slot, face);
    const int axis = face / 2;
    for_each_cell(layout.register_box(face), team, [&](const Int3& at) {
      Real curl = 0;
      for (int across = 0; across < layout.dimensions; ++across) {
        if (across == axis) continue;
        const int n = layout.face_variable(across);
        curl += static_cast<Real>(table.inverse_dx(record, across)) *
                (debts.at(n, moved(at, across, 1), across) - debts.at(n, at, across));
      }
      table.start<Real>(record).at(layout.face_variable(axis), at, axis) += curl;
    });
  }

  /// The layer just inside a face takes what flowed through it.
  HOST_DEVICE void settle_layer(const PatchRecord& record, int face, int variable,
                                const Team& team) const {
    const Layout& layout = table.layout;
    const int axis = face / 2;
    const int across = layout.face_axis(variable);
    if (across == axis) return;
    const Block<Real> debts = table.debts<Real>(record.slot, face);
    const Block<Real> state = table.start<Real>(record);
    const auto inward = static_cast<Real>((1 - 2 * (face % 2)) * table.inverse_dx(record, axis));
    for_each_cell(layout.register_box(face).faces(across), team, [&](const Int3& at) {
      Real& debt = debts.at(variable, at, across);
      const int along = across == 0 ? at[0] : across == 1 ? at[1] : at[2];
      // A value on another face of the patch is settled there, as that face's normal field.
      const bool on_other_face = across != kCellCentred && (along == 0 || along == layout.patch);
      if (debt == 0) return;
      if (!on_other_face) state.at(variable, moved(at, axis, -(face % 2)), across) += inward * debt;
      debt = 0;
    });
  }
};

template <class Real>
struct KeepElapsedChange {
  PatchTable table;
  Bunch bunch;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const auto fraction = static_cast<Real>(record.fraction_done(table.tick->index));
    if (fraction == 0) return;
    Real* start = table.start<Real>(record).data;
    const Real* end = table.end<Real>(record).data;
    for (int n = team.lane; n < table.state_values; n += team.size) {
      start[n] += fraction * (end[n] - start[n]);
    }
    const Additions& added = table.additions(record);
    const std::int64_t began = table.tick->serial - record.ticks_into_step(table.tick->index);
    if (team.lane != 0 || added.serial != began) return;
    table.record_addition(record, Moment::start, (fraction - 1.0) * added.mass,
                          (fraction - 1.0) * added.energy);
  }
};

template <class Real>
struct UnifyFaces {
  PatchTable table;
  Bunch bunch;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const Layout& layout = table.layout;
    for (int face = 0; face < 2 * layout.dimensions; ++face) {
      const int axis = face / 2;
      const int n = layout.face_variable(axis);
      for_each_cell(layout.register_box(face), team, [&](const Int3& at) {
        const Sharer other = Sharer::find(table, patch, at, moved(at, axis, face % 2 - 1));
        if (other.record == nullptr) return;
        const bool equal_and_below = other.record->key.level == record.key.level && face % 2 == 0;
        if (!other.finer && !equal_and_below) return;
        table.start<Real>(record).at(n, at, axis) = other.value(
            table.start<Real>(*other.record), n, axis, axes_but(layout.dimensions, axis));
      });
    }
  }
};

template <template <class> class Kernel, class... Arguments>
void launch_on(const Stream& stream, const PatchTable& table, const Bunch& bunch,
               Arguments... arguments) {
  with_real(table.layout.precision, [&]<class Real>(Real) {
    launch(stream, bunch.count, Kernel<Real>{table, bunch, arguments...});
  });
}

}  // namespace

void collect_debts(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  launch_on<CollectDebts>(stream, table, bunch, false);
}

void settle_debts(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  launch_on<SettleDebts>(stream, table, bunch);
}

void cut_substeps_short(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  launch_on<CollectDebts>(stream, table, bunch, true);
  launch_on<KeepElapsedChange>(stream, table, bunch);
}

void unify_faces(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  if (table.layout.staggered) launch_on<UnifyFaces>(stream, table, bunch);
}

}  // namespace dispatch
