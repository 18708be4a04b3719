// What the entries of `output.images`, `histograms`, `profiles` and `spectra` have in common.
#pragma once

#include "io/problem/output.hpp"

namespace dispatch::input {

constexpr std::size_t kMostAnalyses = 64;  ///< Of each kind.

/// Whether it may be a part of a file's name.
bool is_label(const std::string& text);

/// The entries of a list of analyses, and of the `name` and `every` in it.
ProblemKeys series_keys(const std::string& list, const std::string& help);
/// The entries of `scale` and `range` in that list. The range has the units of what it spans.
ProblemKeys scale_keys(const std::string& list, const std::string& range_help,
                       const std::string& default_range);

class EntryReader {
 public:
  EntryReader(const FormulaScope& constants, const Problem& problem);

 protected:
  /// A variable's name, or else the entry's place in its list.
  static std::string default_name(const Section& entry, const Node& value);
  static Formula weighted(const Node& node, Formula value, Formula weight);

  Dimension dimension_of(const Node& value) const { return read_quantity(value, state_).dimension; }
  double length(int axis) const { return domain_.upper[axis] - domain_.lower[axis]; }
  /// These two must lie in the box.
  double coordinate(const Node& node, int axis) const;
  Double3 point(const Node* node, Double3 fallback) const;
  /// `range` may be null.
  Scale scale(const Node& kind, const Node* range, const Dimension& dimension) const;
  Scale scale(const Section& entry, const Dimension& dimension) const {
    return scale(given_or_default(entry.node(), "scale"), entry.find("range"), dimension);
  }

  const FormulaScope& constants_;
  const FormulaScope state_;
  const Problem& problem_;
  const Domain& domain_;
};

Analysis read_image(const EntryReader& reader, const Section& entry);

}  // namespace dispatch::input
