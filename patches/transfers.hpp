// Batched kernels that move values without knowing what they mean.
#pragma once

#include <span>

#include "patches/platform/stream.hpp"
#include "patches/table.hpp"

namespace dispatch {

/// Writes the tick to the device and clears the rates, in one launch.
void begin_tick(const Stream& stream, Tick tick, Tick* on_device, std::span<double> rates);

/// A part of a patch, and where it is in a message.
struct Segment {
  static constexpr int kFirstRegister = kDirections;

  int patch = 0;
  /// A direction, for the border of the state there (kSelf: all of it, and the kept fields), or
  /// kFirstRegister + a face.
  std::int16_t part = 0;
  std::int16_t thickness = kHalo;  ///< Of a border.
  std::size_t offset = 0;          ///< In values.
};

/// Which segments, and of which state.
struct SegmentList {
  const Segment* segments = nullptr;  ///< On the device.
  int count = 0;
  const PatchRecord* records = nullptr;  ///< Of their patches.
  bool end_state = false;
};

int segment_values(const Layout& layout, int part, int thickness);
void pack(const Stream& stream, const PatchTable& table, SegmentList list, std::byte* message);
void unpack(const Stream& stream, const PatchTable& table, SegmentList list, std::byte* message);

/// One child's share of the parent that replaces it. Siblings are listed in a row.
struct Merger {
  int child = 0;                     ///< A patch of the table.
  std::byte* parent_slot = nullptr;  ///< Its state 0 is written.
};

void restrict_to_parents(const Stream& stream, const PatchTable& table,
                         std::span<const Merger> mergers_on_device);

}  // namespace dispatch
