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
    Histogram histogram{{}, weight(entry), weight_heading(entry)};
    std::vector<Heading> headings{{"time", dimension::kTime}};
    std::string name = default_name(entry, value);
    if (value.kind != Node::Kind::list) {
      histogram.axes.push_back(
          bins_of(value, entry.get("bins"), kMostBins, scale(entry, dimension_of(value))));
      headings.insert(headings.end(),
                      {{"lower", dimension_of(value)}, {"upper", dimension_of(value)}});
    } else {
      const auto values = read_list(value, 2, "one across the picture and one up");
      for (int n = 0; n < 2; ++n) {
        const Bins& bins = histogram.axes.emplace_back(one_of_two(entry, *values[n], n));
        for (const char* edge : {"lower", "upper"})
          headings.push_back({fmt::format("{}_{}", edge, n + 1), bins.heading.dimension});
      }
      const std::string both = values[0]->text + '_' + values[1]->text;
      if (is_label(both)) name = both;
    }
    headings.push_back({"weight", histogram.weight_heading.dimension});
    return {"histogram", name, {}, histogram, headings};
  }

  Analysis profile(const Section& entry) const {
    const Node& value = entry.require("value");
    const Node* axis = entry.find("axis");
    MeanProfile profile{axis != nullptr ? layers(entry, *axis) : shells(entry), weight(entry), {}};
    profile.weighted_value = weighted(value, read_formula(value, state_), profile.weight);
    return {"profile",
            default_name(entry, value) + (axis != nullptr ? '_' + profile.places.heading.name : ""),
            {},
            profile,
            {{"time", dimension::kTime},
             {"lower", dimension::kLength},
             {"upper", dimension::kLength},
             {"weight", weight_heading(entry).dimension},
             {"mean", dimension_of(value)}}};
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
    const Dimension first = dimension_of(value.children.empty() ? value : value.children.front());
    return {"spectrum",
            default_name(entry, value),
            {},
            spectrum,
            {{"time", dimension::kTime},
             {"shell"},
             {"wavenumber", dimension::kLength.to_the(-1)},
             {"modes"},
             {"power", first * first}}};
  }

 private:
  Formula weight(const Section& entry) const {
    return read_formula(given_or_default(entry.node(), "weight"), state_);
  }

  Heading weight_heading(const Section& entry) const {
    const Node weight = given_or_default(entry.node(), "weight");
    return {weight.text == "1" ? "volume" : "integral of " + weight.text,
            state_.with_units(over_mesh(dimension_of(weight), domain_.dimensions))};
  }

  int count(const Node& bins, int most) const {
    return static_cast<int>(read_count(bins, constants_, 1, most));
  }

  Bins bins_of(const Node& value, const Node& bins, int most, const Scale& scale) const {
    return {
        read_formula(value, state_), {value.text, dimension_of(value)}, count(bins, most), scale};
  }

  /// `bins` and `scale` may serve both values, or be lists too.
  Bins one_of_two(const Section& entry, const Node& value, int n) const {
    const auto own = [&](const Node& node) { return *read_list(node, 2, "one for each value")[n]; };
    const auto own_or_shared = [&](const Node& node) {
      return node.kind == Node::Kind::list ? own(node) : node;
    };
    std::optional<Node> range;
    if (const Node* ranges = entry.find("range")) range = own(*ranges);
    return bins_of(value, own_or_shared(entry.get("bins")), kMostBinsOfTwo,
                   scale(own_or_shared(given_or_default(entry.node(), "scale")),
                         range ? &*range : nullptr, dimension_of(value)));
  }

  Bins shells(const Section& entry) const {
    const Double3 origin = centre(entry);
    Bins bins{distance_from(origin),
              {"r"},
              count(entry.get_derived("bins", Bins{}.count), kMostBins),
              scale(entry, dimension::kLength)};
    if (!bins.scale.range) {
      if (bins.scale.logarithmic) entry.require("range", "[0.01, 0.5]");
      bins.scale.range = {0, farthest_from(origin)};
    } else if (bins.scale.range->least < 0) {
      refuse(*entry.find("range"), "these are radii, so they cannot be negative.");
    }
    return bins;
  }

  Bins layers(const Section& entry, const Node& node) const {
    if (const Node* idle = entry.find("centre"))
      refuse(*idle, "it has no effect on a profile along an axis. Remove it.");
    const auto axis = static_cast<int>(read_choice(node));
    if (axis >= domain_.dimensions)
      refuse(node, fmt::format("the mesh has no such axis in {}D.", domain_.dimensions));
    std::int64_t layers = domain_.cells[axis];
    while (layers > kMostBins) layers /= 2;
    Bins bins{coordinate_along(axis),
              {kAxisNames[axis]},
              count(entry.get_derived("bins", static_cast<double>(layers)), kMostBins),
              scale(entry, dimension::kLength)};
    if (bins.scale.logarithmic) entry.require("range", "[0.01, 0.5]");
    if (!bins.scale.range) bins.scale.range = {domain_.lower[axis], domain_.upper[axis]};
    return bins;
  }

  static Formula coordinate_along(int axis) {
    return {{Instruction{std::array{Operation::x, Operation::y, Operation::z}[axis]}}};
  }

  Double3 centre(const Section& entry) const {
    Double3 middle{};
    for (int axis = 0; axis < 3; ++axis) middle[axis] = domain_.lower[axis] + length(axis) / 2;
    return point(entry.find("centre"), middle);
  }

  bool is_periodic(int axis) const { return domain_.boundary[axis][0] == Boundary::periodic; }

  /// Along a periodic axis, from the nearest copy of the centre.
  Formula distance_from(const Double3& centre) const {
    Formula sum;
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      const Formula position = coordinate_along(axis);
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

/// The keys that take one entry for each of two values.
ProblemKeys histogram_keys(const std::string& list) {
  ProblemKeys keys = binned_keys(
      list, "The formula of the state that is binned, or two for a table and a picture.");
  keys.emplace_back(
      Key(list + "[].bins", Type::count, "The number of bins.").by_default(Bins{}.count));
  append(keys, scale_keys(list, "The first and the last edge.", "that of the values"));
  for (Key& key : keys) {
    if (!key.path.ends_with("weight")) key = key.or_else(list_of(key.forms.front().type, 2, 2));
  }
  return keys;
}

}  // namespace

ProblemKeys analysis_keys() {
  const std::string histograms = "output.histograms", profiles = "output.profiles",
                    spectra = "output.spectra";
  ProblemKeys keys = series_keys(histograms, "Tables of the weight in each bin of a value.");
  append(keys, histogram_keys(histograms));

  append(keys, series_keys(profiles, "Tables of a mean in shells around a centre, or in layers."));
  append(keys, binned_keys(profiles, "The formula of the state that is averaged."));
  keys.emplace_back(
      Key(profiles + "[].centre", list_of(Type::number, 1, 3), "The centre of the shells.")
          .in(dimension::kLength)
          .by_default_derived("the middle of the box"));
  keys.emplace_back(
      Key(profiles + "[].axis", Type::word, "In place of shells, takes layers along this axis.")
          .one_of({"x", "y", "z"}));
  keys.emplace_back(Key(profiles + "[].bins", Type::count, "The number of bins.")
                        .by_default_derived("64 shells, or the layers of the root grid"));
  append(keys,
         scale_keys(profiles,
                    "The least and the largest radius or coordinate. Required on a log scale.",
                    "all of the box"));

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
