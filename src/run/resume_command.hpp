// The command line that continues a stopped run.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace dispatch {

/// What starts as many ranks as there are now. Nothing for one.
std::vector<std::string> launcher_words();

/// `arguments` with `--restart auto` in place of any --restart or --overwrite, quoted for a shell.
std::string resume_command(std::span<const std::string> launcher,
                           std::span<const std::string> arguments);

}  // namespace dispatch
