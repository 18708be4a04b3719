#include "patches/transfers.hpp"

#include <algorithm>
#include <utility>

#include "patches/platform/launch.hpp"

namespace dispatch {
namespace {

struct BeginTick {
  static constexpr int kRatesPerItem = 4096;

  Tick tick;
  Tick* on_device;
  double* rates;
  int count;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    if (on_device->halted != 0) return;
    if (item == 0 && team.lane == 0) *on_device = tick;
    const int end = std::min(count, (item + 1) * kRatesPerItem);
    for (int n = item * kRatesPerItem + team.lane; n < end; n += team.size) rates[n] = 0;
  }
};

HOST_DEVICE int thickness_of(const Layout& layout, int part, int thickness) {
  return part == kSelf ? layout.patch : thickness;
}

template <class Real>
struct CopySegments {
  PatchTable table;
  SegmentList list;
  Real* message;
  bool packing;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Segment& segment = list.segments[item];
    const PatchRecord& record = list.records[segment.patch];
    const Layout& layout = table.layout;
    if (segment.part >= Segment::kFirstRegister) {
      Real* fluxes = table.fluxes<Real>(record.slot, segment.part - Segment::kFirstRegister).data;
      for (int n = team.lane; n < layout.variables * table.register_stride; n += team.size) {
        copy(&fluxes[n], &message[segment.offset + n], 1);
      }
      return;
    }
    const Box box = border(layout.dimensions, layout.patch, segment.part, segment.thickness);
    const Block<Real> state = list.end_state ? table.end<Real>(record) : table.start<Real>(record);
    const Block<Real> packed = layout.block(message + segment.offset, box,
                                            thickness_of(layout, segment.part, segment.thickness));
    for (int n = 0; n < layout.variables; ++n) {
      const int axis = layout.face_axis(n);
      // A single thread takes a row at a time, so that it has many loads in flight.
      Box runs = box.faces(axis);
      const int length = team.size == 1 ? std::exchange(runs.size[0], 1) : 1;
      for_each_cell(runs, team, [&](const Int3& at) {
        copy(&state.at(n, at, axis), &packed.at(n, at, axis), length);
      });
    }
    if (segment.part != kSelf) return;
    // As words, since they need not be numbers.
    auto* kept = reinterpret_cast<std::uint32_t*>(table.kept(record.slot));
    auto* behind = reinterpret_cast<std::uint32_t*>(packed.data + table.state_values);
    for (int n = team.lane; n < layout.kept_bytes / 4; n += team.size)
      copy(&kept[n], &behind[n], 1);
  }

  template <class T>
  HOST_DEVICE void copy(T* in_patch, T* in_message, int length) const {
    const T* from = packing ? in_patch : in_message;
    T* to = packing ? in_message : in_patch;
    for (int n = 0; n < length; ++n) to[n] = from[n];
  }
};

void copy_segments(const Stream& stream, const PatchTable& table, SegmentList list,
                   std::byte* message, bool packing) {
  with_real(table.layout.precision, [&]<class Real>(Real) {
    launch(stream, list.count,
           CopySegments<Real>{table, list, reinterpret_cast<Real*>(message), packing});
  });
}

template <class Real>
struct RestrictToParents {
  PatchTable table;
  const Merger* mergers;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Layout& layout = table.layout;
    const PatchRecord& record = table.records[mergers[item].child];
    const Block<Real> child = table.start<Real>(record);
    const Block<Real> parent = table.state<Real>(mergers[item].parent_slot, 0);
    const Int3 half = place_in_parent(record.key);
    const Box cells = cube(layout.dimensions, layout.patch / 2);
    for (int n = 0; n < layout.variables; ++n) {
      const int axis = layout.face_axis(n);
      // The faces between two siblings are left to the upper one.
      const bool upper = axis != kCellCentred && (record.key.index[axis] & 1) != 0;
      for_each_cell(upper ? cells.faces(axis) : cells, team, [&](const Int3& at) {
        parent.at(n, at + layout.patch / 2 * half, axis) =
            fine_mean(child, n, 2 * at, axis, axes_but(layout.dimensions, axis));
      });
    }
  }
};

}  // namespace

void begin_tick(const Stream& stream, Tick tick, Tick* on_device, std::span<double> rates) {
  const int count = static_cast<int>(rates.size());
  launch(stream, 1 + count / BeginTick::kRatesPerItem,
         BeginTick{tick, on_device, rates.data(), count});
}

int segment_values(const Layout& layout, int part, int thickness) {
  if (part >= Segment::kFirstRegister) return layout.variables * layout.register_stride();
  if (part == kSelf)
    return layout.state_values() + layout.kept_bytes / bytes_per_value(layout.precision);
  return layout.variables *
         layout.stride(border(layout.dimensions, layout.patch, part, thickness), thickness);
}

void pack(const Stream& stream, const PatchTable& table, SegmentList list, std::byte* message) {
  copy_segments(stream, table, list, message, true);
}

void unpack(const Stream& stream, const PatchTable& table, SegmentList list, std::byte* message) {
  copy_segments(stream, table, list, message, false);
}

void restrict_to_parents(const Stream& stream, const PatchTable& table,
                         std::span<const Merger> mergers_on_device) {
  with_real(table.layout.precision, [&]<class Real>(Real) {
    launch(stream, static_cast<int>(mergers_on_device.size()),
           RestrictToParents<Real>{table, mergers_on_device.data()});
  });
}

}  // namespace dispatch
