#include "patches/exchange/exchange.hpp"

#include "patches/platform/ranks.hpp"

namespace dispatch {

void LoadedRoute::reserve(const Route& route) {
  sends_.reserve(route.sends.segments().size(), fields_->stream());
  receives_.reserve(route.receives.segments().size(), fields_->stream());
}

void LoadedRoute::load(Route route, const PatchRecord* arriving) {
  sends_.upload(route.sends.segments(), fields_->stream());
  receives_.upload(route.receives.segments(), fields_->stream());
  route_ = std::move(route);
  arriving_ = arriving;
}

void LoadedRoute::pack(const Stream& stream, std::byte* messages) const {
  dispatch::pack(stream, fields_->table(), list(route_.sends, sends_, nullptr), messages);
}

void LoadedRoute::unpack(const Stream& stream, std::byte* messages) const {
  dispatch::unpack(stream, fields_->table(), list(route_.receives, receives_, arriving_), messages);
}

SegmentList LoadedRoute::list(const Manifest& manifest, const Buffer<Segment>& segments,
                              const PatchRecord* records) const {
  return {segments.data(), static_cast<int>(manifest.segments().size()),
          records != nullptr ? records : fields_->table().records, route_.end_state};
}

Channel::Channel(Exchange& exchange, Tag tag)
    : exchange_(exchange),
      fields_(exchange.fields_),
      stream_(fields_.device(), Stream::Kind::urgent),
      outgoing_{Buffer<std::byte>(fields_.device()),
                Buffer<std::byte>(fields_.device(), 0, Memory::pinned)},
      incoming_{Buffer<std::byte>(fields_.device()),
                Buffer<std::byte>(fields_.device(), 0, Memory::pinned)},
      messages_(tag) {}

void Channel::reserve(const Route& route) {
  const auto prepare = [&](const Manifest& manifest, Mailbox& mailbox) {
    const std::size_t bytes = fields_.storage().layout.bytes(manifest.values());
    mailbox.packed.reserve(bytes, stream_);
    if (exchange_.is_staged()) mailbox.staged.reserve(bytes, stream_);
  };
  prepare(route.sends, outgoing_);
  prepare(route.receives, incoming_);
}

void Channel::begin(const Cargo& loaded) {
  if (loaded.route().is_idle()) return;
  const PhaseTimer timer(exchange_.seconds_, "pack");
  reserve(loaded.route());
  stream_.wait_for(fields_.stream());
  loaded.pack(stream_, outgoing_.packed.data());
  if (exchange_.is_staged()) {
    stream_.copy(outgoing_.staged.data(), outgoing_.packed.data(),
                 fields_.storage().layout.bytes(loaded.route().sends.values()));
  }
  stream_.mark();  // That also lies behind the last unpacking, which frees the incoming mailbox.
  loaded_ = &loaded;
  stage_ = Stage::packing;
  progress();
}

void Channel::progress() {
  if (stage_ == Stage::packing && stream_.has_reached_mark()) {
    post_messages();
    stage_ = Stage::travelling;
  }
  if (stage_ == Stage::travelling && messages_.have_arrived() &&
      Clock::now() >= earliest_arrival_) {
    stage_ = Stage::arrived;
  }
}

void Channel::post_messages() {
  const Layout& layout = fields_.storage().layout;
  const auto bytes_of = [&](const Mailbox& mailbox, const Manifest::Message& message) {
    return std::span(mailbox.for_mpi() + layout.bytes(message.offset),
                     layout.bytes(message.values));
  };
  earliest_arrival_ = exchange_.depart(layout.bytes(loaded_->route().sends.values()));
  for (const auto& message : loaded_->route().receives.messages()) {
    messages_.receive(message.rank, bytes_of(incoming_, message));
  }
  for (const auto& message : loaded_->route().sends.messages()) {
    messages_.send(message.rank, bytes_of(outgoing_, message));
  }
}

void Channel::finish() {
  if (stage_ == Stage::idle) return;
  {
    const PhaseTimer timer(exchange_.seconds_, "wait");
    while (stage_ != Stage::arrived) exchange_.progress();
  }
  const PhaseTimer timer(exchange_.seconds_, "unpack");
  if (exchange_.is_staged()) {
    stream_.copy(incoming_.packed.data(), incoming_.staged.data(),
                 fields_.storage().layout.bytes(loaded_->route().receives.values()));
  }
  loaded_->unpack(stream_, incoming_.packed.data());
  fields_.stream().wait_for(stream_);
  stage_ = Stage::idle;
}

bool Exchange::is_alone() const { return ranks::count() == 1 && !transport_.loopback; }

Channel& Exchange::open_channel() {
  const auto tag = static_cast<Tag>(static_cast<int>(Tag::first_channel) + channels_.size());
  return channels_.emplace_back(*this, tag);
}

bool Exchange::progress() {
  bool under_way = false;
  for (Channel& channel : channels_) {
    channel.progress();
    under_way = under_way || channel.stage_ == Channel::Stage::packing ||
                channel.stage_ == Channel::Stage::travelling;
  }
  return under_way;
}

void Exchange::await(Messages& others) {
  if (others.have_arrived()) return;
  const PhaseTimer timer(seconds_, "wait");
  others.wait();
}

Channel::Clock::time_point Exchange::depart(std::size_t bytes) {
  bytes_sent_ += static_cast<std::int64_t>(bytes);
  if (!transport_.loopback) return {};
  const auto span_of = [](double seconds) {
    return std::chrono::duration_cast<Channel::Clock::duration>(
        std::chrono::duration<double>(seconds));
  };
  link_is_free_ = std::max(link_is_free_, Channel::Clock::now()) +
                  span_of(static_cast<double>(bytes) / transport_.loopback->bytes_per_second);
  return link_is_free_ + span_of(transport_.loopback->delay);
}

}  // namespace dispatch
