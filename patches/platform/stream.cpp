#include "patches/platform/stream.hpp"

#include <cstring>

#include "patches/platform/cuda.hpp"

// Without CUDA no stream is on a GPU, so the calls that this drops are never reached.
#if DISPATCH_CUDA
#define CUDA_CALL(call, doing) check(call, doing)
#define CUDA_RELEASE(call) call
#else
#define CUDA_CALL(call, doing) static_cast<void>(0)
#define CUDA_RELEASE(call) static_cast<void>(0)
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#endif

namespace dispatch {

void CudaRelease::operator()(CUstream_st* stream) const noexcept {
  CUDA_RELEASE(cudaStreamDestroy(stream));
}
void CudaRelease::operator()(CUevent_st* event) const noexcept {
  CUDA_RELEASE(cudaEventDestroy(event));
}
void CudaRelease::operator()(CUgraphExec_st* graph) const noexcept {
  CUDA_RELEASE(cudaGraphExecDestroy(graph));
}

Stream::Stream(const Device& device, bool urgent) {
  if (!device.is_gpu()) return;
  CUstream_st* stream = nullptr;
  CUDA_CALL(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? -1 : 0),
            "creating a stream");
  stream_.reset(stream);
  CUevent_st* event = nullptr;
  CUDA_CALL(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  mark_.reset(event);
}

void Stream::copy(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0) return;
  if (is_gpu()) {
    CUDA_CALL(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle()), "copying");
  } else {
    std::memcpy(to, from, bytes);
  }
}

void Stream::clear(void* data, std::size_t bytes) const {
  if (bytes == 0) return;
  if (is_gpu()) {
    CUDA_CALL(cudaMemsetAsync(data, 0, bytes, handle()), "clearing memory");
  } else {
    std::memset(data, 0, bytes);
  }
}

void Stream::synchronise() const {
  if (is_gpu()) CUDA_CALL(cudaStreamSynchronize(handle()), "running a kernel");
}

void Stream::mark() const {
  if (is_gpu()) CUDA_CALL(cudaEventRecord(mark_.get(), handle()), "recording an event");
}

void Stream::await_mark() const {
  if (is_gpu()) CUDA_CALL(cudaEventSynchronize(mark_.get()), "running a kernel");
}

void Stream::wait_for_mark(const Stream& other) const {
  if (is_gpu()) CUDA_CALL(cudaStreamWaitEvent(handle(), other.mark_.get()), "joining streams");
}

Graph::Graph(const Stream& stream, const std::function<void()>& enqueue) {
#if DISPATCH_CUDA
  check(cudaStreamBeginCapture(stream.handle(), cudaStreamCaptureModeRelaxed), "starting a graph");
  enqueue();
  cudaGraph_t recording = nullptr;
  check(cudaStreamEndCapture(stream.handle(), &recording), "recording a graph");
  CUgraphExec_st* graph = nullptr;
  const cudaError_t result = cudaGraphInstantiateWithFlags(&graph, recording, 0);
  cudaGraphDestroy(recording);
  check(result, "preparing a graph");
  graph_.reset(graph);
#endif
}

void Graph::launch(const Stream& stream) const {
  if (!empty()) CUDA_CALL(cudaGraphLaunch(graph_.get(), stream.handle()), "launching a graph");
}

}  // namespace dispatch
