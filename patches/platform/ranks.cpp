#include "patches/platform/ranks.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "patches/platform/pieces.hpp"
#include "patches/platform/poll.hpp"

namespace dispatch {
namespace {

struct World {
  bool started = false;
  int count = 1, self = 0, count_on_node = 1, self_on_node = 0;
};
World world;

MPI_Datatype mpi_type(int /*sample*/) { return MPI_INT; }
MPI_Datatype mpi_type(std::int64_t /*sample*/) { return MPI_INT64_T; }
MPI_Datatype mpi_type(double /*sample*/) { return MPI_DOUBLE; }

}  // namespace

namespace ranks {

void start() {
  if (world.started) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  world.started = true;
  MPI_Comm_size(MPI_COMM_WORLD, &world.count);
  MPI_Comm_rank(MPI_COMM_WORLD, &world.self);
  MPI_Comm node{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, world.self, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &world.count_on_node);
  MPI_Comm_rank(node, &world.self_on_node);
  MPI_Comm_free(&node);
}

bool aborts_without_server() {
#ifdef OPEN_MPI
  return true;
#else
  return false;
#endif
}

bool have_started() { return world.started; }

void finish() {
  if (world.started) MPI_Finalize();
  world = {};
}

int count() { return world.count; }
int self() { return world.self; }
int count_on_node() { return world.count_on_node; }
int self_on_node() { return world.self_on_node; }

template <class T>
void reduce(std::span<T> values, Reduction reduction) {
  if (count() == 1) return;
  const std::array<MPI_Op, 3> operations{MPI_SUM, MPI_MIN, MPI_MAX};
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), mpi_type(T{}),
                operations[static_cast<int>(reduction)], MPI_COMM_WORLD);
}
template void reduce(std::span<int>, Reduction);
template void reduce(std::span<std::int64_t>, Reduction);
template void reduce(std::span<double>, Reduction);

void sum_over_lower_ranks(std::span<std::int64_t> values) {
  if (count() > 1) {
    MPI_Exscan(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_SUM,
               MPI_COMM_WORLD);
  }
  if (self() == 0) std::ranges::fill(values, 0);
}

int count_senders(std::span<const int> receivers) {
  std::vector<int> sent(count());
  for (const int rank : receivers) sent[rank] = 1;
  int senders = sent[0];
  if (count() > 1)
    MPI_Reduce_scatter_block(sent.data(), &senders, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return senders;
}

void barrier() {
  if (count() > 1) MPI_Barrier(MPI_COMM_WORLD);
}

void broadcast(std::span<std::byte> bytes, int root) {
  if (count() == 1) return;
  in_pieces(bytes, [&](std::byte* data, int size) {
    MPI_Bcast(data, size, MPI_BYTE, root, MPI_COMM_WORLD);
  });
}

std::string broadcast(std::string text, int root) {
  std::size_t size = text.size();
  broadcast(std::as_writable_bytes(std::span(&size, 1)), root);
  text.resize(size);
  broadcast(std::as_writable_bytes(std::span(text)), root);
  return text;
}

std::vector<int> gather(int own) {
  std::vector<int> all(count(), own);
  if (count() > 1) MPI_Allgather(&own, 1, MPI_INT, all.data(), 1, MPI_INT, MPI_COMM_WORLD);
  return all;
}

void gather(std::span<const std::byte> own, std::span<const int> counts, int element_bytes,
            void* all) {
  if (count() == 1) {
    std::ranges::copy(own, static_cast<std::byte*>(all));
    return;
  }
  std::vector<int> firsts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), firsts.begin(), 0);
  MPI_Datatype element{};
  MPI_Type_contiguous(element_bytes, MPI_BYTE, &element);
  MPI_Type_commit(&element);
  MPI_Allgatherv(own.data(), counts[self()], element, all, counts.data(), firsts.data(), element,
                 MPI_COMM_WORLD);
  MPI_Type_free(&element);
}

std::vector<std::string> gather(const std::string& text) {
  const std::vector<char> all = concatenate(std::span(text.c_str(), text.size() + 1));
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < all.size(); at += texts.back().size() + 1) {
    texts.emplace_back(&all[at]);
  }
  return texts;
}

void together(const std::function<void()>& work) { Poll().take_after(work); }

void abort(Status status) {
  if (count() > 1) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
  std::exit(static_cast<int>(status));
}

}  // namespace ranks

}  // namespace dispatch
