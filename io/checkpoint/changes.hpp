// What may change in a problem between a checkpoint and the run that resumes it.
#pragma once

#include <string>

#include "io/problem.hpp"
#include "scheduler/clock.hpp"

namespace dispatch {

/// Throws bad_input, naming the key, if the problems differ in one that its entry calls fixed.
/// `source` says where `earlier` comes from.
void require_same_run(const Problem& earlier, const Problem& now, const std::string& source);

struct Change {
  std::string key;
  std::string
      text;  ///< The key with its new and its earlier value, or the constant that changes it.
};

/// Every key that differs, in its own text or in a constant that it uses.
std::vector<Change> changes_between(const Problem& earlier, const Problem& now);

/// The same as `require_same_run`, and `now` must also leave room for the levels, time and steps
/// that were reached.
void require_resumable(const Problem& earlier, const Clock& reached, const Problem& now,
                       const std::string& source);

}  // namespace dispatch
