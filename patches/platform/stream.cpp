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

Stream::Stream(const Device& device, Kind kind) : kind_(kind) {
  if (!device.is_gpu()) return;
  const int priority = kind_ == Kind::urgent ? -1 : 0;
  CUstream_st* stream = nullptr;
  CUDA_CALL(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority),
            "creating a stream");
  stream_.reset(stream);
  CUevent_st* event = nullptr;
  CUDA_CALL(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  mark_.reset(event);
}

void Stream::launch(const void* kernel, int blocks, int threads, int shared_bytes,
                    const void* const* arguments) const {
#if DISPATCH_CUDA
  if (blocks == 0) return;
  const auto [can_wait, is_new] = can_wait_.try_emplace(kernel);
  if (is_new && kind_ == Kind::eager) {
    cudaFuncAttributes found{};
    check(cudaFuncGetAttributes(&found, kernel), "loading a kernel");
    can_wait->second = found.ptxVersion >= 90;
  }
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch{
      dim3(blocks), dim3(threads), static_cast<std::size_t>(shared_bytes),
      handle(),     &early,        can_wait->second ? 1U : 0U};
  check(cudaLaunchKernelExC(&launch, kernel, const_cast<void**>(arguments)), "launching a kernel");
#endif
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

bool Stream::has_reached_mark() const {
#if DISPATCH_CUDA
  if (is_gpu() && cudaEventQuery(mark_.get()) == cudaErrorNotReady) return false;
#endif
  await_mark();  // Reports a failure.
  return true;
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
