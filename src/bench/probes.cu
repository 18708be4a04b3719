#include <cstring>
#include <limits>
#include <new>

#include "patches/platform/launch.hpp"
#include "src/bench/probes.hpp"

namespace dispatch::bench {
namespace {

/// Calls `body(value, number)` for each cell and face value of a patch's end state.
template <class Real, class Body>
HOST_DEVICE void for_each_end_value(const PatchTable& table, int patch, const Team& team,
                                    const Body& body) {
  const Block<Real> state = table.end<Real>(table.records[patch]);
  for (int variable = 0; variable < table.layout.variables; ++variable) {
    const int axis = table.layout.face_axis(variable);
    for_each_cell(table.layout.cells().faces(axis), team, [&](const Int3& at) {
      Real& value = state.at(variable, at, axis);
      body(value, &value - state.data);
    });
  }
}

template <class Real>
struct PoisonEndStates {
  PatchTable table;

  HOST_DEVICE void operator()(int patch, const Team& team) const {
    for_each_end_value<Real>(table, patch, team, [](Real& value, std::ptrdiff_t /*number*/) {
      value = std::numeric_limits<Real>::quiet_NaN();
    });
  }
};

/// One to one, and every bit of the word moves many of the result.
HOST_DEVICE std::uint64_t scramble(std::uint64_t word) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  word = (word ^ word >> 32) * kGoldenRatio;
  word = (word ^ word >> 29) * kGoldenRatio;
  return word ^ word >> 32;
}

template <class Real>
struct HashEndStates {
  PatchTable table;
  std::uint64_t* hashes;

  HOST_DEVICE void operator()(int patch, const Team& team) const {
    std::uint64_t sum = 0;
    for_each_end_value<Real>(table, patch, team, [&](Real value, std::ptrdiff_t number) {
      std::uint64_t bits = 0;
      memcpy(&bits, &value, sizeof(value));
      sum += scramble(bits ^ scramble(number));
    });
    sum = team.reduce(sum, [](std::uint64_t a, std::uint64_t b) { return a + b; });
    if (team.lane == 0) hashes[patch] = sum;
  }
};

RawMemory allocate_on_host(std::size_t bytes) {
  static constexpr std::align_val_t kCacheLine{64};
  return {static_cast<std::byte*>(operator new(bytes, kCacheLine)),
          [](std::byte* data) { operator delete(data, kCacheLine); }};
}

}  // namespace

void poison_end_states(const Stream& stream, const PatchTable& table, int patches) {
  with_real(table.layout.precision,
            [&](auto zero) { launch(stream, patches, PoisonEndStates<decltype(zero)>{table}); });
}

void hash_end_states(const Stream& stream, const PatchTable& table, int patches,
                     std::uint64_t* hashes) {
  with_real(table.layout.precision, [&](auto zero) {
    launch(stream, patches, HashEndStates<decltype(zero)>{table, hashes});
  });
}

#ifdef __CUDACC__

namespace {

__global__ void do_nothing() {}

__global__ void wait_cycles(std::int64_t cycles) {
  const std::int64_t start = clock64();
  while (clock64() - start < cycles) {
  }
}

void free_on_card(std::byte* data) { cudaFree(data); }

std::string cuda_version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

}  // namespace

RawMemory allocate_directly(const Device& device, std::size_t bytes) {
  if (!device.is_gpu()) return allocate_on_host(bytes);
  std::byte* data = nullptr;
  check(cudaMalloc(&data, bytes), "allocating memory");
  return {data, free_on_card};
}

RawMemory allocate_managed(std::size_t bytes) {
  std::byte* data = nullptr;
  check(cudaMallocManaged(&data, bytes), "allocating managed memory");
  return {data, free_on_card};
}

std::string driver_text() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "naming its driver");
  return "driver for CUDA " + cuda_version_text(driver) + ", runtime " +
         cuda_version_text(CUDART_VERSION);
}

int current_card() {
  int card = 0;
  check(cudaGetDevice(&card), "naming itself");
  return card;
}

void use_card(int card) { check(cudaSetDevice(card), "joining a thread"); }

std::int64_t card_cycles(double seconds) {
  int kilohertz = 0;
  check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, current_card()),
        "reporting its clock");
  return static_cast<std::int64_t>(1e3 * kilohertz * seconds);
}

void launch_delay(const Stream& stream, std::int64_t cycles) {
  if (cycles == 0) {
    do_nothing<<<1, 1, 0, stream.handle()>>>();
  } else {
    wait_cycles<<<1, 1, 0, stream.handle()>>>(cycles);
  }
  check(cudaGetLastError(), "launching a kernel");
}

#else

RawMemory allocate_directly(const Device& /*device*/, std::size_t bytes) {
  return allocate_on_host(bytes);
}

// Without CUDA no device is a GPU, so these are never called.
RawMemory allocate_managed(std::size_t /*bytes*/) { return {nullptr, nullptr}; }
std::string driver_text() { return ""; }
int current_card() { return 0; }
void use_card(int /*card*/) {}
std::int64_t card_cycles(double /*seconds*/) { return 0; }
void launch_delay(const Stream& /*stream*/, std::int64_t /*cycles*/) {}

#endif

}  // namespace dispatch::bench
