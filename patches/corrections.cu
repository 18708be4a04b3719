#include "patches/corrections.hpp"

#include <cmath>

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

/// Calls `write(n, read(n))` for each variable at cell centres. Several are read before any is
/// written, so that a GPU waits for them together.
template <class Read, class Write>
HOST_DEVICE void for_centred_variables(const Layout& layout, const Read& read, const Write& write) {
  constexpr int kTogether = 5;
  const int on_faces = layout.staggered ? layout.dimensions : 0;
  const int count = layout.variables - on_faces;
  const auto variable = [&](int n) { return n < layout.face_variable(0) ? n : n + on_faces; };
  for (int first = 0; first < count; first += kTogether) {
    std::array<decltype(read(0)), kTogether> values;
    UNROLL
    for (int n = 0; n < kTogether; ++n) values[n] = read(variable(std::min(first + n, count - 1)));
    UNROLL
    for (int n = 0; n < kTogether; ++n) {
      if (first + n < count) write(variable(first + n), values[n]);
    }
  }
}

struct FindFailure {
  static constexpr int kRatesPerItem = 512;

  PatchTable table;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int end = std::min(table.own_patches, (item + 1) * kRatesPerItem);
    for (int n = item * kRatesPerItem + team.lane; n < end; n += team.size) {
      if (std::isinf(table.rates[n])) count_up(&table.tick->failures, 1);
    }
  }
};

enum class Occasion { after_advance, unless_failed, cutting_short };

template <class Real>
struct CollectDebts {
  PatchTable table;
  Bunch bunch;
  Occasion occasion;

  /// An item is one face of a patch.
  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Layout& layout = table.layout;
    const int patch = bunch.patches[item / (2 * layout.dimensions)];
    const int face = item % (2 * layout.dimensions);
    const PatchRecord& record = table.records[patch];
    if ((record.register_faces >> face & 1) == 0) return;
    if (occasion == Occasion::unless_failed && table.tick->failures > 0) return;
    const Block<Real> debts = table.debts<Real>(record.slot, face);
    for_each_cell(layout.register_box(face), team, [&](const Int3& at) {
      const Sharer owner = Sharer::find(table, patch, at, moved(at, face / 2, face % 2 - 1));
      if (!outranks(owner, record)) return;
      const Account account = open(record, owner, face);
      if (account.owners_duration == 0 && account.own_duration == 0) return;
      for_centred_variables(
          layout, [&](int n) { return debts.at(n, at) + account.owed(n, at, kCellCentred); },
          [&](int n, Real debt) { debts.at(n, at) = debt; });
    });
    for (int across = 0; layout.staggered && across < layout.dimensions; ++across) {
      if (across == face / 2) continue;
      const int n = layout.face_variable(across);
      for_each_cell(layout.register_box(face).faces(across), team, [&](const Int3& at) {
        const Sharer owner = owner_of_edge(patch, at, face / 2, across);
        if (owner.record != nullptr)
          debts.at(n, at, across) += open(record, owner, face).owed(n, at, across);
      });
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
    const bool cutting_short = occasion == Occasion::cutting_short;
    if (record.is_due(tick) == cutting_short) return 0;
    const double share = cutting_short ? record.fraction_done(tick) - 1 : 1;
    return static_cast<Real>(share * table.dt(record));
  }

  /// The fluxes of a patch and of an owner on one face, and for how long each counts.
  struct Account {
    const Sharer& owner;
    Block<Real> owners, own;
    Real owners_duration, own_duration;
    unsigned axes_in_face;

    HOST_DEVICE Real owed(int variable, const Int3& at, int across) const {
      const Real owned = owner.value(owners, variable, across, axes_in_face & axes_but(3, across));
      const Real paid = own_duration == 0 ? 0 : own.at(variable, at, across);
      return owners_duration * owned - own_duration * paid;
    }
  };

  HOST_DEVICE Account open(const PatchRecord& self, const Sharer& owner, int face) const {
    const int axis = face / 2;
    const int owner_side = axis == 0 ? owner.index[0] : axis == 1 ? owner.index[1] : owner.index[2];
    return {owner,
            table.fluxes<Real>(owner.record->slot, axis, owner_side > 0),
            table.fluxes<Real>(self.slot, face),
            duration(*owner.record),
            duration(self),
            axes_but(table.layout.dimensions, axis)};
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
      settle_cells(record, face, team);
      for (int across = 0; table.layout.staggered && across < table.layout.dimensions; ++across) {
        if (across != face / 2) settle_tangential_field(record, face, across, team);
      }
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

  HOST_DEVICE Real inward(const PatchRecord& record, int face) const {
    return static_cast<Real>((1 - 2 * (face % 2)) * table.inverse_dx(record, face / 2));
  }

  /// The layer just inside a face takes what flowed through it.
  HOST_DEVICE void settle_cells(const PatchRecord& record, int face, const Team& team) const {
    const Block<Real> debts = table.debts<Real>(record.slot, face);
    const Block<Real> state = table.start<Real>(record);
    for_each_cell(table.layout.register_box(face), team, [&](const Int3& at) {
      const Int3 cell = moved(at, face / 2, -(face % 2));
      for_centred_variables(
          table.layout,
          [&](int n) {
            return std::array{debts.at(n, at), state.at(n, cell)};
          },
          [&](int n, const std::array<Real, 2>& read) {
            const auto& [debt, value] = read;
            if (debt == 0) return;
            state.at(n, cell) = value + inward(record, face) * debt;
            debts.at(n, at) = 0;
          });
    });
  }

  HOST_DEVICE void settle_tangential_field(const PatchRecord& record, int face, int across,
                                           const Team& team) const {
    const Layout& layout = table.layout;
    const int n = layout.face_variable(across);
    const Block<Real> debts = table.debts<Real>(record.slot, face);
    const Block<Real> state = table.start<Real>(record);
    for_each_cell(layout.register_box(face).faces(across), team, [&](const Int3& at) {
      Real& debt = debts.at(n, at, across);
      if (debt == 0) return;
      // A value on another face of the patch is settled there, as that face's normal field.
      const int along = across == 0 ? at[0] : across == 1 ? at[1] : at[2];
      if (along != 0 && along != layout.patch) {
        state.at(n, moved(at, face / 2, -(face % 2)), across) += inward(record, face) * debt;
      }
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

template <template <class> class Kernel>
void launch_on(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  with_real(table.layout.precision, [&]<class Real>(Real) {
    launch(stream, bunch.count, Kernel<Real>{table, bunch});
  });
}

void collect(const Stream& stream, const PatchTable& table, const Bunch& bunch, Occasion occasion) {
  with_real(table.layout.precision, [&]<class Real>(Real) {
    launch(stream, 2 * table.layout.dimensions * bunch.count,
           CollectDebts<Real>{table, bunch, occasion});
  });
}

}  // namespace

void collect_debts(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  collect(stream, table, bunch, Occasion::after_advance);
}

void collect_debts_unless_failed(const Stream& stream, const PatchTable& table,
                                 const Bunch& bunch) {
  if (bunch.count == 0) return;
  launch(stream, 1 + table.own_patches / FindFailure::kRatesPerItem, FindFailure{table});
  collect(stream, table, bunch, Occasion::unless_failed);
}

void settle_debts(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  launch_on<SettleDebts>(stream, table, bunch);
}

void cut_substeps_short(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  collect(stream, table, bunch, Occasion::cutting_short);
  launch_on<KeepElapsedChange>(stream, table, bunch);
}

void unify_faces(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  if (table.layout.staggered) launch_on<UnifyFaces>(stream, table, bunch);
}

}  // namespace dispatch
