// The kernels and CUDA calls that only the studies need.
#pragma once

#include <memory>
#include <string>

#include "patches/platform/stream.hpp"
#include "patches/table.hpp"

namespace dispatch::bench {

/// Fills the end states of the first `patches` with NaN.
void poison_end_states(const Stream& stream, const PatchTable& table, int patches);
/// Writes to the device, for each of them, a sum that depends on the bits and place of each value.
void hash_end_states(const Stream& stream, const PatchTable& table, int patches,
                     std::uint64_t* hashes);

using RawMemory = std::unique_ptr<std::byte, void (*)(std::byte*)>;
/// Straight from the system, without the accounting that Device adds to the cost.
RawMemory allocate_directly(const Device& device, std::size_t bytes);

// The rest need a GPU.

/// Memory whose pages move to whichever processor touches them.
RawMemory allocate_managed(std::size_t bytes);

/// The CUDA versions of the driver and of the build.
std::string driver_text();

/// Each thread has a current card, and a new thread starts on the first.
int current_card();
void use_card(int card);

/// How many cycles the card makes in this time at its full clock.
std::int64_t card_cycles(double seconds);
/// Queues a kernel of one thread that waits so many cycles. With none, the kernel is empty.
void launch_delay(const Stream& stream, std::int64_t cycles);

}  // namespace dispatch::bench
