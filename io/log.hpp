// What the program tells its user. Only rank 0 prints, and every line is flushed.
#pragma once

#include <string_view>

namespace dispatch::log {

/// Whether a person is watching, so that `status` can rewrite one line in place.
bool on_terminal();

void line(std::string_view text);
/// On a terminal, a line that the next output replaces. Elsewhere, an ordinary line.
void status(std::string_view text);
void warning(std::string_view text);
/// Printed by whichever rank calls it.
void error(std::string_view text);

}  // namespace dispatch::log
