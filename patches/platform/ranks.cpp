#include "patches/platform/ranks.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <optional>

namespace dispatch {
namespace {

struct World {
  bool started = false;
  int count = 1, self = 0, count_on_node = 1, self_on_node = 0;
};
World world;

// MPI counts are 32-bit, so longer messages go in pieces.
constexpr std::size_t kLongestMessage = std::size_t{1} << 30;

template <class Byte, class Function>
void in_pieces(std::span<Byte> bytes, Function&& function) {
  for (std::size_t at = 0; at < bytes.size(); at += kLongestMessage) {
    function(bytes.data() + at, static_cast<int>(std::min(kLongestMessage, bytes.size() - at)));
  }
}

bool under_launcher() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMIX_RANK"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

MPI_Datatype mpi_type(std::int8_t /*sample*/) { return MPI_INT8_T; }
MPI_Datatype mpi_type(int /*sample*/) { return MPI_INT; }
MPI_Datatype mpi_type(std::int64_t /*sample*/) { return MPI_INT64_T; }
MPI_Datatype mpi_type(double /*sample*/) { return MPI_DOUBLE; }

}  // namespace

MpiSession::MpiSession() {
  if (!under_launcher()) return;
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

MpiSession::~MpiSession() {
  if (world.started) MPI_Finalize();
  world = {};
}

namespace ranks {

int count() { return world.count; }
int self() { return world.self; }
int count_on_node() { return world.count_on_node; }
int self_on_node() { return world.self_on_node; }

bool mpi_is_cuda_aware() {
  // Looked up by name: the library at run time may not be the one that we were built against.
  auto* query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return world.started && query != nullptr && query() == 1;
}

template <class T>
void reduce(std::span<T> values, Reduction reduction) {
  if (count() == 1) return;
  const std::array<MPI_Op, 3> operations{MPI_SUM, MPI_MIN, MPI_MAX};
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), mpi_type(T{}),
                operations[static_cast<int>(reduction)], MPI_COMM_WORLD);
}
template void reduce(std::span<std::int8_t>, Reduction);
template void reduce(std::span<int>, Reduction);
template void reduce(std::span<std::int64_t>, Reduction);
template void reduce(std::span<double>, Reduction);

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

std::vector<std::string> gather(const std::string& text) {
  if (count() == 1) return {text};
  const int size = static_cast<int>(text.size());
  const int width = reduced(size, Reduction::max) + 1;
  std::string all(static_cast<std::size_t>(width) * count(), '\0');
  std::string padded = text;
  padded.resize(width);
  MPI_Allgather(padded.data(), width, MPI_CHAR, all.data(), width, MPI_CHAR, MPI_COMM_WORLD);
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < all.size(); at += width) texts.emplace_back(&all[at]);
  return texts;
}

void together(const std::function<void()>& work) {
  std::optional<Error> failure;
  try {
    work();
  } catch (const Error& error) {
    failure = error;
  } catch (const std::bad_alloc&) {
    failure = Error(Status::out_of_memory, "the host ran out of memory");
  }
  const int first = reduced(failure ? self() : count(), Reduction::min);
  if (first == count()) return;
  const int status =
      reduced(first == self() ? static_cast<int>(failure->status()) : 0, Reduction::max);
  throw SharedError(static_cast<Status>(status), broadcast(failure ? failure->what() : "", first));
}

void abort(Status status) {
  if (count() > 1) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
  std::exit(static_cast<int>(status));
}

}  // namespace ranks

struct Messages::Request {
  MPI_Request handle;
};

Messages::Messages() = default;
Messages::~Messages() = default;

void Messages::send(int rank, std::span<const std::byte> bytes) {
  in_pieces(bytes, [&](const std::byte* data, int size) {
    MPI_Isend(data, size, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &requests_.emplace_back().handle);
  });
}

void Messages::receive(int rank, std::span<std::byte> bytes) {
  in_pieces(bytes, [&](std::byte* data, int size) {
    MPI_Irecv(data, size, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &requests_.emplace_back().handle);
  });
}

void Messages::wait() {
  for (Request& request : requests_) MPI_Wait(&request.handle, MPI_STATUS_IGNORE);
  requests_.clear();
}

}  // namespace dispatch
