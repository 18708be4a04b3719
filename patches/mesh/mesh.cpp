#include "patches/mesh/mesh.hpp"

namespace dispatch {
namespace {

/// For each direction, a bit for each other one whose border lies within its own.
std::array<unsigned, kDirections> find_borders_within() {
  std::array<unsigned, kDirections> within{};
  for (int outer = 0; outer < kDirections; ++outer) {
    for (int inner = 0; inner < kDirections; ++inner) {
      bool is_within = inner != outer;
      for (int axis = 0; axis < 3; ++axis) {
        const int side = sides_of(outer)[axis];
        is_within = is_within && (side == 0 || side == sides_of(inner)[axis]);
      }
      if (is_within) within[outer] |= 1U << inner;
    }
  }
  return within;
}

unsigned covering_borders(unsigned directions) {
  static const std::array<unsigned, kDirections> within = find_borders_within();
  unsigned borders = directions;
  for (unsigned rest = directions; rest != 0; rest &= rest - 1)
    borders &= ~within[lowest_bit(rest)];
  return borders;
}

}  // namespace

Mesh::Mesh(const Domain& domain, std::vector<Leaf> own, std::vector<Leaf> nearby, bool loopback)
    : domain_(domain),
      loopback_(loopback),
      own_count_(static_cast<int>(own.size())),
      octants_(octant_count(domain.dimensions)),
      leaves_(std::move(own)),
      on_border_(own_count_) {
  std::ranges::sort(nearby, [](const Leaf& one, const Leaf& other) {
    return one.owner != other.owner ? one.owner < other.owner : precedes(one.key, other.key);
  });
  std::ranges::unique_copy(nearby, std::back_inserter(leaves_), {}, &Leaf::key);
  const Tree tree(domain, leaves_);
  around_.reserve(octants_ * std::min(count(), 2 * own_count_));  // With room for most ghosts.
  find_leaves_around(tree, 0, own_count_);
  if (count() > own_count_ || loopback) {
    choose_ghosts();
    find_leaves_around(tree, own_count_, count());
    for (int patch = 0; patch < count(); ++patch) {
      if (is_ghost(patch)) forget_all_but_own_around(patch);
      if (is_ghost(patch) || on_border(patch)) add_contacts(patch);
    }
    std::ranges::stable_sort(own_contacts_, {}, &Contact::rank);
  }
  levels_.resize(leaves_.size());
  for (int patch = 0; patch < count(); ++patch) {
    levels_[patch] = static_cast<std::int8_t>(key(patch).level);
  }
}

int Mesh::sibling(int patch, int child) const {
  const Int3 sides = child_offset(child) + -1 * place_in_parent(key(patch));
  return around(patch)[octant_towards(domain_.dimensions, direction_of(sides))];
}

void Mesh::find_leaves_around(const Tree& tree, int first, int end) {
  distinct_octants_.resize(end);
  around_.resize(end * octants_);
#pragma omp parallel for if (end - first > kPatchesWorthThreads)
  for (int patch = first; patch < end; ++patch) {
    distinct_octants_[patch] =
        tree.find_around(key(patch), std::span(around_).subspan(patch * octants_, octants_));
  }
}

void Mesh::choose_ghosts() {
  const auto for_remote_octants = [&](int patch, const auto& body) {
    for (int octant = 0; octant < static_cast<int>(octants_); ++octant) {
      int& other = around_[patch * octants_ + octant];
      if (is_ghost(other) || (loopback_ && other != kOutside && wraps(patch, octant))) body(other);
    }
  };
#pragma omp parallel for if (own_count_ > kPatchesWorthThreads)
  for (int patch = 0; patch < own_count_; ++patch) {
    for_remote_octants(patch, [&](int /*other*/) { on_border_[patch] = 1; });
  }
  std::vector<int> ghost_of(leaves_.size(), kOutside);
  for (int patch = 0; patch < own_count_; ++patch) {
    if (on_border(patch)) for_remote_octants(patch, [&](int other) { ghost_of[other] = 0; });
  }
  std::vector<Leaf> ghosts;
  for (int leaf = 0; leaf < count(); ++leaf) {
    if (ghost_of[leaf] == kOutside) continue;
    ghost_of[leaf] = own_count_ + static_cast<int>(ghosts.size());
    ghosts.push_back(leaves_[leaf]);
  }
  for (int patch = 0; patch < own_count_; ++patch) {
    if (on_border(patch)) for_remote_octants(patch, [&](int& other) { other = ghost_of[other]; });
  }
  leaves_.resize(own_count_);
  leaves_.insert(leaves_.end(), ghosts.begin(), ghosts.end());
  leaves_.shrink_to_fit();
}

void Mesh::forget_all_but_own_around(int ghost) {
  for (int octant = 0; octant < static_cast<int>(octants_); ++octant) {
    int& other = around_[ghost * octants_ + octant];
    if (other >= 0 && !is_ghost(other) && (!loopback_ || wraps(ghost, octant))) continue;
    other = kOutside;
    distinct_octants_[ghost] &= ~(std::uint64_t{1} << octant);
  }
}

bool Mesh::wraps(int patch, int octant) const {
  const PatchKey& place = key(patch);
  for (int axis = 0; axis < domain_.dimensions; ++axis) {
    const int along = octant >> 2 * axis & 3;
    if (along == 0 && place.index[axis] == 0) return true;
    if (along == 3 && place.index[axis] + 1 == domain_.patches_along(axis, place.level))
      return true;
  }
  return false;
}

void Mesh::add_contacts(int patch) {
  std::vector<Contact>& contacts = is_ghost(patch) ? ghost_contacts_ : own_contacts_;
  const auto first = std::ssize(contacts);
  for (std::uint64_t rest = distinct_octants_[patch]; rest != 0; rest &= rest - 1) {
    const int octant = std::countr_zero(rest), other = around(patch)[octant];
    if (is_ghost(other) == is_ghost(patch)) continue;
    const int rank = leaves_[std::max(patch, other)].owner;
    auto found = std::ranges::find(contacts.begin() + first, contacts.end(), rank, &Contact::rank);
    if (found == contacts.end()) found = contacts.insert(found, {rank, patch});
    found->directions |= 1U << direction_of_octant(domain_.dimensions, octant);
  }
  for (Contact& contact : std::span(contacts).subspan(first)) {
    contact.borders = covering_borders(contact.directions);
  }
}

}  // namespace dispatch
