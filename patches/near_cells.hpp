#pragma once

#include <cstring>

#include "patches/table.hpp"

namespace dispatch {

/// The variables of `Lanes` cells in a row along x, anywhere in a patch and its halo.
template <class Real, int Lanes>
class NearCells {
 public:
  template <class Shape>
  HOST_DEVICE NearCells(const Views<Shape>& views, int edge, const Int3& at)
      : in_first_((at[0] < 0 ? 0 : edge) - at[0]) {
    const Block<Real>& first = views.blocks[direction_of(at, edge)];
    first_ = {&first.at(0, at), first.stride};
    if (Lanes == 1 || in_first_ <= 0 || in_first_ >= Lanes) return;
    const Int3 next = moved(at, 0, in_first_);
    const Block<Real>& second = views.blocks[direction_of(next, edge)];
    second_ = {&second.at(0, next), second.stride};
    begins_outside_ = at[0] < 0;
  }

  /// Where the values lie in a row: in place, or in `room` if the cells cross a side of the patch.
  HOST_DEVICE const Real* row(int variable, std::array<Real, Lanes + kHalo>& room) const {
    const Real* first = first_.data + variable * first_.stride;
    if (second_.data == nullptr) return first;
    // Copies of a fixed size take a few instructions.
    const Real* second = second_.data + variable * second_.stride;
    const int before = begins_outside_ ? kHalo : Lanes;
    if (begins_outside_) {
      std::memcpy(&room[0], first + in_first_ - kHalo, kHalo * sizeof(Real));
      std::memcpy(&room[kHalo], second, Lanes * sizeof(Real));
    } else {
      std::memcpy(&room[0], first + in_first_ - Lanes, Lanes * sizeof(Real));
      std::memcpy(&room[Lanes], second, kHalo * sizeof(Real));
    }
    return &room[before - in_first_];
  }

 private:
  struct Place {
    const Real* data = nullptr;
    int stride = 0;
  };

  Place first_, second_;
  int in_first_;
  bool begins_outside_ = false;
};

}  // namespace dispatch
