#include "src/analysis/analyses.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "io/files/file.hpp"
#include "io/files/names.hpp"
#include "io/image_files.hpp"
#include "io/plot/labels.hpp"
#include "patches/platform/ranks.hpp"
#include "physics/sinks/settings.hpp"
#include "src/analysis/phase_diagram.hpp"
#include "src/analysis/reducer.hpp"
#include "src/analysis/spectrum.hpp"

namespace dispatch {
namespace {

/// A spectrum's grid passes through the device in parts of whole planes, or of rows if a plane is
/// too large. Each is given with the number of its first row.
std::vector<std::pair<std::size_t, Grid>> parts_of(const Grid& grid) {
  constexpr int kMostVoxels = 1 << 22;
  const int rows = std::min(grid.size[1], kMostVoxels / grid.size[0]);
  const int planes = std::min(grid.size[2], kMostVoxels / (grid.size[0] * rows));
  const auto narrow = [&](Grid& part, int axis, int first, int count) {
    const double step = grid.upper[axis] / grid.size[axis];
    part.size[axis] = std::min(count, grid.size[axis] - first);
    part.lower[axis] = first * step;
    part.upper[axis] = (first + part.size[axis]) * step;
  };
  std::vector<std::pair<std::size_t, Grid>> parts;
  for (int k = 0; k < grid.size[2]; k += planes) {
    for (int j = 0; j < grid.size[1]; j += rows) {
      Grid& part = parts.emplace_back(j + std::size_t{1} * grid.size[1] * k, grid).second;
      narrow(part, 1, j, rows);
      narrow(part, 2, k, planes);
    }
  }
  return parts;
}

/// Enough to fill a GPU, and on the CPU few enough to stay in its cache.
std::size_t patches_per_piece(const Problem& problem, bool on_gpu) {
  constexpr double kMostPatches = 4096;  // Each tile of a grid looks at them all.
  const Domain& domain = problem.domain;
  const double filling = (on_gpu ? 0x1p22 : 0x1p18) / domain.cells_per_patch();
  const double possible = std::ldexp(static_cast<double>(domain.root_patches()),
                                     domain.dimensions * problem.refinement.levels);
  return static_cast<std::size_t>(std::min({kMostPatches, filling, possible}));
}

Reducer::Room room_for(const Problem& problem, bool on_gpu) {
  const std::size_t patches = patches_per_piece(problem, on_gpu);
  Reducer::Room room{patches, patches * problem.domain.cells_per_patch()};
  for (const Analysis& analysis : problem.output.analyses) {
    if (const auto* image = std::get_if<Image>(&analysis.what)) {
      room.voxels = std::max(room.voxels, image->grid.count());
      room.ranges |= image->followed.has_value();
    } else if (const auto* spectrum = std::get_if<Spectrum>(&analysis.what)) {
      room.voxels = std::max(room.voxels, parts_of(spectrum->grid).front().second.count());
    } else {
      const auto* histogram = std::get_if<Histogram>(&analysis.what);
      std::size_t sums = 1;
      for (const Bins& bins : histogram != nullptr
                                  ? histogram->axes
                                  : std::vector{std::get<MeanProfile>(analysis.what).places}) {
        sums *= bins.count + kSumsBesideBins;
      }
      room.ranges = true;
      room.keys =
          std::max(room.keys, histogram != nullptr ? static_cast<int>(histogram->axes.size()) : 1);
      room.sums = std::max(room.sums, sums);
    }
  }
  return room;
}

/// A slice shows the sinks that reach into its plane.
bool is_in_view(const Double3& place, const Image& image, const Problem& problem) {
  const Domain& domain = problem.domain;
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_shown = std::ranges::count(image.axes, axis) > 0;
    const double reach =
        is_shown ? 0 : kSinkRadius * domain.cell_size(axis, problem.refinement.levels);
    if (place[axis] + reach < domain.coordinate({}, axis, image.grid.lower[axis]) ||
        place[axis] - reach > domain.coordinate({}, axis, image.grid.upper[axis])) {
      return false;
    }
  }
  return true;
}

/// As near to it as the box allows. The corners stay on the finest cells, so that frames do not
/// flicker.
void centre_on(const Double3& place, const Problem& problem, Image& image) {
  const Domain& domain = problem.domain;
  const double finest = std::ldexp(1.0, -problem.refinement.levels);
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const double centre = (place[axis] - domain.lower[axis]) / domain.cell_size(axis, 0);
    const double width = image.grid.upper[axis] - image.grid.lower[axis];
    const double lower = std::round((centre - width / 2) / finest) * finest;
    image.grid.lower[axis] =
        std::max(0.0, std::min(lower, static_cast<double>(domain.cells[axis]) - width));
    image.grid.upper[axis] = image.grid.lower[axis] + width;
    if (image.plane && image.plane->first == axis) image.plane->second = centre;
  }
}

