#pragma once

#include "patches/exchange/exchange.hpp"

namespace dispatch {

/// Boxes out of any arrays on the device. Two ranks must list theirs in the same order.
class BoxCargo final : public Cargo {
 public:
  enum Way { kOut, kIn };
  /// In words of four bytes.
  struct Piece {
    std::uint32_t* first;
    Int3 size;
    int row, plane;      ///< The steps in the array.
    std::size_t offset;  ///< In the messages.
  };

  BoxCargo(Device& device, Precision precision)
      : value_words_(bytes_per_value(precision) / 4),
        on_device_{Buffer<Piece>(device), Buffer<Piece>(device)} {}

  void clear();
  /// A box of an array of that `size`. All for one rank must be added in a row.
  template <class T>
  void add(Way way, int rank, T* array, const Int3& size, const Box& box) {
    static_assert(sizeof(T) % 4 == 0);
    constexpr int kWords = sizeof(T) / 4;
    add(way, rank,
        {reinterpret_cast<std::uint32_t*>(array + Box{{}, size}.number(box.first)),
         {kWords * box.size[0], box.size[1], box.size[2]},
         kWords * size[0],
         kWords * size[0] * size[1],
         0});
  }
  /// After the last `add`. Gets all the memory that carrying it will need.
  void load(Channel& channel, const Stream& stream);

  const Route& route() const override { return route_; }
  void pack(const Stream& stream, std::byte* messages) const override;
  void unpack(const Stream& stream, std::byte* messages) const override;

 private:
  void add(Way way, int rank, Piece piece);
  void copy(Way way, const Stream& stream, std::byte* messages) const;

  int value_words_;  ///< A route counts in values of the run's precision.
  Route route_;
  std::array<std::vector<Piece>, 2> pieces_;
  std::array<Buffer<Piece>, 2> on_device_;
};

}  // namespace dispatch
