// Messages between two ranks, and a reduction that does not block. Only the main thread may call.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "patches/platform/ranks.hpp"

namespace dispatch {

/// Keeps apart the messages that may be on their way at the same time.
enum class Tag {
  snapshot,
  ghost_values,
  leaves,
  sections,
  new_holders,
  moved_values,
  directory,
  directory_replies,
  grid_requests,
  first_channel
};

/// Those in flight. Their buffers must live until they have arrived.
class Messages {
 public:
  explicit Messages(Tag tag = {});
  ~Messages();
  Messages(const Messages&) = delete;
  Messages& operator=(const Messages&) = delete;

  template <class Values>
  void send(int rank, const Values& values) {
    send_bytes(rank, std::as_bytes(std::span(values)));
  }
  template <class Values>
  void receive(int rank, Values&& values) {
    receive_bytes(rank, std::as_writable_bytes(std::span(values)));
  }
  /// Waits for one message from any rank, and returns that rank.
  template <class T>
  int receive_from_any(std::vector<T>& values) {
    const Envelope next = await_any();
    values.resize(next.bytes / sizeof(T));
    receive(next.rank, values);
    wait_for_last();
    return next.rank;
  }
  /// Collective. Starts to replace `value` by the least of all ranks'.
  void find_least(int& value);

  /// Many libraries move data only while they are called, so this also drives it.
  bool have_arrived();
  void wait();

 private:
  struct Request;
  struct Envelope {
    int rank;
    std::size_t bytes;
  };

  void send_bytes(int rank, std::span<const std::byte> bytes);
  void receive_bytes(int rank, std::span<std::byte> bytes);
  Envelope await_any() const;
  void wait_for_last();

  int tag_;
  std::vector<Request> requests_;
};

template <class T>
using ByRank = std::map<int, std::vector<T>>;

/// Collective. Sends to ranks that do not expect it, and returns what has come for this one.
template <class T>
ByRank<T> deliver(const ByRank<T>& sent, Tag tag) {
  std::vector<int> receivers;
  for (const auto& [rank, values] : sent) receivers.push_back(rank);
  const int senders = ranks::count_senders(receivers);
  Messages messages(tag);
  for (const auto& [rank, values] : sent) messages.send(rank, values);
  ByRank<T> received;
  for (int n = 0; n < senders; ++n) {
    std::vector<T> values;
    const int rank = messages.receive_from_any(values);
    received[rank] = std::move(values);
  }
  messages.wait();
  return received;
}

/// Returns what `deliver` has brought, as it has been changed since, in place of what was sent.
template <class T>
void reply(const ByRank<T>& received, ByRank<T>& sent, Tag tag) {
  Messages replies(tag);
  for (auto& [rank, values] : sent) replies.receive(rank, values);
  for (const auto& [rank, values] : received) replies.send(rank, values);
  replies.wait();
}

}  // namespace dispatch
