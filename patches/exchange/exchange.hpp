#pragma once

#include "patches/exchange/route.hpp"
#include "patches/fields.hpp"
#include "patches/platform/phase_timer.hpp"

namespace dispatch {

inline Route fields_route(const Fields& fields, Payload payload, int longest_bin) {
  return halo_route(fields.mesh(), fields.records(), fields.storage().layout,
                    fields.storage().multirate, payload, longest_bin);
}

/// A route whose segment lists are on the device.
struct LoadedRoute {
  explicit LoadedRoute(Device& device) : sends(device), receives(device) {}

  Route route;
  Buffer<Segment> sends, receives;
};

/// Carries parts of patches between ranks: packed on the device, one message for each neighbour.
class Exchange {
 public:
  /// With `direct`, MPI is handed GPU pointers. Otherwise messages are staged in pinned memory.
  Exchange(Fields& fields, bool direct);

  /// Gets all the memory that `route` needs. Does not communicate.
  void load(Route route, LoadedRoute& loaded);

  /// Packs and posts the messages. Work queued before `finish` runs while they travel.
  void begin(const LoadedRoute& loaded);
  /// Waits for them. Work queued afterwards sees them unpacked.
  void finish(const LoadedRoute& loaded);
  void run(const LoadedRoute& loaded) {
    begin(loaded);
    finish(loaded);
  }

  /// Host time so far in "pack" (with staging out), "wait" and "unpack" (queueing only, on a GPU).
  const PhaseSeconds& seconds() const { return seconds_; }

 private:
  /// The messages of one direction, on the device and, if staged, on the host.
  struct Mailbox {
    Buffer<std::byte> packed, staged;
    std::byte* for_mpi() const { return staged.size() > 0 ? staged.data() : packed.data(); }
  };

  Fields& fields_;
  Stream stream_;
  bool staged_;
  Mailbox outgoing_, incoming_;
  Messages messages_;
  PhaseSeconds seconds_;
};

}  // namespace dispatch
