// Messages between two ranks, and a reduction that does not block. Only the main thread may call.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace dispatch {

/// Keeps apart the messages that may be on their way at the same time.
enum class Tag {
  snapshot,
  ghost_values,
  leaves,
  sections,
  new_holders,
  moved_values,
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

}  // namespace dispatch
