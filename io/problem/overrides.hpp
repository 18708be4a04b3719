// --set KEY=VALUE, as an edit of the tree.
#pragma once

#include <string>

#include "physics/input/node.hpp"

namespace dispatch::input {

/// KEY is a path such as `initial.regions[0].pressure`. VALUE is YAML; `null` deletes the key.
void apply_override(Node& root, const std::string& assignment, const std::string& file);

}  // namespace dispatch::input
