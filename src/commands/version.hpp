// dispatch --version
#pragma once

#include <string>

namespace dispatch {

/// The program's name and version, and whether it can use a GPU.
std::string version_text();

}  // namespace dispatch
