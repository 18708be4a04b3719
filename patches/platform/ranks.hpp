// The processes of a run. Without an MPI launcher there is one, and MPI is never started.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "patches/platform/error.hpp"

namespace dispatch {

/// Every function but the accessors is collective: all ranks call it, in the same order.
namespace ranks {

int count();
int self();
int count_on_node();
int self_on_node();

/// Starts MPI, unless it is running. Only the thread that calls this may call MPI.
void start();
/// Whether that would abort in a Slurm step that offers no PMI server, where other libraries ask
/// Slurm itself, or run alone.
bool aborts_without_server();
bool have_started();
void finish();

enum class Reduction { sum, min, max };

/// Combines `values` element by element, in place. T is int, int64_t or double.
template <class T>
void reduce(std::span<T> values, Reduction reduction);

template <class T>
T reduced(T value, Reduction reduction) {
  reduce(std::span<T>(&value, 1), reduction);
  return value;
}

/// Replaces `values` by their sums over the ranks before this one.
void sum_over_lower_ranks(std::span<std::int64_t> values);
/// How many ranks have this one among their `receivers`.
int count_senders(std::span<const int> receivers);

void barrier();
void broadcast(std::span<std::byte> bytes, int root = 0);
std::string broadcast(std::string text, int root = 0);
/// Every rank's text, on every rank.
std::vector<std::string> gather(const std::string& text);
/// Fills `all` with each rank's `own` in turn. `counts` has their numbers of elements.
void gather(std::span<const std::byte> own, std::span<const int> counts, int element_bytes,
            void* all);
/// The `own` value of each rank.
std::vector<int> gather(int own);

/// Every rank's values, one rank after another.
template <class T>
std::vector<T> concatenate(std::span<const T> own) {
  const std::vector<int> counts = gather(static_cast<int>(own.size()));
  std::vector<T> all(std::reduce(counts.begin(), counts.end(), std::size_t{0}));
  gather(std::as_bytes(own), counts, sizeof(T), all.data());
  return all;
}

/// Runs `work`, which must not communicate. If it throws on any rank, all throw a SharedError
/// with the message of the lowest such rank.
void together(const std::function<void()>& work);

/// Ends all ranks after an error that only this one knows of. Not collective.
[[noreturn]] void abort(Status status);

}  // namespace ranks

}  // namespace dispatch
