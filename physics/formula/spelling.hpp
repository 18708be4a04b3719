// Suggestions for a mistyped name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dispatch {

/// Whether they differ in letter case at most.
bool same_word(std::string_view one, std::string_view other);

/// The name that `typed` most likely stands for, if any is close. Letter case is ignored.
std::optional<std::string> nearest_name(std::string_view typed,
                                        const std::vector<std::string>& names);

/// "Did you mean `b`? The choices are a, b and c.", without the question if no name is close.
std::string suggest(std::string_view typed, const std::vector<std::string>& names);

}  // namespace dispatch
