#pragma once

#include <string>

#include "physics/formula/dimension.hpp"

namespace dispatch {

/// What stands over a column of a table, or beside an axis of a picture.
struct Heading {
  std::string name;
  Dimension dimension{};
};

}  // namespace dispatch
