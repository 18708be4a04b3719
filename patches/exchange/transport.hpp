#pragma once

#include <optional>

namespace dispatch {

/// A network to imitate. No message arrives sooner than it would over this.
struct Network {
  double bytes_per_second = 0;
  double delay = 0;  ///< In seconds.
};

/// The path that messages between patches take.
struct Transport {
  /// Whether MPI is handed GPU pointers. Otherwise messages are staged in pinned memory.
  bool direct = false;
  /// For a single rank that sends its periodic borders to itself, to measure that path.
  std::optional<Network> loopback{};
};

}  // namespace dispatch
