#pragma once

#include <algorithm>
#include <span>

namespace dispatch {

/// MPI's counts are 32-bit, so longer messages go in pieces.
template <class Byte, class Function>
void in_pieces(std::span<Byte> bytes, const Function& function) {
  constexpr std::size_t kLongest = std::size_t{1} << 30;
  for (std::size_t at = 0; at < bytes.size(); at += kLongest) {
    function(bytes.data() + at, static_cast<int>(std::min(kLongest, bytes.size() - at)));
  }
}

}  // namespace dispatch
