#include "patches/platform/messages.hpp"

#include <mpi.h>

#include "patches/platform/pieces.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {

struct Messages::Request {
  MPI_Request handle;
};

Messages::Messages(Tag tag) : tag_(static_cast<int>(tag)) {}
Messages::~Messages() = default;

void Messages::send_bytes(int rank, std::span<const std::byte> bytes) {
  in_pieces(bytes, [&](const std::byte* data, int size) {
    MPI_Isend(data, size, MPI_BYTE, rank, tag_, MPI_COMM_WORLD, &requests_.emplace_back().handle);
  });
}

void Messages::receive_bytes(int rank, std::span<std::byte> bytes) {
  in_pieces(bytes, [&](std::byte* data, int size) {
    MPI_Irecv(data, size, MPI_BYTE, rank, tag_, MPI_COMM_WORLD, &requests_.emplace_back().handle);
  });
}

Messages::Envelope Messages::await_any() const {
  MPI_Status status{};
  MPI_Probe(MPI_ANY_SOURCE, tag_, MPI_COMM_WORLD, &status);
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  return {status.MPI_SOURCE, static_cast<std::size_t>(bytes)};
}

void Messages::find_least(int& value) {
  if (ranks::count() == 1) return;
  MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD,
                 &requests_.emplace_back().handle);
}

bool Messages::have_arrived() {
  for (int done = 1; done != 0 && !requests_.empty();) {
    MPI_Test(&requests_.back().handle, &done, MPI_STATUS_IGNORE);
    if (done != 0) requests_.pop_back();
  }
  return requests_.empty();
}

void Messages::wait_for_last() {
  MPI_Wait(&requests_.back().handle, MPI_STATUS_IGNORE);
  requests_.pop_back();
}

void Messages::wait() {
  while (!requests_.empty()) wait_for_last();
}

}  // namespace dispatch
