// `output.histograms`, `output.profiles` and `output.spectra`, and the names of all analyses.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/problem/analysis_entry.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch::input {
namespace {

constexpr std::size_t kMostSpectrumValues = 9;

class AnalysisReader : EntryReader {
 public:
  using EntryReader::EntryReader;

  Analysis image(const Section& entry) const { return read_image(*this, entry); }

  Analysis histogram(const Section& entry) const {
    const Node& value = entry.require("value");
    return {"histogram",
            default_name(entry, value),
            {},
            bins(entry, read_formula(value, state_), dimension_of(value))};
  }

  Analysis profile(const Section& entry) const {
    const Node& value = entry.require("value");
    const Double3 origin = centre(entry);
    Histogram shells = bins(entry, distance_from(origin), dimension::kLength);
    if (!shells.scale.range) {
      if (shells.scale.logarithmic) entry.require("range", "[0.01, 0.5]");
      shells.scale.range = {0, farthest_from(origin)};
    } else if (shells.scale.range->least < 0) {
      refuse(*entry.find("range"), "these are radii, so they cannot be negative.");
    }
    const Formula product = weighted(value, read_formula(value, state_), shells.weight);
    return {"profile", default_name(entry, value), {}, RadialProfile{shells, product}};
  }

  Analysis spectrum(const Section& entry) const {
    const Node& value = entry.require("value");
    Spectrum spectrum{{}, spectrum_grid(entry)};
    if (value.kind != Node::Kind::list) {
      spectrum.values.push_back(read_formula(value, state_));
    } else if (value.children.empty() || value.children.size() > kMostSpectrumValues) {
      refuse(value,
             fmt::format("it must be a formula, or a list of 1 to {}.", kMostSpectrumValues));
    }
    for (const Node& one : value.children) spectrum.values.push_back(read_formula(one, state_));
    return {"spectrum", default_name(entry, value), {}, spectrum};
  }

 private:
  Histogram bins(const Section& entry, Formula key, const Dimension& dimension) const {
    Histogram histogram{std::move(key), constant_formula(1), Histogram{}.bins,
                        scale(entry, dimension)};
    histogram.weight = read_formula(given_or_default(entry.node(), "weight"), state_);
    histogram.bins = static_cast<int>(read_count(entry.get("bins"), constants_, 1, kMostBins));
    return histogram;
  }

  Double3 centre(const Section& entry) const {
    Double3 middle{};
    for (int axis = 0; axis < 3; ++axis) middle[axis] = domain_.lower[axis] + length(axis) / 2;
    return point(entry.find("centre"), middle);
  }

  bool is_periodic(int axis) const { return domain_.boundary[axis][0] == Boundary::periodic; }

  /// Along a periodic axis, from the nearest copy of the centre.
  Formula distance_from(const Double3& centre) const {
    constexpr std::array kCoordinates{Operation::x, Operation::y, Operation::z};
    Formula sum;
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      const Formula position{{Instruction{kCoordinates[axis]}}};
      Formula gap = combine(Operation::abs,
                            combine(Operation::subtract, position, constant_formula(centre[axis])));
      if (is_periodic(axis)) {
        gap = combine(Operation::min, gap,
                      combine(Operation::subtract, constant_formula(length(axis)), gap));
      }
      sum = combine(Operation::add, sum, combine(Operation::square, gap));
    }
    return combine(Operation::sqrt, sum);
  }

  double farthest_from(const Double3& centre) const {
    Double3 gaps{};
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      gaps[axis] = is_periodic(axis) ? length(axis) / 2
                                     : std::max(centre[axis] - domain_.lower[axis],
                                                domain_.upper[axis] - centre[axis]);
    }
    return std::hypot(gaps[0], gaps[1], gaps[2]);
  }

  Grid spectrum_grid(const Section& entry) const {
    constexpr double kMostCells = 1 << 30, kMostAlongSide = 1 << 22;
    const Node& node = entry.get("level");
    const auto level =
        static_cast<int>(read_count(node, constants_, 0, problem_.refinement.levels));
    double cells = 1, longest = 0, finest = INFINITY;
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      cells *= std::ldexp(static_cast<double>(domain_.cells[axis]), level);
      longest = std::max(longest, length(axis));
      finest = std::min(finest, domain_.cell_size(axis, level));
    }
    if (cells > kMostCells || longest / finest > kMostAlongSide) {
      refuse(node,
             fmt::format("that level has {:.0f} cells, and the box is {:.0f} times as long as "
                         "one. A spectrum takes at most 2^30 and 2^22.",
                         cells, longest / finest));
    }
    Grid grid;
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      grid.upper[axis] = static_cast<double>(domain_.cells[axis]);
      grid.size[axis] = static_cast<int>(domain_.cells[axis] << level);
    }
    return grid;
  }
};

