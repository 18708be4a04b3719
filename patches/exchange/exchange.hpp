// Carries parts of patches between ranks: packed on the device, one message for each neighbour.
#pragma once

#include <chrono>
#include <list>

#include "patches/exchange/route.hpp"
#include "patches/exchange/transport.hpp"
#include "patches/fields.hpp"
#include "patches/platform/phase_timer.hpp"

namespace dispatch {

/// What a channel carries.
class Cargo {
 public:
  virtual ~Cargo() = default;
  virtual const Route& route() const = 0;
  /// These queue launches between their places and the messages of all ranks, end to end.
  virtual void pack(const Stream& stream, std::byte* messages) const = 0;
  virtual void unpack(const Stream& stream, std::byte* messages) const = 0;

 protected:
  Cargo() = default;
  Cargo(Cargo&&) = default;
  Cargo& operator=(Cargo&&) = default;
};

/// A route whose segment lists are on the device.
class LoadedRoute final : public Cargo {
 public:
  explicit LoadedRoute(Fields& fields)
      : fields_(&fields), sends_(fields.device()), receives_(fields.device()) {}

  const Route& route() const override { return route_; }
  /// Gets the memory to load this one, or any part of it.
  void reserve(const Route& route);
  /// `arriving` is a table on the device for the patches that are received, if not the fields'.
  void load(Route route, const PatchRecord* arriving = nullptr);

  void pack(const Stream& stream, std::byte* messages) const override;
  void unpack(const Stream& stream, std::byte* messages) const override;

 private:
  SegmentList list(const Manifest& manifest, const Buffer<Segment>& segments,
                   const PatchRecord* records) const;

  Fields* fields_;
  Route route_;
  Buffer<Segment> sends_, receives_;
  const PatchRecord* arriving_ = nullptr;
};

class Exchange;

/// Carries one route at a time. Any number of channels can be under way at once.
class Channel {
 public:
  Channel(Exchange& exchange, Tag tag);

  /// Gets the memory to carry this route, or any part of it.
  void reserve(const Route& route);
  /// Packs behind the work that is queued so far, without waiting for it. The messages then travel
  /// behind the work that is queued before `finish`.
  void begin(const Cargo& loaded);
  /// Waits for them. Work queued afterwards sees them unpacked.
  void finish();
  void run(const Cargo& loaded) {
    begin(loaded);
    finish();
  }

 private:
  friend class Exchange;
  using Clock = std::chrono::steady_clock;
  enum class Stage { idle, packing, travelling, arrived };

  /// The messages of one direction, on the device and, if staged, on the host.
  struct Mailbox {
    Buffer<std::byte> packed, staged;
    std::byte* for_mpi() const { return staged.size() > 0 ? staged.data() : packed.data(); }
  };

  void progress();
  void post_messages();

  Exchange& exchange_;
  Fields& fields_;
  Stream stream_;
  Mailbox outgoing_, incoming_;
  Messages messages_;
  const Cargo* loaded_ = nullptr;
  Stage stage_ = Stage::idle;
  Clock::time_point earliest_arrival_;
};

class Exchange {
 public:
  Exchange(Fields& fields, const Transport& transport) : fields_(fields), transport_(transport) {}

  const Transport& transport() const { return transport_; }
  /// Whether there are no messages, on any mesh.
  bool is_alone() const;
  /// All ranks must open theirs in the same order.
  Channel& open_channel();

  /// Posts what has been packed, and lets MPI move what has been posted. Nothing does so in the
  /// background, so the main thread calls this between other things. False if all has arrived.
  bool progress();
  /// Counts as waiting, as `Channel::finish` does.
  void await(Messages& others);
  bool is_packing() const {
    return std::ranges::count(channels_, Channel::Stage::packing, &Channel::stage_) > 0;
  }

  /// Host time so far in "pack", "wait" and "unpack". On a GPU, the first and last only queue.
  const PhaseSeconds& seconds() const { return seconds_; }
  /// So far, by this rank.
  std::int64_t bytes_sent() const { return bytes_sent_; }

 private:
  friend class Channel;

  bool is_staged() const { return fields_.device().is_gpu() && !transport_.direct; }
  /// Counts a message that leaves now, and returns when an imitated network would deliver it.
  Channel::Clock::time_point depart(std::size_t bytes);

  Fields& fields_;
  Transport transport_;
  std::list<Channel> channels_;
  Channel::Clock::time_point link_is_free_;
  std::int64_t bytes_sent_ = 0;
  PhaseSeconds seconds_;
};

}  // namespace dispatch
