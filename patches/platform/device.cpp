#include "patches/platform/device.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "patches/platform/cuda.hpp"
#include "patches/platform/host_memory.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// What follows the colon on the first line of `file` that starts with `label`.
std::string system_fact(const char* file, const std::string& label) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(label)) return line.substr(std::min(line.find(':') + 2, line.size()));
  }
  return "";
}

void* allocate_on_host(std::size_t bytes) {
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
  void* data = nullptr;
  if (posix_memalign(&data, alignment, bytes) != 0) return nullptr;
  // A sweep reads 27 patches at once, which small pages would spread over too many TLB entries.
  if (alignment == kHugePage) madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

struct Card {
  std::string name, address;
  std::size_t shared_memory = 0;
  std::string why_unusable;
  int architecture = 0;
};

#if DISPATCH_CUDA
std::string describe_failure(cudaError_t result) {
  if (result != cudaErrorInsufficientDriver) return cudaGetErrorString(result);
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "there is no NVIDIA driver";
  return fmt::format("the driver is for CUDA {}.{}, too old for this build with CUDA {}",
                     driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
}

Card open_card(int rank_on_node) {
  Card card;
  int count = 0;
  cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaSuccess) result = cudaSetDevice(rank_on_node % count);
  if (result != cudaSuccess) {
    card.why_unusable = describe_failure(result);
    return card;
  }
  cudaDeviceProp found{};
  check(cudaGetDeviceProperties(&found, rank_on_node % count), "describing itself");
  card.name = found.name;
  card.address =
      fmt::format("{:04x}:{:02x}:{:02x}", found.pciDomainID, found.pciBusID, found.pciDeviceID);
  card.shared_memory = found.sharedMemPerBlockOptin;
  card.architecture = 10 * found.major + found.minor;
  if (card.architecture < 75) card.why_unusable = card.name + " is older than sm_75";
  return card;
}

std::size_t free_on_card() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reporting its memory");
  return free;
}

void* allocate_for_card(std::size_t bytes, Memory memory) {
  void* data = nullptr;
  const cudaError_t result =
      memory == Memory::device ? cudaMalloc(&data, bytes) : cudaMallocHost(&data, bytes);
  if (result == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // Clears it, so that a checkpoint can still be written.
    return nullptr;
  }
  check(result, "allocating memory");
  return data;
}

void release_for_card(void* data, Memory memory) {
  static_cast<void>(memory == Memory::device ? cudaFree(data) : cudaFreeHost(data));
}
#else
Card open_card(int /*rank_on_node*/) { return {"", "", 0, "this program was built without CUDA"}; }
std::size_t free_on_card() { return 0; }
void* allocate_for_card(std::size_t /*bytes*/, Memory /*memory*/) { return nullptr; }
void release_for_card(void* /*data*/, Memory /*memory*/) {}
#endif

}  // namespace

Device::Device(DeviceChoice choice, int rank_on_node) {
  if (choice != DeviceChoice::cpu) {
    const Card card = open_card(rank_on_node);
    is_gpu_ = card.why_unusable.empty();
    if (is_gpu_) {
      name_ = card.name;
      address_ = card.address;
      architecture_ = card.architecture;
      shared_memory_ = card.shared_memory;
      return;
    }
    why_no_gpu_ = card.why_unusable;
    if (choice == DeviceChoice::gpu) {
      throw Error(Status::bad_input,
                  fmt::format("--device gpu, but no GPU can be used: {}. Use --device cpu or auto.",
                              card.why_unusable));
    }
  }
  name_ = system_fact("/proc/cpuinfo", "model name");
}

std::size_t Device::free_bytes() const {
  const auto left_of = [&](std::size_t total) { return total - std::min(total, used_); };
  return std::min(left_of(limit_),
                  is_gpu_ ? free_on_card() : left_of(host_memory() / ranks::count_on_node()));
}

void Device::require(double bytes, const std::string& purpose) const {
  if (const std::size_t free = free_bytes(); bytes > static_cast<double>(free)) {
    throw Error(Status::out_of_memory,
                fmt::format("{} needs {:.0f} {}bytes ({:.3g} GiB) on the {}, but only {} are free. "
                            "Use fewer cells or levels, single precision, or more {}.",
                            purpose, bytes, used_ > 0 ? "more " : "", bytes / (1 << 30),
                            is_gpu_ ? "GPU" : "host", free, is_gpu_ ? "GPUs" : "nodes"));
  }
}

void* Device::allocate(std::size_t bytes, Memory memory) {
  if (bytes == 0) return nullptr;
  // A card takes longer to say what is free than to allocate, and refuses what it cannot give.
  const bool ask_first = !is_gpu_ || bytes > limit_ - std::min(limit_, used_);
  if (memory == Memory::device && ask_first) require(static_cast<double>(bytes), "the run");
  void* data = is_gpu_ ? allocate_for_card(bytes, memory) : allocate_on_host(bytes);
  if (memory == Memory::device && data == nullptr) require(static_cast<double>(bytes), "the run");
  if (data == nullptr) {
    throw Error(Status::out_of_memory,
                fmt::format("the run needs {} more bytes, which could not be had in one piece "
                            "({} are free)",
                            bytes, free_bytes()));
  }
  if (memory == Memory::device) used_ += bytes;
  peak_ = std::max(peak_, used_);
  return data;
}

void Device::release(void* data, std::size_t bytes, Memory memory) noexcept {
  if (data == nullptr) return;
  if (memory == Memory::device) used_ -= bytes;
  if (is_gpu_) {
    release_for_card(data, memory);
  } else {
    std::free(data);
  }
}

}  // namespace dispatch
