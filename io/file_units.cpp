#include "io/file_units.hpp"

#include <fmt/format.h>

#include "io/files/names.hpp"
#include "io/history.hpp"
#include "io/sink_file.hpp"
#include "physics/sinks/settings.hpp"

namespace dispatch {
namespace {

std::string pattern_of(const Problem& problem, const Analysis& analysis) {
  return fmt::format("{}_{}_NNNN{}", problem.name, analysis.series(),
                     std::holds_alternative<Image>(analysis.what) ? kArraySuffix : kTableSuffix);
}

}  // namespace

std::vector<FileUnits> file_units(const Problem& problem) {
  std::vector<FileUnits> files;
  if (!problem.units) return files;
  const auto add = [&](std::string pattern, const std::vector<Heading>& headings) {
    FileUnits& file = files.emplace_back(FileUnits{std::move(pattern), {}});
    for (const auto& [name, dimension] : headings) {
      file.columns.emplace_back(name, problem.units->to_cgs(dimension).for_unyt());
    }
  };
  add(std::string(kHistoryFile), history_headings(problem));
  if (problem.find<SinkSettings>() != nullptr) add(std::string(kSinkFile), sink_headings());
  for (const Analysis& analysis : problem.output.analyses) {
    const auto* image = std::get_if<Image>(&analysis.what);
    if (image != nullptr && !image->array) continue;
    add(pattern_of(problem, analysis), analysis.headings);
  }
  return files;
}

PhaseDiagramNames phase_diagram_names(const Problem& problem) {
  PhaseDiagramNames names;
  for (const Analysis& analysis : problem.output.analyses) {
    const auto* histogram = std::get_if<Histogram>(&analysis.what);
    if (histogram == nullptr || histogram->axes.size() != 2) continue;
    names[pattern_of(problem, analysis)] = {histogram->axes[0].heading.name,
                                            histogram->axes[1].heading.name,
                                            histogram->weight_heading.name};
  }
  return names;
}

}  // namespace dispatch
