#include "src/analysis/reducer.hpp"
#include "patches/platform/ranks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace dispatch {
namespace {

Box bounding_box(std::span<const Footprint> footprints) {
  Box all = footprints.front().voxels;
  for (const auto& [box, key] : footprints) {
    for (int axis = 0; axis < 3; ++axis) {
      const int end = std::max(all.first[axis] + all.size[axis], box.first[axis] + box.size[axis]);
      all.first[axis] = std::min(all.first[axis], box.first[axis]);
      all.size[axis] = end - all.first[axis];
    }
  }
  return all;
}

}  // namespace

std::size_t Reducer::Room::device_bytes() const {
  const std::size_t for_bins = cells * sizeof(double) + patches * sizeof(Range) +
                               (kMostBins + 1) * sizeof(double) + kMostSums * sizeof(ExactSum);
  return patches * (sizeof(int) + sizeof(Footprint)) + (cells + voxels) * sizeof(double) +
         (bins ? for_bins : 0);
}

Reducer::Reducer(Engine& engine, const Room& room)
    : engine_(engine),
      piece_(room.patches),
      loader_(engine.fields.device()),
      patches_(engine.fields.device(), piece_),
      footprints_(engine.fields.device(), piece_),
      values_(engine.fields.device(), room.cells),
      weights_(engine.fields.device(), room.bins ? room.cells : 0),
      voxels_(engine.fields.device(), room.voxels),
      host_voxels_(engine.fields.device(), room.voxels, Memory::pinned),
      edges_(engine.fields.device(), room.bins ? kMostBins + 1 : 0),
      ranges_(engine.fields.device(), room.bins ? piece_ : 0),
      sums_(engine.fields.device(), room.bins ? kMostSums : 0) {}

template <class Work>
void Reducer::in_pieces(std::span<const int> patches, const Work& work) {
  ranks::together([&] {
    for (std::size_t first = 0; first < patches.size(); first += piece_) {
      const std::size_t count = std::min(piece_, patches.size() - first);
      patches_.upload(patches.subspan(first, count), stream());
      work(Bunch{patches_.data(), static_cast<int>(count)}, first);
    }
  });
}

std::span<const double> Reducer::means(const Formula& formula, const Grid& grid) {
  const Mesh& mesh = engine_.fields.mesh();
  std::vector<int> patches;
  std::vector<Footprint> footprints;
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    if (const std::optional<Footprint> footprint = footprint_in(grid, domain(), mesh.key(patch))) {
      patches.push_back(patch);
      footprints.push_back(*footprint);
    }
  }
  const std::span<double> means(host_voxels_.data(), grid.count());
  stream().clear(voxels_.data(), means.size_bytes());
  in_pieces(patches, [&](const Bunch& bunch, std::size_t first) {
    const auto piece = std::span<const Footprint>(footprints).subspan(first, bunch.count);
    footprints_.upload(piece, stream());
    evaluate(formula, bunch, values_);
    deposit(stream(), {domain(), grid, bounding_box(piece), footprints_.data(), bunch.count,
                       values_.data(), voxels_.data()});
  });
  voxels_.download(means, stream());
  ranks::reduce(means, ranks::Reduction::sum);
  return means;
}

Range Reducer::range(const Formula& formula, bool positive) {
  Range all{INFINITY, -INFINITY};
  in_pieces(own_patches(), [&](const Bunch& bunch, std::size_t /*first*/) {
    evaluate(formula, bunch, values_);
    find_ranges(stream(), bunch.count, domain().cells_per_patch(), values_.data(), positive,
                ranges_.data());
    std::vector<Range> ranges(bunch.count);
    ranges_.download(ranges, stream());
    for (const Range& one : ranges) {
      all = {std::min(all.least, one.least), std::max(all.largest, one.largest)};
    }
  });
  return {ranks::reduced(all.least, ranks::Reduction::min),
          ranks::reduced(all.largest, ranks::Reduction::max)};
}

std::vector<double> Reducer::integrals(const Formula& key, const Formula& weight,
                                       std::span<const double> edges) {
  const int bins = static_cast<int>(edges.size()) - 1;
  edges_.upload(edges, stream());
  in_pieces(own_patches(), [&](const Bunch& bunch, std::size_t /*first*/) {
    evaluate(key, bunch, values_);
    evaluate(weight, bunch, weights_);
    add_to_bins(stream(), {engine_.fields.table(), bunch, values_.data(), weights_.data(),
                           edges_.data(), bins, sums_.data()});
  });
  return sums_.collect(engine_.fields.stream(), bins + kSumsBesideBins);
}

std::vector<int> Reducer::own_patches() const {
  std::vector<int> patches(engine_.fields.mesh().own_count());
  std::iota(patches.begin(), patches.end(), 0);
  return patches;
}

void Reducer::evaluate(const Formula& formula, const Bunch& bunch, const Buffer<double>& values) {
  auto found = std::ranges::find_if(loaded_, [&](const auto& one) { return one.first == formula; });
  if (found == loaded_.end()) found = loaded_.insert(found, {formula, loader_(formula)});
  engine_.solver->evaluate(engine_.job(bunch), found->second, values.data());
}

}  // namespace dispatch
