#pragma once

#include <functional>

#include "patches/platform/error.hpp"
#include "src/run/launcher.hpp"

namespace dispatch {

/// Parses the arguments of `main` and runs the command that they name. It calls `start` in between,
/// from which on it is collective.
Status execute_command_line(int count, const char* const* arguments,
                            const std::function<void(const RankNeeds&)>& start);

}  // namespace dispatch
