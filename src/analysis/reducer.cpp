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
  return patches * (sizeof(int) + sizeof(Footprint) + (ranges ? sizeof(Range) : 0)) +
         ((1 + keys) * cells + voxels + (keys > 0 ? kMostBins + 1 : 0)) * sizeof(double) +
         sums * sizeof(ExactSum);
}

Reducer::Reducer(Engine& engine, const Room& room)
    : engine_(engine),
      piece_(room.patches),
      patches_(engine.fields.device(), piece_),
      footprints_(engine.fields.device(), piece_),
      values_(engine.fields.device(), room.cells),
      weights_(engine.fields.device(), room.keys > 0 ? room.cells : 0),
      second_values_(engine.fields.device(), room.keys > 1 ? room.cells : 0),
      voxels_(engine.fields.device(), room.voxels),
      host_voxels_(engine.fields.device(), room.voxels, Memory::pinned),
      edges_(engine.fields.device(), room.keys > 0 ? kMostBins + 1 : 0),
      ranges_(engine.fields.device(), room.ranges ? piece_ : 0),
      sums_(engine.fields.device(), room.sums) {}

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
  engine_.prepare_for(formula);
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
    engine_.evaluate(formula, bunch, values_.data());
    deposit(stream(), {domain(), grid, bounding_box(piece), footprints_.data(), bunch.count,
                       values_.data(), voxels_.data()});
  });
  voxels_.download(means, stream());
  ranks::reduce(means, ranks::Reduction::sum);
  return means;
}

std::vector<Range> Reducer::ranges(const Formula& formula, bool positive) {
  engine_.prepare_for(formula);
  std::vector<Range> all(engine_.fields.mesh().own_count());
  in_pieces(own_patches(), [&](const Bunch& bunch, std::size_t first) {
    engine_.evaluate(formula, bunch, values_.data());
    find_ranges(stream(), bunch.count, domain().cells_per_patch(), values_.data(), positive,
                ranges_.data());
    ranges_.download(std::span(all).subspan(first, bunch.count), stream());
  });
  return all;
}

Range Reducer::range(const Formula& formula, bool positive) {
  Range all{INFINITY, -INFINITY};
  for (const Range& one : ranges(formula, positive)) {
    all = {std::min(all.least, one.least), std::max(all.largest, one.largest)};
  }
  return {ranks::reduced(all.least, ranks::Reduction::min),
          ranks::reduced(all.largest, ranks::Reduction::max)};
}

std::optional<Double3> Reducer::place_of_largest(const Formula& formula) {
  struct Candidate {
    std::array<double, 4> rank{INFINITY};  ///< Minus the value, then the corner of the patch.
    Double3 place{};
  };
  const Mesh& mesh = engine_.fields.mesh();
  const std::vector<Range> each = ranges(formula, false);
  Candidate own;
  std::vector<int> best;
  for (int patch = 0; patch < std::ssize(each); ++patch) {
    const auto corner = [&](int axis) { return domain().coordinate(mesh.key(patch), axis, 0); };
    const std::array rank{-each[patch].largest, corner(2), corner(1), corner(0)};
    if (!(rank < own.rank) || std::isinf(rank[0])) continue;
    own.rank = rank;
    best = {patch};
  }
  in_pieces(best, [&](const Bunch& bunch, std::size_t /*first*/) {
    std::vector<double> values(domain().cells_per_patch());
    engine_.evaluate(formula, bunch, values_.data());
    values_.download(values, stream());
    const auto number = std::ranges::find(values, -own.rank[0]) - values.begin();
    const Int3 cell = engine_.fields.table().layout.cells().cell(static_cast<int>(number));
    for (int axis = 0; axis < 3; ++axis)
      own.place[axis] = domain().coordinate(mesh.key(best[0]), axis, cell[axis] + 0.5);
  });
  const Candidate found = std::ranges::min(ranks::concatenate(std::span<const Candidate>(&own, 1)),
                                           {}, &Candidate::rank);
  return std::isinf(found.rank[0]) ? std::nullopt : std::optional(found.place);
}

std::vector<double> Reducer::integrals(std::span<const Key> keys, const Formula& weight) {
  std::vector<double> edges;
  std::size_t sums = 1;
  for (const Key& key : keys) {
    edges.insert(edges.end(), key.edges.begin(), key.edges.end());
    sums *= key.edges.size() - 1 + kSumsBesideBins;
  }
  engine_.prepare_for(keys, [](const Key& key) { return key.formula; });
  engine_.prepare_for(weight);
  edges_.upload(edges, stream());
  const auto bins = [&](int n) { return static_cast<int>(keys[n].edges.size()) - 1; };
  in_pieces(own_patches(), [&](const Bunch& bunch, std::size_t /*first*/) {
    engine_.evaluate(keys[0].formula, bunch, values_.data());
    engine_.evaluate(weight, bunch, weights_.data());
    const Binning first{engine_.fields.table(), bunch,   values_.data(), weights_.data(),
                        edges_.data(),          bins(0), sums_.data()};
    if (keys.size() == 1) return add_to_bins(stream(), first);
    engine_.evaluate(keys[1].formula, bunch, second_values_.data());
    add_to_bins(stream(),
                DoubleBinning{first, second_values_.data(), edges_.data() + bins(0) + 1, bins(1)});
  });
  return sums_.collect(stream(), sums);
}

std::vector<int> Reducer::own_patches() const {
  std::vector<int> patches(engine_.fields.mesh().own_count());
  std::iota(patches.begin(), patches.end(), 0);
  return patches;
}

}  // namespace dispatch
