// The unit of each column of each table that a run writes, for summary.json.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "io/problem.hpp"

namespace dispatch {

struct FileUnits {
  std::string pattern;  ///< The file's name, with NNNN in place of a number.
  std::vector<std::pair<std::string, std::string>>
      columns;  ///< Their units are as unyt reads them.
};

/// None if the problem has no units.
std::vector<FileUnits> file_units(const Problem& problem);

}  // namespace dispatch
