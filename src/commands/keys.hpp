// dispatch keys: what the table of keys says about each.
#pragma once

#include <string>

#include "patches/platform/error.hpp"

namespace dispatch {

/// Prints the keys whose paths begin with `prefix`. Throws bad_input if there is none.
Status keys_command(const std::string& prefix);

}  // namespace dispatch
