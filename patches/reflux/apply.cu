// Changes states so that they agree with the owners of shared faces and edges.
#include "patches/reflux/common.hpp"
#include "patches/spread.hpp"
#include "patches/surface.hpp"

namespace dispatch {
namespace {

using namespace corrections;

/// The field on a face itself changes by the curl of the mismatches on its edges.
template <class Real>
struct RefluxNormalField {
  static constexpr TeamPolicy kTeams = kFaceTeams;

  PatchTable table;
  Bunch bunch;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const SurfaceShare share(table, bunch, item);
    for (unsigned rest = share.faces; rest != 0; rest &= rest - 1) {
      reflux_face(share.record, lowest_bit(rest), team);
    }
  }

 private:
  HOST_DEVICE void reflux_face(const PatchRecord& record, int face, const Team& team) const {
    const Layout& layout = table.layout;
    const Block<Real> mismatches = table.mismatches<Real>(record.slot, face);
    const int axis = face / 2;
    for_each_cell(layout.register_box(face), team, [&](const Int3& at) {
      Real curl = 0;
      UNROLL
      for (int across = 0; across < 3; ++across) {
        if (across == axis || across >= layout.dimensions) continue;
        const int n = layout.face_variable(across);
        curl += static_cast<Real>(table.inverse_dx(record, across)) *
                (mismatches.at(n, moved(at, across, 1), across) - mismatches.at(n, at, across));
      }
      table.start<Real>(record).at(layout.face_variable(axis), at, axis) += curl;
    });
  }
};

/// The layer just inside a face takes what flowed through it.
template <class Real>
struct Reflux {
  static constexpr TeamPolicy kTeams = kFaceTeams;

  PatchTable table;
  Bunch bunch;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const SurfaceShare share(table, bunch, item);
    for (unsigned rest = share.faces; rest != 0; rest &= rest - 1) {
      const int face = lowest_bit(rest);
      reflux_cells(share.record, face, team);
      for (int across = 0; table.layout.staggered && across < table.layout.dimensions; ++across) {
        if (across != face / 2) reflux_tangential_field(share.record, face, across, team);
      }
    }
  }

 private:
  HOST_DEVICE Real inward(const PatchRecord& record, int face) const {
    return static_cast<Real>((1 - 2 * (face % 2)) * table.inverse_dx(record, face / 2));
  }

  HOST_DEVICE void reflux_cells(const PatchRecord& record, int layer, const Team& team) const {
    const Block<Real> state = table.start<Real>(record);
    for_layer_cells(table.layout.cells(), record.register_faces, layer, team,
                    [&](const Int3& cell, int face, const Int3& at) {
                      const Block<Real> mismatches = table.mismatches<Real>(record.slot, face);
                      for_centred_variables(
                          table.layout,
                          [&](int n) {
                            return std::array{mismatches.at(n, at), state.at(n, cell)};
                          },
                          [&](int n, const std::array<Real, 2>& read) {
                            const auto& [mismatch, value] = read;
                            if (mismatch == 0) return;
                            state.at(n, cell) = value + inward(record, face) * mismatch;
                            mismatches.at(n, at) = 0;
                          });
                    });
  }

  HOST_DEVICE void reflux_tangential_field(const PatchRecord& record, int layer, int across,
                                           const Team& team) const {
    const Layout& layout = table.layout;
    const int n = layout.face_variable(across);
    const Block<Real> state = table.start<Real>(record);
    for_layer_cells(layout.cells().faces(across), record.register_faces & ~(3U << 2 * across),
                    layer, team, [&](const Int3& cell, int face, const Int3& at) {
                      Real& mismatch = table.mismatches<Real>(record.slot, face).at(n, at, across);
                      Real& field = state.at(n, cell, across);
                      const Real corrected = field + inward(record, face) * mismatch;
                      if (mismatch == 0) return;
                      // A value on another face of the patch is corrected there, as that face's
                      // normal field.
                      const int along = across == 0 ? at[0] : across == 1 ? at[1] : at[2];
                      if (along != 0 && along != layout.patch) field = corrected;
                      mismatch = 0;
                    });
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

}  // namespace

void reflux(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  const Bunch by_faces = spread(bunch, stream, 2 * table.layout.dimensions);
  if (table.layout.staggered) launch_on<RefluxNormalField>(stream, table, by_faces);
  launch_on<Reflux>(stream, table, by_faces);
}

void unify_faces(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  if (table.layout.staggered) launch_on<UnifyFaces>(stream, table, bunch);
}

}  // namespace dispatch
