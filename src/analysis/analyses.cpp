#include "src/analysis/analyses.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "io/files/file.hpp"
#include "io/files/names.hpp"
#include "io/image_files.hpp"
#include "patches/platform/ranks.hpp"
#include "physics/sinks/settings.hpp"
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
    } else if (const auto* spectrum = std::get_if<Spectrum>(&analysis.what)) {
      room.voxels = std::max(room.voxels, parts_of(spectrum->grid).front().second.count());
    } else {
      room.bins = true;
    }
  }
  return room;
}

/// A slice shows the sinks that reach into its plane.
bool is_in_view(const Double3& place, const Image& image, const Problem& problem) {
  const Domain& domain = problem.domain;
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_shown = std::ranges::count(image.axes, axis) > 0;
    const double reach = is_shown ? 0 : kSinkRadius * domain.cell_size(axis, problem.refinement.levels);
    if (place[axis] + reach < domain.coordinate({}, axis, image.grid.lower[axis]) ||
        place[axis] - reach > domain.coordinate({}, axis, image.grid.upper[axis])) {
      return false;
    }
  }
  return true;
}

std::vector<double> edges_of(const Histogram& histogram, const Range& range) {
  const auto [least, largest] = range;
  std::vector<double> edges{least};
  for (int n = 1; n < histogram.bins; ++n) {
    const double part = 1.0 * n / histogram.bins;
    const double edge = histogram.scale.logarithmic
                            ? std::pow(10, std::lerp(std::log10(least), std::log10(largest), part))
                            : std::lerp(least, largest, part);
    edges.push_back(std::clamp(edge, edges.back(), largest));
  }
  edges.push_back(largest);
  return edges;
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
  std::visit([&](const auto& what) { write(what, stem); }, analysis.what);
}

void Analyses::finish() {
  unfinished_ = false;
  on_first_rank([&] { background_.finish(); });
}

void Analyses::write(const Image& image, const std::string& stem) {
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
    Frame frame{image, problem_.domain, simulation_.clock(), std::move(pixels),
                problem_.units.value_or(Units{}).names};
    std::ranges::copy_if(outlined.keys, std::back_inserter(frame.outlined),
                         [&](const PatchKey& key) {
                           return footprint_in(image.grid, problem_.domain, key).has_value();
                         });
    for (const Particle& sink : simulation_.particles()) {
      if (is_in_view(sink.position, image, problem_)) frame.marked.push_back(sink.position);
    }
    background_.submit(begin_image_files(std::move(frame), stem));
  });
}

void Analyses::write(const Histogram& histogram, const std::string& stem) {
  const Scale& scale = histogram.scale;
  Range range = scale.range ? *scale.range : reducer_->range(histogram.key, scale.logarithmic);
  if (range.least > range.largest) range = {1, 1};
  std::vector<double> edges = edges_of(histogram, range);
  const std::vector<double> sums = reducer_->integrals(histogram.key, histogram.weight, edges);
  edges.insert(edges.begin(), -INFINITY);
  edges.push_back(INFINITY);
  std::vector<std::vector<double>> rows;
  for (std::size_t n = 0; n + 1 < edges.size(); ++n)
    rows.push_back({edges[n], edges[n + 1], sums[n]});
  if (sums.back() != 0) rows.push_back({NAN, NAN, sums.back()});
  write_table(stem, "lower,upper,weight", rows);
}

void Analyses::write(const RadialProfile& profile, const std::string& stem) {
  const Histogram& shells = profile.shells;
  const std::vector<double> edges = edges_of(shells, *shells.scale.range);
  const std::vector<double> weights = reducer_->integrals(shells.key, shells.weight, edges);
  const std::vector<double> sums = reducer_->integrals(shells.key, profile.weighted_value, edges);
  std::vector<std::vector<double>> rows;
  for (int n = 1; n <= shells.bins; ++n) {
    rows.push_back(
        {edges[n - 1], edges[n], weights[n], weights[n] == 0 ? NAN : sums[n] / weights[n]});
  }
  write_table(stem, "lower,upper,weight,mean", rows);
}

void Analyses::write(const Spectrum& spectrum, const std::string& stem) {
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
  write_table(stem, "shell,wavenumber,modes,power", rows);
}

void Analyses::write_table(const std::string& stem, std::string_view columns,
                           const std::vector<std::vector<double>>& rows) {
  if (ranks::self() != 0) return;
  std::string text = fmt::format("time,{}\n", columns);
  for (const std::vector<double>& row : rows) {
    text += fmt::format("{},{}\n", simulation_.clock().time, fmt::join(row, ","));
  }
  background_.submit([path = stem + std::string(kTableSuffix), text = std::move(text)] {
    replace_text(path, text);
  });
}

}  // namespace dispatch
