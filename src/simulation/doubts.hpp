#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "io/log.hpp"
#include "io/problem.hpp"

namespace dispatch {

/// The warnings about a run's result, one of each kind. Checkpoints keep them, so that the last job
/// of a chain still lists them all. Every rank must hold the same kinds.
class Doubts {
 public:
  using ByKind = std::map<std::string, std::string>;

  explicit Doubts(const Problem& problem) : foreseen_(problem.warnings) {}

  bool has(const std::string& kind) const {
    return texts_.contains(kind) || std::ranges::count(foreseen_, kind, &Warning::kind) > 0;
  }
  void raise(const std::string& kind, const std::string& text) {
    if (has(kind)) return;
    texts_.emplace(kind, text);
    log::doubt(text);
  }
  const ByKind& all() const { return texts_; }

 private:
  const std::vector<Warning>& foreseen_;
  ByKind texts_;
};

}  // namespace dispatch
