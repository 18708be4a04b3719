#include "physics/formula/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace dispatch {
namespace {

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

/// How many letters must be added, dropped, changed or swapped with the next to turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) cost[i][0] = i;
  for (std::size_t j = 0; j <= b.size(); ++j) cost[0][j] = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = same_letter(a[i - 1], b[j - 1]) ? 0 : 1;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + change});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

/// As in `reflecting` and `reflect`, or `vel` and `velocity`.
bool one_begins_the_other(std::string_view a, std::string_view b) {
  return std::min(a.size(), b.size()) >= 3 && (a.starts_with(b) || b.starts_with(a));
}

}  // namespace

bool same_word(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, same_letter);
}

std::optional<std::string> nearest_name(std::string_view typed,
                                        const std::vector<std::string>& names) {
  constexpr std::size_t kLongestCompared = 64;
  typed = typed.substr(0, kLongestCompared);
  std::optional<std::string> nearest;
  std::size_t least = kLongestCompared;
  for (const std::string& name : names) {
    const std::size_t distance = edit_distance(typed, name);
    const bool close = 3 * distance <= std::max(typed.size(), name.size());
    if (distance < least && (close || one_begins_the_other(typed, name))) {
      nearest = name;
      least = distance;
    }
  }
  return nearest;
}

std::string suggest(std::string_view typed, const std::vector<std::string>& names) {
  const auto nearest = nearest_name(typed, names);
  const std::string question = nearest ? fmt::format("Did you mean `{}`? ", *nearest) : "";
  if (names.size() == 1) return fmt::format("{}The only choice is {}.", question, names.front());
  return fmt::format("{}The choices are {} and {}.", question,
                     fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

}  // namespace dispatch