/// They must have their range.
std::vector<double> edges_of(const Bins& bins) {
  const auto [least, largest] = *bins.scale.range;
  std::vector<double> edges{least};
  for (int n = 1; n < bins.count; ++n) {
    const double part = 1.0 * n / bins.count;
    const double edge = bins.scale.logarithmic
                            ? std::pow(10, std::lerp(std::log10(least), std::log10(largest), part))
                            : std::lerp(least, largest, part);
    edges.push_back(std::clamp(edge, edges.back(), largest));
  }
  edges.push_back(largest);
  return edges;
}

/// The two edges for each of a key's sums.
std::vector<std::vector<double>> cases_of(const std::vector<double>& edges) {
  std::vector<std::vector<double>> cases{{-INFINITY, edges.front()}};
  for (std::size_t n = 0; n + 1 < edges.size(); ++n) cases.push_back({edges[n], edges[n + 1]});
  cases.insert(cases.end(), {{edges.back(), INFINITY}, {NAN, NAN}});
  return cases;
}

}  // namespace

Analyses::Analyses(const Problem& problem, Simulation& simulation, Times times)
    : problem_(problem),
      simulation_(simulation),
      times_(std::move(times)),
      background_(simulation.engine().fields.device(), 0) {
  if (problem.output.analyses.empty()) return;
  Engine& engine = simulation.engine();
  const Reducer::Room room = room_for(problem, engine.fields.device().is_gpu());
  ranks::together([&] { reducer_ = std::make_unique<Reducer>(engine, room); });
}

Analyses::~Analyses() = default;

std::size_t Analyses::device_bytes(const Problem& problem, bool on_gpu) {
  return problem.output.analyses.empty() ? 0 : room_for(problem, on_gpu).device_bytes();
}

bool Analyses::lacks_present(const Analysis& analysis) const {
  const auto written = times_.find(analysis.series());
  return written == times_.end() || written->second.back() != simulation_.clock().time;
}

void Analyses::write(const Analysis& analysis) {
  std::vector<double>& times = times_[analysis.series()];
  const AnalysisFile file{analysis.series(), static_cast<int>(times.size()), ""};
  const std::string stem = problem_.output.directory / file.name(problem_.name);
  times.push_back(simulation_.clock().time);
  unfinished_ = true;
  std::visit([&](const auto& what) { write(what, {stem, analysis.headings}); }, analysis.what);
}

void Analyses::finish() {
  unfinished_ = false;
  on_first_rank([&] { background_.finish(); });
}

Conversion Analyses::of_time() const {
  return plot::shown_in(problem_.units, dimension::kTime, problem_.end_time);
}

void Analyses::write(Image image, const Target& target) {
  if (image.followed) {
    if (const auto place = reducer_->place_of_largest(*image.followed))
      centre_on(*place, problem_, image);
  }
  std::vector<double> pixels;
  const std::span<const double> means = reducer_->means(image.value, image.grid);
  on_first_rank([&] {
    pixels.assign(means.begin(), means.end());
    for (double& pixel : pixels) pixel *= image.depth;
  });
  if (image.weight) {
    const std::span<const double> weights = reducer_->means(*image.weight, image.grid);
    for (std::size_t n = 0; n < pixels.size(); ++n) pixels[n] /= weights[n];
  }
  const Catalogue outlined = image.outlines ? simulation_.catalogue() : Catalogue{};
  on_first_rank([&] {
    Frame frame{image,          problem_.domain, simulation_.clock(), std::move(pixels),
                problem_.units, of_time()};
    std::ranges::copy_if(outlined.keys, std::back_inserter(frame.outlined),
                         [&](const PatchKey& key) {
                           return footprint_in(image.grid, problem_.domain, key).has_value();
                         });
    for (const Particle& sink : simulation_.particles()) {
      if (is_in_view(sink.position, image, problem_)) frame.marked.push_back(sink.position);
    }
    background_.submit(begin_image_files(std::move(frame), target.stem));
  });
}

