// Between YAML text and the tree.
#pragma once

#include <string>

#include "physics/input/node.hpp"

namespace dispatch::input {

constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20;

/// The tree of a file. Throws bad_input.
Node load_file(const std::string& text, const std::string& file);

/// The tree of one value that was given to --set, at `place`. Throws bad_input.
Node load_override(const std::string& text, const std::string& place);

std::string to_yaml(const Node& root);

}  // namespace dispatch::input
