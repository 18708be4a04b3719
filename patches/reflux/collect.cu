// Keeps the mismatches up to date, also when substeps are cut short.
#include <cmath>

#include "patches/reflux/common.hpp"

namespace dispatch {
namespace {

using namespace corrections;

enum class Occasion { after_advance, cutting_short };

template <class Real>
struct CollectMismatches {
  static constexpr TeamPolicy kTeams = kFaceTeams;

  PatchTable table;
  Bunch bunch;
  Occasion occasion;

  /// An item is one face of a patch: its cells, or with a staggered field its edges along one axis.
  static int items_per_patch(const Layout& layout) {
    return 2 * layout.dimensions * (layout.staggered ? layout.dimensions : 1);
  }

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Layout& layout = table.layout;
    const int faces = 2 * layout.dimensions, kinds = layout.staggered ? layout.dimensions : 1;
    const int patch = bunch.patches[item / (faces * kinds)];
    const int face = item % faces;
    if ((table.records[patch].register_faces >> face & 1) == 0) return;
    const int across = layout.staggered ? item / faces % kinds : face / 2;
    across == face / 2 ? collect_cells(patch, face, team)
                       : collect_edges(patch, face, across, team);
  }

 private:
  HOST_DEVICE void collect_cells(int patch, int face, const Team& team) const {
    const Layout& layout = table.layout;
    const PatchRecord& record = table.records[patch];
    const Block<Real> mismatches = table.mismatches<Real>(record.slot, face);
    for_each_cell(layout.register_box(face), team, [&](const Int3& at) {
      const Sharer owner = Sharer::find(table, patch, at, moved(at, face / 2, face % 2 - 1));
      if (!outranks(owner, record)) return;
      const FluxPair pair = pair_on(record, owner, face);
      if (pair.owners_duration == 0 && pair.own_duration == 0) return;
      for_centred_variables(
          layout,
          [&](int n) { return mismatches.at(n, at) + pair.difference(n, at, kCellCentred); },
          [&](int n, Real mismatch) { mismatches.at(n, at) = mismatch; });
      if (!layout.tracks_crossings || !owner.finer) return;
      for (int across = 0; across < layout.dimensions; ++across) {
        if (across == face / 2) continue;
        mismatches.at(layout.moment_variable(face / 2, across), at) += pair.moment(across);
      }
    });
  }

  HOST_DEVICE void collect_edges(int patch, int face, int across, const Team& team) const {
    const PatchRecord& record = table.records[patch];
    const Block<Real> mismatches = table.mismatches<Real>(record.slot, face);
    const int n = table.layout.face_variable(across);
    for_each_cell(table.layout.register_box(face).faces(across), team, [&](const Int3& at) {
      const Sharer owner = owner_of_edge(patch, at, face / 2, across);
      if (owner.record == nullptr) return;
      mismatches.at(n, at, across) += pair_on(record, owner, face).difference(n, at, across);
    });
  }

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
  struct FluxPair {
    const Sharer& owner;
    Block<Real> owners, own;
    Real owners_duration, own_duration;
    unsigned axes_in_face;

    HOST_DEVICE Real difference(int variable, const Int3& at, int across) const {
      const Real owned = owner.value(owners, variable, across, axes_in_face & axes_but(3, across));
      const Real kept = own_duration == 0 ? 0 : own.at(variable, at, across);
      return owners_duration * owned - own_duration * kept;
    }
    /// Of the first variable's flux, from a finer owner.
    HOST_DEVICE Real moment(int across) const {
      const auto half = [&](int side) {
        return fine_mean(owners, 0, moved(owner.index, across, side), kCellCentred,
                         axes_in_face & axes_but(3, across));
      };
      return owners_duration * Real(0.5) * (half(1) - half(0));
    }
  };

  HOST_DEVICE FluxPair pair_on(const PatchRecord& self, const Sharer& owner, int face) const {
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
    const std::int64_t began = table.tick->serial - record.ticks_into_step(table.tick->index);
    const double dropped = fraction - 1.0;
    for (int tile = team.lane; tile < table.layout.most_tiles(); tile += team.size) {
      const Additions& additions = table.additions(record, tile);
      if (additions.serial != began) continue;
      Unconserved<double> undone;
      undone.pair_with(additions.added,
                       [&](double& share, double amount) { share = dropped * amount; });
      table.record_addition(record, Moment::start, undone);
    }
  }
};

void collect(const Stream& stream, const PatchTable& table, const Bunch& bunch, Occasion occasion) {
  with_real(table.layout.precision, [&]<class Real>(Real) {
    launch(stream, CollectMismatches<Real>::items_per_patch(table.layout) * bunch.count,
           CollectMismatches<Real>{table, bunch, occasion});
  });
}

}  // namespace

void collect_mismatches(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  collect(stream, table, bunch, Occasion::after_advance);
}

void cut_substeps_short(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  collect(stream, table, bunch, Occasion::cutting_short);
  launch_on<KeepElapsedChange>(stream, table, bunch);
}

}  // namespace dispatch
