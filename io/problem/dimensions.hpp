// The physical dimension of each key, for files with units.
#pragma once

#include <optional>
#include <string_view>

#include "physics/formula/dimension.hpp"

namespace dispatch::input {

/// By the last key of a path such as `initial.velocity[0]`. Most keys are pure numbers; those that
/// take any dimension give nothing.
std::optional<Dimension> dimension_of_key(std::string_view path);

}  // namespace dispatch::input
