#include "physics/self_gravity/isolated_walls.hpp"

#include <cmath>
#include <numbers>

#include "patches/platform/ranks.hpp"
#include "physics/self_gravity/deposit.hpp"

namespace dispatch::poisson {
namespace {

/// Up to about 32^3 intervals, of four root cells or more. A small grid gets ones of two.
Lattice lattice_for(const SelfGravitySettings& settings) {
  const Domain& domain = settings.domain;
  constexpr double kLeastIntervals = 8, kMostAlongOneAxis = 256;
  const double cells = static_cast<double>(domain.root_patches()) * domain.cells_per_patch();
  const double mean_edge = std::pow(cells, 1.0 / domain.dimensions);
  const double cells_each = std::max(mean_edge < 64 ? 2.0 : 4.0, mean_edge / 32);
  Lattice lattice;
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const double wanted = std::floor(static_cast<double>(domain.cells[axis]) / cells_each + 1e-6);
    lattice.intervals[axis] =
        static_cast<int>(std::clamp(wanted, kLeastIntervals, kMostAlongOneAxis));
    lattice.nodes[axis] = lattice.intervals[axis] + (settings.is_periodic(axis) ? 0 : 1);
  }
  return lattice;
}

/// The potential of a unit mass over G, in lengths of the box's first side. `place` counts
/// intervals along isolated axes, and waves along periodic ones.
double greens_function(const SelfGravitySettings& settings, const Lattice& lattice,
                       const Int3& place) {
  // What the potential at a node's own place is on average, for mass that is spread around it.
  constexpr double kSelfTermIn3d = 2.8373, kSelfTermIn2d = -1.3105;
  const Domain& domain = settings.domain;
  double distance = 0, wavenumber = 0, area = 1, cell = 1;
  int isolated = 0;
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const double side =
        (domain.upper[axis] - domain.lower[axis]) / (domain.upper[0] - domain.lower[0]);
    const double spacing = side / lattice.intervals[axis];
    if (settings.is_periodic(axis)) {
      wavenumber = std::hypot(wavenumber, 2 * std::numbers::pi * place[axis] / side);
      area *= spacing;
    } else {
      distance = std::hypot(distance, place[axis] * spacing);
      cell *= spacing;
      ++isolated;
    }
  }
  if (isolated == 3) return distance > 0 ? -1 / distance : -kSelfTermIn3d / std::cbrt(cell);
  if (isolated == 2)
    return 2 * (distance > 0 ? std::log(distance) : std::log(cell) / 2 + kSelfTermIn2d);
  return 2 * std::numbers::pi / area *
         (wavenumber > 0 ? -std::exp(-wavenumber * distance) / wavenumber : distance);
}

SeparableFilter convolution(Device& device, const SelfGravitySettings& settings,
                            const Lattice& lattice) {
  std::vector<SeparableFilter::Modes> axes;
  Box modes;
  for (int axis = 0; axis < settings.domain.dimensions; ++axis) {
    // Padding to twice the length keeps the images apart.
    modes.size[axis] = lattice.intervals[axis] * (settings.is_periodic(axis) ? 1 : 2);
    axes.push_back(SeparableFilter::Modes::periodic(lattice.nodes[axis], modes.size[axis]));
  }
  std::vector<double> kernel;
  for_each_cell(modes, Team{}, [&](Int3 at) {
    for (int axis = 0; axis < 3; ++axis) at[axis] = std::min(at[axis], modes.size[axis] - at[axis]);
    kernel.push_back(greens_function(settings, lattice, at));
  });
  for (int axis = 0; axis < settings.domain.dimensions; ++axis) {
    if (settings.is_periodic(axis)) continue;
    const int period = modes.size[axis], step = modes.number(moved({}, axis, 1));
    std::vector<double> cosines(period), transformed;
    for (int n = 0; n < period; ++n) cosines[n] = std::cos(2 * std::numbers::pi * n / period);
    for_each_cell(modes, Team{}, [&](const Int3& at) {
      const double* line = &kernel[modes.number(moved(at, axis, -at[axis]))];
      double sum = 0;
      for (int n = 0, phase = 0; n < period; ++n, line += n < period ? step : 0) {
        sum += *line * cosines[phase];
        phase += at[axis] - (phase + at[axis] < period ? 0 : period);
      }
      transformed.push_back(sum);
    });
    kernel = std::move(transformed);
  }
  return {device, axes, {kernel.begin(), kernel.end()}};
}

}  // namespace

IsolatedWalls::IsolatedWalls(Device& device, const SelfGravitySettings& settings)
    : lattice_(lattice_for(settings)),
      potential_per_mass_(settings.constant *
                          std::pow(settings.domain.upper[0] - settings.domain.lower[0],
                                   2 - settings.domain.dimensions)),
      filter_(convolution(device, settings, lattice_)),
      counts_(device, Box{{}, lattice_.nodes}.count()),
      masses_(device, counts_.size()),
      values_(device, counts_.size()) {
  const Stream stream(device);
  stream.clear(counts_.data(), counts_.size() * sizeof(std::int64_t));
  stream.synchronise();
}

WallValues IsolatedWalls::update(const CompiledKernels& kernels, const Job& job, double mass) {
  constexpr float kCountsOfAllMass = 0x1p48F;
  const int nodes = static_cast<int>(counts_.size());
  with_real(job.table.layout.precision, [&]<class Real>(Real) {
    const int tiles = DepositMass<Real>::Own::tiles(job.table.layout.cells());
    kernels.launch(job.stream, job.table.own_patches * tiles,
                   DepositMass<Real>{job.table, lattice_, kCountsOfAllMass / mass, counts_.data()});
  });
  if (ranks::count() > 1) {
    std::vector<std::int64_t> counts(nodes);
    counts_.download(counts, job.stream);
    ranks::reduce<std::int64_t>(counts, ranks::Reduction::sum);
    counts_.upload(counts, job.stream);
  }
  kernels.launch(job.stream, (nodes - 1) / TakeCounts::kPerItem + 1,
                 TakeCounts{counts_.data(), masses_.data(), nodes, 1 / kCountsOfAllMass});
  filter_.apply(kernels, job.stream, masses_.data(), values_.data());
  return {lattice_, values_.data(), potential_per_mass_ * mass};
}

}  // namespace dispatch::poisson
