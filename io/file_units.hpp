// What summary.json says about the columns of a run's tables.
#pragma once

#include <map>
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

/// For each histogram of two values, by the pattern of its files: both values, and the weight.
using PhaseDiagramNames = std::map<std::string, std::vector<std::string>>;
PhaseDiagramNames phase_diagram_names(const Problem& problem);

}  // namespace dispatch
