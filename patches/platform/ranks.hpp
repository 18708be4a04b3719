// The processes of a run. Without an MPI launcher there is one, and MPI is never started.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "patches/platform/error.hpp"

namespace dispatch {

/// Starts MPI if a launcher started this process, and ends it. Only the main thread may call MPI.
class MpiSession {
 public:
  MpiSession();
  ~MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
};

/// Every function but the accessors is collective: all ranks call it, in the same order.
namespace ranks {

int count();
int self();
int count_on_node();
int self_on_node();

/// Whether the MPI library says, at run time, that it takes GPU pointers.
bool mpi_is_cuda_aware();

enum class Reduction { sum, min, max };

/// Combines `values` element by element, in place. T is int8_t, int, int64_t or double.
template <class T>
void reduce(std::span<T> values, Reduction reduction);

template <class T>
T reduced(T value, Reduction reduction) {
  reduce(std::span<T>(&value, 1), reduction);
  return value;
}

void barrier();
void broadcast(std::span<std::byte> bytes, int root = 0);
std::string broadcast(std::string text, int root = 0);
/// Every rank's text, on every rank.
std::vector<std::string> gather(const std::string& text);

/// Runs `work`, which must not communicate. If it throws on any rank, all throw a SharedError
/// with the message of the lowest such rank.
void together(const std::function<void()>& work);

/// Ends all ranks after an error that only this one knows of. Not collective.
[[noreturn]] void abort(Status status);

}  // namespace ranks

/// Point-to-point messages in flight. The buffers must outlive `wait`.
class Messages {
 public:
  Messages();
  ~Messages();
  Messages(const Messages&) = delete;
  Messages& operator=(const Messages&) = delete;

  void send(int rank, std::span<const std::byte> bytes);
  void receive(int rank, std::span<std::byte> bytes);
  void wait();

 private:
  struct Request;
  std::vector<Request> requests_;
};

}  // namespace dispatch