void Analyses::write(Histogram histogram, const Target& target) {
  std::array<std::vector<double>, 2> edges;
  std::vector<Reducer::Key> keys;
  for (Bins& bins : histogram.axes) {
    std::optional<Range>& range = bins.scale.range;
    if (!range) range = reducer_->range(bins.key, bins.scale.logarithmic);
    if (range->least > range->largest) range = {1, 1};
    keys.push_back({bins.key, edges[keys.size()] = edges_of(bins)});
  }
  const std::vector<double> sums = reducer_->integrals(keys, histogram.weight);
  const auto first = cases_of(edges[0]);
  const auto second = keys.size() > 1 ? cases_of(edges[1]) : std::vector<std::vector<double>>(1);
  std::vector<std::vector<double>> rows;
  std::vector<double> within;
  for (std::size_t n = 0; n < sums.size(); ++n) {
    std::vector<double> row = first[n % first.size()];
    std::ranges::copy(second[n / first.size()], std::back_inserter(row));
    if (std::ranges::all_of(row, [](double edge) { return std::isfinite(edge); }))
      within.push_back(sums[n]);
    if (sums[n] == 0 && std::ranges::any_of(row, [](double edge) { return std::isnan(edge); }))
      continue;
    row.push_back(sums[n]);
    rows.push_back(std::move(row));
  }
  write_table(target, rows);
  if (keys.size() == 1 || ranks::self() != 0) return;
  background_.submit([=, path = target.stem + std::string(kPictureSuffix), units = problem_.units,
                      caption = plot::stated("t", simulation_.clock().time, of_time())] {
    draw_phase_diagram(histogram, within, units, caption).write_png(path);
  });
}

void Analyses::write(const MeanProfile& profile, const Target& target) {
  const std::vector<double> edges = edges_of(profile.places);
  const std::array keys{Reducer::Key{profile.places.key, edges}};
  const std::vector<double> weights = reducer_->integrals(keys, profile.weight);
  const std::vector<double> sums = reducer_->integrals(keys, profile.weighted_value);
  std::vector<std::vector<double>> rows;
  for (int n = 1; n <= profile.places.count; ++n) {
    rows.push_back(
        {edges[n - 1], edges[n], weights[n], weights[n] == 0 ? NAN : sums[n] / weights[n]});
  }
  write_table(target, rows);
}

void Analyses::write(const Spectrum& spectrum, const Target& target) {
  const Domain& domain = problem_.domain;
  Double3 lengths{}, fundamentals{};
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    lengths[axis] = domain.upper[axis] - domain.lower[axis];
  }
  const double longest = std::ranges::max(lengths);
  for (int axis = 0; axis < domain.dimensions; ++axis) fundamentals[axis] = longest / lengths[axis];

  std::optional<PowerSpectrum> power;  // On rank 0.
  on_first_rank([&] { power.emplace(spectrum.grid.size, fundamentals); });
  for (const Formula& value : spectrum.values) {
    for (const auto& [first_row, part] : parts_of(spectrum.grid)) {
      const std::span<const double> means = reducer_->means(value, part);
      if (power) power->set_rows(first_row, means);
    }
    if (power) power->add_power();
  }
  std::vector<std::vector<double>> rows;
  for (std::size_t n = 0; power && n < power->shells().size(); ++n) {
    const Shell& shell = power->shells()[n];
    const auto number = static_cast<double>(n);
    rows.push_back({number, 2 * std::numbers::pi * number / longest,
                    static_cast<double>(shell.modes), shell.power});
  }
  write_table(target, rows);
}

void Analyses::write_table(const Target& target, const std::vector<std::vector<double>>& rows) {
  if (ranks::self() != 0) return;
  std::string text;
  for (const Heading& heading : target.headings) text += heading.name + ',';
  text.back() = '\n';
  for (const std::vector<double>& row : rows) {
    text += fmt::format("{},{}\n", simulation_.clock().time, fmt::join(row, ","));
  }
  background_.submit([path = target.stem + std::string(kTableSuffix), text = std::move(text)] {
    replace_text(path, text);
  });
}

}  // namespace dispatch
