#pragma once

#include "patches/platform/error.hpp"

namespace dispatch {

/// Parses the arguments of `main` and runs the command that they name. Collective.
Status execute_command_line(int count, const char* const* arguments);

}  // namespace dispatch
