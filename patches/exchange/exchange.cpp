#include "patches/exchange/exchange.hpp"

namespace dispatch {
namespace {

SegmentList segment_list(const Route& route, const Manifest& manifest,
                         const Buffer<Segment>& on_device) {
  return {on_device.data(), static_cast<int>(manifest.segments().size()), route.thickness,
          route.end_state};
}

bool is_idle(const Route& route) { return route.sends.values() + route.receives.values() == 0; }

}  // namespace

Exchange::Exchange(Fields& fields, bool direct)
    : fields_(fields),
      stream_(fields.device(), Stream::Kind::urgent),
      staged_(fields.device().is_gpu() && !direct),
      outgoing_{Buffer<std::byte>(fields.device()),
                Buffer<std::byte>(fields.device(), 0, Memory::pinned)},
      incoming_{Buffer<std::byte>(fields.device()),
                Buffer<std::byte>(fields.device(), 0, Memory::pinned)} {}

void Exchange::load(Route route, LoadedRoute& loaded) {
  const Stream& stream = fields_.stream();
  const auto prepare = [&](const Manifest& manifest, Buffer<Segment>& segments, Mailbox& mailbox) {
    const std::size_t bytes = fields_.storage().layout.bytes(manifest.values());
    segments.upload(manifest.segments(), stream);
    mailbox.packed.reserve(bytes, stream);
    if (staged_) mailbox.staged.reserve(bytes, stream);
  };
  prepare(route.sends, loaded.sends, outgoing_);
  prepare(route.receives, loaded.receives, incoming_);
  loaded.route = std::move(route);
}

void Exchange::begin(const LoadedRoute& loaded) {
  const Route& route = loaded.route;
  if (is_idle(route)) return;
  const PhaseTimer timer(seconds_, "pack");
  const Layout& layout = fields_.storage().layout;
  stream_.wait_for(fields_.stream());
  pack(stream_, fields_.table(), segment_list(route, route.sends, loaded.sends),
       outgoing_.packed.data());
  if (staged_) {
    stream_.copy(outgoing_.staged.data(), outgoing_.packed.data(),
                 layout.bytes(route.sends.values()));
  }
  stream_.synchronise();  // Also ends the last unpacking, which frees the incoming mailbox.
  const auto bytes_of = [&](const Mailbox& mailbox, const Manifest::Message& message) {
    return std::span(mailbox.for_mpi() + layout.bytes(message.offset),
                     layout.bytes(message.values));
  };
  for (const auto& message : route.receives.messages()) {
    messages_.receive(message.rank, bytes_of(incoming_, message));
  }
  for (const auto& message : route.sends.messages()) {
    messages_.send(message.rank, bytes_of(outgoing_, message));
  }
}

void Exchange::finish(const LoadedRoute& loaded) {
  const Route& route = loaded.route;
  if (is_idle(route)) return;
  {
    const PhaseTimer timer(seconds_, "wait");
    messages_.wait();
  }
  const PhaseTimer timer(seconds_, "unpack");
  if (staged_) {
    stream_.copy(incoming_.packed.data(), incoming_.staged.data(),
                 fields_.storage().layout.bytes(route.receives.values()));
  }
  unpack(stream_, fields_.table(), segment_list(route, route.receives, loaded.receives),
         incoming_.packed.data());
  fields_.stream().wait_for(stream_);
}

}  // namespace dispatch
