// A whole run, as `dispatch run` makes it but without files.
#pragma once

#include <functional>
#include <limits>

#include "io/problem.hpp"
#include "patches/exchange/transport.hpp"
#include "patches/platform/error.hpp"
#include "src/bench/study.hpp"

namespace dispatch::bench {

struct RunChoices {
  /// Whether the run also looks for what would put its result in doubt, and warns of it.
  bool inspects = false;
  /// The run ends early, with the step that reaches this many cell updates.
  std::int64_t enough_updates = std::numeric_limits<std::int64_t>::max();
  std::optional<Transport> transport{};  ///< In place of the context's.
};

struct Outcome {
  double setup_seconds = 0, seconds = 0;
  double regrid_seconds = 0, plan_seconds = 0, history_seconds = 0;  ///< Parts of `seconds`.
  double steps = 0, updates = 0, history_rows = 0;
  double most_patches = 0, bytes_sent = 0;
  double kinetic_energy = 0;    ///< At the end. Almost any fault changes its last bits.
  double bytes_per_cell = 0;    ///< The peak of memory, over the peak of cells.
  double bytes_per_update = 0;  ///< Each variable, in and out.

  double ns_per_cell() const { return 1e9 * seconds / updates; }
};

/// Collective. Reading the problem counts as set-up.
Outcome measure_run(const Context& context, const std::function<Problem()>& read,
                    const RunChoices& choices = {});

/// Lets a study go on to its other cases when one fails.
class Failures {
 public:
  /// Warns if `work` throws.
  void attempt(const std::string& name, const std::function<void()>& work);
  /// Throws with the status of the first failure, if there was one.
  void raise() const;

 private:
  std::vector<Status> statuses_;
};

}  // namespace dispatch::bench
