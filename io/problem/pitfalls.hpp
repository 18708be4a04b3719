// Mistakes that are valid YAML, but do not mean what their writer meant.
#pragma once

#include "physics/input/node.hpp"

namespace dispatch::input {

/// Refuses a formula that YAML split at its commas, and a key given twice, anywhere in `node`.
void check_pitfalls(const Node& node);

}  // namespace dispatch::input
