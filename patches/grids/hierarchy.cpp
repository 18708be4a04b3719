#include "patches/grids/hierarchy.hpp"

#include "patches/grids/node_list.hpp"
#include "patches/mesh/curve.hpp"

namespace dispatch {
namespace {

/// With room to keep the next array aligned.
std::size_t padded_cells(const Int3& size) { return (Box{{}, size}.count() + 31) / 32 * 32; }

bool touches_finer(const Mesh& mesh, int patch) {
  bool found = false;
  mesh.for_neighbours(patch, [&](int other) { found |= mesh.level(other) > mesh.level(patch); });
  return found;
}

}  // namespace

Hierarchy::Hierarchy(Device& device, const Domain& domain, Precision precision,
                     FieldPlace leaf_residuals)
    : device_(device),
      ladder_(domain),
      leaf_residuals_(leaf_residuals),
      arrays_(device),
      nodes_(device),
      nodes_of_patches_(device),
      residuals_(device, precision) {
  for (int level = ladder_.bottom(); level <= kMaxLevels; ++level) {
    grids_.push_back({BoxCargo(device, precision), BoxCargo(device, precision)});
  }
}

void Hierarchy::rebuild(const Fields& fields, Channel& channel) {
  NodeList list(ladder_, fields.mesh());
  ranks::together([&] {
    place_arrays(list, fields);
    nodes_.upload(list.nodes, fields.stream());
    bottom_ = list.nodes[0];
    find_runs(list, fields);
    if (ranks::count() == 1) return;
    std::vector<BoxCargo*> cargoes{&residuals_};
    for (Grid& one : grids_) cargoes.insert(cargoes.end(), {&one.restricted, &one.corrections});
    for (BoxCargo* cargo : cargoes) cargo->clear();
    for (const bool as_owner : {false, true}) {
      plan_messages(list, fields.mesh().domain().dimensions, as_owner);
    }
    for (BoxCargo* cargo : cargoes) cargo->load(channel, fields.stream());
  });
}

void Hierarchy::place_arrays(NodeList& list, const Fields& fields) {
  std::vector<std::pair<float**, std::size_t>> offsets;
  std::size_t used = 0;
  for (std::size_t n = 0; n < list.nodes.size(); ++n) {
    GridNode& node = list.nodes[n];
    const auto take = [&](float*& array) {
      offsets.emplace_back(&array, used);
      used += padded_cells(ladder_.size(list.keys[n].level));
    };
    if (node.patch == GridNode::kNone) {
      take(node.residual);
    } else {
      node.residual = fields.table().cached<float>(fields.records()[node.patch], leaf_residuals_);
    }
    if (node.patch == GridNode::kNone || touches_finer(fields.mesh(), node.patch)) {
      take(node.correction);
    }
  }
  if (used > arrays_.size()) {
    const std::size_t spare = arrays_.size() > 0 ? used / 8 : 0;
    fields.stream().synchronise();
    arrays_ = Buffer<float>(device_);
    arrays_ = Buffer<float>(device_, used + spare);
    fields.stream().clear(arrays_.data(), arrays_.size() * sizeof(float));
  }
  for (const auto& [array, offset] : offsets) *array = arrays_.data() + offset;
}

void Hierarchy::find_runs(const NodeList& list, const Fields& fields) {
  std::vector<int> of_patches(fields.mesh().own_count());
  for (Grid& one : grids_) one.all = one.parents = {};
  for (int n = list.own_end - 1; n >= 0; --n) {
    Grid& own = grid(list.keys[n].level);
    own.all = {n, own.all.count + 1};
    if (list.nodes[n].patch == GridNode::kNone) {
      own.parents = {n, own.parents.count + 1};
    } else {
      of_patches[list.nodes[n].patch] = n;
    }
  }
  nodes_of_patches_.upload(of_patches, fields.stream());
}

void Hierarchy::plan_messages(const NodeList& list, int dimensions, bool as_owner) {
  const BoxCargo::Way from_owner = as_owner ? BoxCargo::kOut : BoxCargo::kIn;
  const BoxCargo::Way to_owner = as_owner ? BoxCargo::kIn : BoxCargo::kOut;
  for (const auto& [rank, requests] : as_owner ? list.promised : list.asked) {
    for (const NodeRequest& request : requests) {
      const GridNode& node = list.nodes[list.numbers.at(request.key)];
      const int level = request.key.level, other = rank;
      const Int3 size = ladder_.size(level);
      const auto add_borders = [&](BoxCargo& cargo, float* array, unsigned borders, int depth) {
        for (; borders != 0; borders &= borders - 1) {
          cargo.add(from_owner, other, array, size,
                    border(dimensions, size[0], lowest_bit(borders), depth));
        }
      };
      add_borders(residuals_, node.residual, request.residual_borders, 1);
      add_borders(grid(level).corrections, node.correction, request.correction_borders, 2);
      for (unsigned rest = request.children; rest != 0; rest &= rest - 1) {
        const Box footprint = ladder_.footprint(child_of(request.key, lowest_bit(rest)));
        grid(level + 1).restricted.add(to_owner, rank, node.residual, size, footprint);
      }
    }
  }
}

// Only one rank has anything but 0 in each cell, so a sum of integers gathers the bits.
void Hierarchy::gather_bottom(const Stream& stream) {
  std::vector<std::int64_t> words(padded_cells(ladder_.size(ladder_.bottom())) / 2);
  const std::size_t bytes = Box{{}, ladder_.size(ladder_.bottom())}.count() * sizeof(float);
  stream.copy(words.data(), bottom_.residual, bytes);
  stream.synchronise();
  ranks::reduce<std::int64_t>(words, ranks::Reduction::sum);
  stream.copy(bottom_.residual, words.data(), bytes);
}

}  // namespace dispatch
