// dispatch schema: the table of keys as a JSON Schema, for editors.
#pragma once

#include "patches/platform/error.hpp"

namespace dispatch {

Status schema_command();

}  // namespace dispatch
