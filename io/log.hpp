// What the program tells its user. Only rank 0 prints, and every line is flushed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dispatch::log {

/// Whether a person is watching, so that `status` can rewrite one line in place.
bool on_terminal();

void line(std::string_view text);
/// On a terminal, a line that the next output replaces. Elsewhere, an ordinary line.
void status(std::string_view text);
/// Printed once, however often it is called with the same text.
void warning(std::string_view text);
/// A warning that puts the result in doubt.
void doubt(std::string_view text);
/// The lines that these two have printed.
const std::vector<std::string>& warnings();
/// So that they are not lost far up in a long log.
void repeat_doubts();
/// Printed by whichever rank calls it.
void error(std::string_view text);

}  // namespace dispatch::log
