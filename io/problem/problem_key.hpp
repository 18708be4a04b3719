// A key's entry, together with what a restart compares for it.
#pragma once

#include <functional>

#include "io/problem.hpp"
#include "physics/input/key.hpp"
#include "scheduler/clock.hpp"

namespace dispatch::input {

/// A fixed key needs nothing to compare if its value ends up in that of another, as a region's
/// does.
struct ProblemKey : Key {
  /// What a run asks for, if anything, and the least that it may.
  struct Bound {
    std::optional<double> asked;
    double least;
  };
  using ValueOf = std::function<std::string(const Problem&)>;
  using IsSame = std::function<bool(const Problem& earlier, const Problem& now)>;
  using BoundOf =
      std::function<Bound(const Problem& earlier, const Clock& reached, const Problem& now)>;

  ProblemKey(Key key) : Key(std::move(key)) {}

  ValueOf value_of;     ///< As a message shows it.
  IsSame is_same;       ///< For a value that cannot be shown. Asked only if all shown ones agree.
  std::string subject;  ///< Names such a value in a message.
  BoundOf bound_of;
};

using ProblemKeys = std::vector<ProblemKey>;

inline ProblemKey fixed(const Key& key, ProblemKey::ValueOf value_of,
                        RestartRule rule = RestartRule::fixed) {
  ProblemKey entry = key.on_restart(rule);
  entry.value_of = std::move(value_of);
  return entry;
}

/// `aside` follows the path in a message.
inline ProblemKey fixed_unshown(const Key& key, ProblemKey::IsSame is_same,
                                const std::string& aside = "") {
  ProblemKey entry = key.on_restart(RestartRule::fixed);
  entry.is_same = std::move(is_same);
  entry.subject = key.path + aside;
  return entry;
}

/// For a section whose keys are compared one by one, or a key that is compared through another.
inline ProblemKey fixed_through_others(const Key& key) {
  return key.on_restart(RestartRule::fixed);
}

inline ProblemKey no_less(const Key& key, ProblemKey::BoundOf bound_of) {
  ProblemKey entry = key.on_restart(RestartRule::no_less);
  entry.bound_of = std::move(bound_of);
  return entry;
}

inline void append(ProblemKeys& keys, const ProblemKeys& more) {
  keys.insert(keys.end(), more.begin(), more.end());
}

}  // namespace dispatch::input
