#pragma once

#include <string>

namespace dispatch {

/// Something that the reader doubts. The run gives no further warning of the same kind.
struct Warning {
  std::string kind, text;
};

}  // namespace dispatch
