// The processor that a rank computes on, and the memory that it may take there.
#pragma once

#include <cstddef>
#include <string>

namespace dispatch {

enum class DeviceChoice { automatic, cpu, gpu };

enum class Memory {
  device,  ///< Where kernels run: on the GPU, or ordinary memory on the CPU.
  pinned,  ///< On the host, locked if there is a GPU to copy to.
};

class Device {
 public:
  /// Takes GPU number `rank_on_node`, modulo those visible. Throws bad_input, with the cause, if
  /// the choice is `gpu` and none can be used.
  explicit Device(DeviceChoice choice, int rank_on_node = 0);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  bool is_gpu() const { return is_gpu_; }
  /// Empty unless one was looked for in vain.
  const std::string& why_no_gpu() const { return why_no_gpu_; }
  /// The product name of the card or processor.
  const std::string& name() const { return name_; }
  /// A card's PCI address, which tells whether two ranks of a node share it. Empty on the CPU.
  const std::string& address() const { return address_; }
  /// A card's, as in 90 for sm_90.
  int architecture() const { return architecture_; }
  /// Bytes of shared memory that one block of threads may ask for.
  std::size_t shared_memory() const { return shared_memory_; }

  /// Makes the card act as one with less, so that tests can run the kernels for those.
  void limit_shared_memory(std::size_t bytes) { shared_memory_ = bytes; }

  /// Caps the total of `Memory::device` allocations.
  void limit_memory(std::size_t bytes) { limit_ = bytes; }
  /// What can still be allocated. On the CPU, the ranks of a node share its memory equally.
  std::size_t free_bytes() const;
  std::size_t used_bytes() const { return used_; }
  std::size_t peak_bytes() const { return peak_; }

  /// Throws out_of_memory, with the bytes needed and free, unless `bytes` more would fit.
  void require(double bytes, const std::string& purpose) const;

  /// Throws likewise. Use Buffer rather than these.
  void* allocate(std::size_t bytes, Memory memory);
  void release(void* data, std::size_t bytes, Memory memory) noexcept;

 private:
  bool is_gpu_ = false;
  std::string name_, address_, why_no_gpu_;
  int architecture_ = 0;
  std::size_t shared_memory_ = 0;
  std::size_t limit_ = ~std::size_t{0}, used_ = 0, peak_ = 0;
};

}  // namespace dispatch
