#include "patches/exchange/box_cargo.hpp"
#include "patches/platform/launch.hpp"

namespace dispatch {
namespace {

struct CopyPieces {
  const BoxCargo::Piece* pieces;
  std::uint32_t* messages;
  bool packing;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const BoxCargo::Piece piece = pieces[item];
    const Box box{{}, piece.size};
    for_each_cell(box, team, [&](const Int3& at) {
      std::uint32_t& in_array = piece.first[at[0] + piece.row * at[1] + piece.plane * at[2]];
      std::uint32_t& in_message = messages[piece.offset + box.number(at)];
      (packing ? in_message : in_array) = packing ? in_array : in_message;
    });
  }
};

}  // namespace

void BoxCargo::clear() {
  route_ = {};
  pieces_ = {};
}

void BoxCargo::add(Way way, int rank, Piece piece) {
  Manifest& manifest = way == kOut ? route_.sends : route_.receives;
  piece.offset = manifest.values() * value_words_;
  manifest.add(rank, {}, (Box{{}, piece.size}.count() + value_words_ - 1) / value_words_);
  pieces_[way].push_back(piece);
}

void BoxCargo::load(Channel& channel, const Stream& stream) {
  for (const Way way : {kOut, kIn}) on_device_[way].upload(pieces_[way], stream);
  channel.reserve(route_);
}

void BoxCargo::pack(const Stream& stream, std::byte* messages) const {
  copy(kOut, stream, messages);
}

void BoxCargo::unpack(const Stream& stream, std::byte* messages) const {
  copy(kIn, stream, messages);
}

void BoxCargo::copy(Way way, const Stream& stream, std::byte* messages) const {
  launch(
      stream, static_cast<int>(pieces_[way].size()),
      CopyPieces{on_device_[way].data(), reinterpret_cast<std::uint32_t*>(messages), way == kOut});
}

}  // namespace dispatch