void name_files(const Section& entry, const Problem& problem, Analysis& analysis) {
  constexpr std::size_t kLongestStem = 234;  // Leaves room for a number and the suffixes.
  Node* given = entry.find("name");
  if (given != nullptr) {
    analysis.name = read_text(*given, "a word, such as column");
    if (!is_label(analysis.name)) {
      refuse(*given, "it is a part of file names, so it may hold only letters, digits and _.");
    }
    given->quoted = true;
  }
  const Node& place = given != nullptr ? *given : entry.node();
  if (problem.name.size() + analysis.series().size() > kLongestStem) {
    refuse(place, "the names of its files would be too long. Give it a shorter `name`.");
  }
  if (std::ranges::count(problem.output.analyses, analysis.series(), &Analysis::series) > 0) {
    refuse(place, fmt::format("an earlier {} is called {}. Give this one a `name` of its own.",
                              analysis.kind, analysis.name));
  }
}

ProblemKeys binned_keys(const std::string& list, const std::string& value_help) {
  return {
      Key(list + "[].value", Type::formula, value_help).in_any_units().required("density"),
      Key(list + "[].weight", Type::formula,
          "A formula of the state, integrated over the cells of each bin.")
          .in_any_units()
          .by_default("1"),
  };
}

Key bins_key(const std::string& list) {
  return Key(list + "[].bins", Type::count, "The number of bins.").by_default(Histogram{}.bins);
}

}  // namespace

ProblemKeys analysis_keys() {
  const std::string histograms = "output.histograms", profiles = "output.profiles",
                    spectra = "output.spectra";
  ProblemKeys keys = series_keys(histograms, "Tables of the weight in each bin of a value.");
  append(keys, binned_keys(histograms, "The formula of the state that is binned."));
  keys.emplace_back(bins_key(histograms));
  append(keys, scale_keys(histograms, "The first and the last edge.", "that of the values"));

  append(keys, series_keys(profiles, "Tables of a mean in shells around a centre."));
  append(keys, binned_keys(profiles, "The formula of the state that is averaged."));
  keys.emplace_back(
      Key(profiles + "[].centre", list_of(Type::number, 1, 3), "The centre of the shells.")
          .in(dimension::kLength)
          .by_default_derived("the middle of the box"));
  keys.emplace_back(bins_key(profiles));
  append(keys, scale_keys(profiles, "The least and the largest radius. Required on a log scale.",
                          "0 to the farthest corner"));

  append(keys, series_keys(spectra, "Tables of the power in shells of wavenumber."));
  append(keys,
         {
             Key(spectra + "[].value", Type::formula,
                 "A formula of the state, or several whose powers are added.")
                 .or_else(list_of(Type::formula, 1, kMostSpectrumValues))
                 .in_any_units()
                 .required("[velocity_x, velocity_y, velocity_z]"),
             Key(spectra + "[].level", Type::count, "The level whose uniform grid is transformed.")
                 .by_default("0"),
         });
  return keys;
}

void read_analyses(const Section& output, const FormulaScope& constants, Problem& problem) {
  const AnalysisReader reader(constants, problem);
  for (const auto& [key, read] : {std::pair{"images", &AnalysisReader::image},
                                  std::pair{"histograms", &AnalysisReader::histogram},
                                  std::pair{"profiles", &AnalysisReader::profile},
                                  std::pair{"spectra", &AnalysisReader::spectrum}}) {
    const Node* list = output.find(key);
    if (list == nullptr || same_word(list->text, "none")) continue;
    if (list->children.size() > kMostAnalyses) {
      refuse(*list, fmt::format("it may have at most {} entries.", kMostAnalyses));
    }
    for (const Section& entry : output.sections(key)) {
      Analysis analysis = (reader.*read)(entry);
      name_files(entry, problem, analysis);
      const Node* every = entry.find("every");
      analysis.interval = every != nullptr ? read_interval(*every, constants, problem)
                                           : problem.output.snapshot_interval;
      problem.output.analyses.push_back(std::move(analysis));
    }
  }
}

}  // namespace dispatch::input
