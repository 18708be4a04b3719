// Changes states so that they agree with the owners of shared faces and edges.
#include "patches/reflux/common.hpp"

namespace dispatch {
namespace {

using namespace corrections;

template <class Real>
struct Reflux {
  static constexpr TeamPolicy kTeams = kFaceTeams;

  PatchTable table;
  Bunch bunch;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    for (int face = 0; face < 2 * table.layout.dimensions; ++face) {
      if ((record.register_faces >> face & 1) == 0) continue;
      if (table.layout.staggered) reflux_normal_field(record, face, team);
      team.synchronise();  // Faces meet in the cells along the patch's edges.
      reflux_cells(record, face, team);
      for (int across = 0; table.layout.staggered && across < table.layout.dimensions; ++across) {
        if (across != face / 2) reflux_tangential_field(record, face, across, team);
      }
    }
  }

 private:
  /// The field on the face itself changes by the curl of the mismatches on its edges.
  HOST_DEVICE void reflux_normal_field(const PatchRecord& record, int face,
                                       const Team& team) const {
    const Layout& layout = table.layout;
    const Block<Real> mismatches = table.mismatches<Real>(record.slot, face);
    const int axis = face / 2;
    for_each_cell(layout.register_box(face), team, [&](const Int3& at) {
      Real curl = 0;
      for (int across = 0; across < layout.dimensions; ++across) {
        if (across == axis) continue;
        const int n = layout.face_variable(across);
        curl += static_cast<Real>(table.inverse_dx(record, across)) *
                (mismatches.at(n, moved(at, across, 1), across) - mismatches.at(n, at, across));
      }
      table.start<Real>(record).at(layout.face_variable(axis), at, axis) += curl;
    });
  }

  HOST_DEVICE Real inward(const PatchRecord& record, int face) const {
    return static_cast<Real>((1 - 2 * (face % 2)) * table.inverse_dx(record, face / 2));
  }

  /// The layer just inside a face takes what flowed through it.
  HOST_DEVICE void reflux_cells(const PatchRecord& record, int face, const Team& team) const {
    const Block<Real> mismatches = table.mismatches<Real>(record.slot, face);
    const Block<Real> state = table.start<Real>(record);
    for_each_cell(table.layout.register_box(face), team, [&](const Int3& at) {
      const Int3 cell = moved(at, face / 2, -(face % 2));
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

  HOST_DEVICE void reflux_tangential_field(const PatchRecord& record, int face, int across,
                                           const Team& team) const {
    const Layout& layout = table.layout;
    const int n = layout.face_variable(across);
    const Block<Real> mismatches = table.mismatches<Real>(record.slot, face);
    const Block<Real> state = table.start<Real>(record);
    for_each_cell(layout.register_box(face).faces(across), team, [&](const Int3& at) {
      Real& mismatch = mismatches.at(n, at, across);
      if (mismatch == 0) return;
      // A value on another face of the patch is corrected there, as that face's normal field.
      const int along = across == 0 ? at[0] : across == 1 ? at[1] : at[2];
      if (along != 0 && along != layout.patch) {
        state.at(n, moved(at, face / 2, -(face % 2)), across) += inward(record, face) * mismatch;
      }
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
  launch_on<Reflux>(stream, table, bunch);
}

void unify_faces(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  if (table.layout.staggered) launch_on<UnifyFaces>(stream, table, bunch);
}

}  // namespace dispatch
