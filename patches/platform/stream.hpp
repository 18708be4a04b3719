// Queues of work for the device. On the CPU, work is done as it is queued.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <unordered_map>

#include "patches/platform/device.hpp"

struct CUstream_st;
struct CUevent_st;
struct CUgraphExec_st;

namespace dispatch {

struct CudaRelease {
  void operator()(CUstream_st* stream) const noexcept;
  void operator()(CUevent_st* event) const noexcept;
  void operator()(CUgraphExec_st* graph) const noexcept;
};

class Stream {
 public:
  enum class Kind {
    ordinary,
    urgent,  ///< Its kernels start before those that other streams have queued.
    /// Each kernel's blocks are placed while the one before still runs, which saves microseconds
    /// but would keep other streams from filling the card.
    eager,
  };

  explicit Stream(const Device& device, Kind kind = Kind::ordinary);

  bool is_gpu() const { return stream_ != nullptr; }
  CUstream_st* handle() const { return stream_.get(); }

  /// Only on a GPU. The kernel must begin with `await_earlier_kernels`.
  void launch(const void* kernel, int blocks, int threads, int shared_bytes,
              const void* const* arguments) const;
  /// Either side may be on the host. Unpinned host memory may be reused as soon as this returns.
  void copy(void* to, const void* from, std::size_t bytes) const;
  void clear(void* data, std::size_t bytes) const;
  void synchronise() const;

  /// Remembers all that is queued so far, for other streams to wait for.
  void mark() const;
  void await_mark() const;  ///< Blocks the host.
  bool has_reached_mark() const;
  void wait_for_mark(const Stream& other) const;
  void wait_for(const Stream& other) const {
    other.mark();
    wait_for_mark(other);
  }

 private:
  std::unique_ptr<CUstream_st, CudaRelease> stream_;
  std::unique_ptr<CUevent_st, CudaRelease> mark_;
  Kind kind_;
  /// Whether each kernel was compiled for a card on which it can be placed early.
  mutable std::unordered_map<const void*, bool> can_wait_;
};

/// A sequence of launches on a GPU, recorded once to be replayed in one call.
class Graph {
 public:
  Graph() = default;
  /// Records, without running it, what `enqueue` gives to `stream` and to streams that fork from
  /// it and join it again.
  Graph(const Stream& stream, const std::function<void()>& enqueue);

  bool empty() const { return graph_ == nullptr; }
  void launch(const Stream& stream) const;

 private:
  std::unique_ptr<CUgraphExec_st, CudaRelease> graph_;
};

}  // namespace dispatch
