// How the solver's kernel is sized for each kind of state. The figures were tuned on an H100.
#pragma once

#include <algorithm>

#include "physics/gpu/planes.hpp"
#include "physics/gpu/tile_choice.hpp"

namespace dispatch {

/// The shared memory for a block: on every card from sm_75 on, on an A100, and on an H100.
constexpr int kLeastSharedMemory = 64 * 1024, kMiddleSharedMemory = 163 * 1024,
              kMostSharedMemory = 227 * 1024;

/// Besides the planes: in the program's own copies, and in one that is fused.
constexpr int kHeaderBytes = 1280, kFusedHeaderBytes = 4608;

/// For a card with `Room` bytes of shared memory.
template <class Scheme, int Room = kMostSharedMemory>
constexpr TileLimits tile_limits() {
  using Shape = typename Scheme::Shape;
  using Traits = MarchTraits<Scheme>;
  constexpr bool kIsWide = Scheme::kReach > 1;
  if (Shape::kDimensions == 1) return {64, 8, kIsWide ? 48 : 44};
  constexpr bool kLarge = Traits::kParksStates && Traits::kFluxBytes == 8;
  constexpr int kRoomy = kIsWide ? 544 : kLarge ? 336 : 448;  // For 24 x 8 or 24 x 12 cells.
  constexpr int kFitting = (Room - kHeaderBytes) / Traits::kEntryBytes / 4 * 4;
  const int entries = std::min(kRoomy, kFitting);
  if (Traits::kRegisterLimited)
    return {224, 1, entries};  // With the rim's warp, 255 registers each.
  constexpr int kStateWords = Traits::kStateBytes / 4;
  if (Shape::kDimensions == 3 && !Scheme::kIsPlain) {
    if (Traits::kFluxBytes == 8) return {256, 1, entries};
    if (Shape::kFaces == 3) return {384, 1, entries, true};
    if (kIsWide && Traits::kStoredBytes == 8) return {384, 1, entries};
    return {320, 2, entries, true};
  }
  const int threads = kStateWords > 5 ? 384 : 320;
  if (Shape::kDimensions == 2) {
    const int blocks = kStateWords <= 5 ? 4 : kStateWords <= 10 ? 2 : 1;
    return {threads, Scheme::kIsPlain ? blocks : (blocks + 1) / 2, entries};
  }
  return {threads, kStateWords <= 2 ? 4 : kStateWords <= 5 ? 2 : 1, entries};
}

}  // namespace dispatch
