#include "patches/platform/poll.hpp"

#include <mpi.h>

#include <algorithm>
#include <bit>
#include <new>
#include <optional>

#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

/// A ballot begins with where its sums begin and end. The bits of its maxima come before those.
constexpr int kBallotHeader = 2;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature.
void combine_ballots(void* from, void* into, int* /*count*/, MPI_Datatype* /*type*/) {
  const auto* other = static_cast<const std::int64_t*>(from);
  auto* own = static_cast<std::int64_t*>(into);
  for (std::int64_t n = kBallotHeader; n < own[0]; ++n) {
    if (std::bit_cast<double>(other[n]) > std::bit_cast<double>(own[n])) own[n] = other[n];
  }
  for (std::int64_t n = own[0]; n < own[1]; ++n) own[n] += other[n];
}

void reduce_ballot(std::span<std::int64_t> ballot) {
  // As one element, so that MPI cannot cut it into pieces.
  MPI_Datatype whole{};
  MPI_Type_contiguous(static_cast<int>(ballot.size()), MPI_INT64_T, &whole);
  MPI_Type_commit(&whole);
  MPI_Op combine{};
  MPI_Op_create(combine_ballots, 1, &combine);
  MPI_Allreduce(MPI_IN_PLACE, ballot.data(), 1, whole, combine, MPI_COMM_WORLD);
  MPI_Op_free(&combine);
  MPI_Type_free(&whole);
}

}  // namespace

Poll& Poll::largest(double& value) {
  largest_.push_back(&value);
  return *this;
}

Poll& Poll::sums(std::span<std::int64_t> values) {
  sums_.push_back(values);
  return *this;
}

void Poll::take() const {
  if (ranks::count() == 1) return;
  std::vector<std::int64_t> ballot{kBallotHeader + std::ssize(largest_), 0};
  for (const double* value : largest_) ballot.push_back(std::bit_cast<std::int64_t>(*value));
  for (const auto& values : sums_) ballot.insert(ballot.end(), values.begin(), values.end());
  ballot[1] = std::ssize(ballot);
  reduce_ballot(ballot);
  auto next = ballot.begin() + kBallotHeader;
  for (double* value : largest_) *value = std::bit_cast<double>(*next++);
  for (const auto& values : sums_)
    next = std::ranges::copy_n(next, std::ssize(values), values.begin()).in;
}

void Poll::take_after(const std::function<void()>& work) const {
  std::optional<Error> failure;
  try {
    work();
  } catch (const Error& error) {
    failure = error;
  } catch (const std::bad_alloc&) {
    failure = Error(Status::out_of_memory, "the host ran out of memory");
  }
  std::int64_t failures = failure ? 1 : 0;
  Poll(*this).sum(failures).take();
  if (failures == 0) return;
  using ranks::Reduction;
  const int first = ranks::reduced(failure ? ranks::self() : ranks::count(), Reduction::min);
  const int status = ranks::reduced(
      first == ranks::self() ? static_cast<int>(failure->status()) : 0, Reduction::max);
  throw SharedError(static_cast<Status>(status),
                    ranks::broadcast(failure ? failure->what() : "", first));
}

}  // namespace dispatch
