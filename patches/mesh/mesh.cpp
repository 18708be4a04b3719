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

}  // namespace

unsigned covering_borders(unsigned directions) {
  static const std::array<unsigned, kDirections> within = find_borders_within();
  unsigned borders = directions;
  for (unsigned rest = directions; rest != 0; rest &= rest - 1)
    borders &= ~within[lowest_bit(rest)];
  return borders;
}

Mesh::Mesh(const Domain& domain, std::vector<Leaf> own, std::vector<Leaf> nearby, bool loopback)
    : domain_(domain),
      loopback_(loopback),
      own_count_(static_cast<int>(own.size())),
      octants_(octant_count(domain.dimensions)),
      leaves_(std::move(own)),
      on_border_(own_count_) {
  for (int octant = 0; octant < octant_count(domain.dimensions); ++octant) {
    directions_[octant] = static_cast<std::uint8_t>(direction_of_octant(domain.dimensions, octant));
  }
  std::ranges::sort(nearby, [](const Leaf& one, const Leaf& other) {
    return one.owner != other.owner ? one.owner < other.owner : precedes(one.key, other.key);
  });
  std::ranges::unique_copy(nearby, std::back_inserter(leaves_), {}, &Leaf::key);
  const Tree tree(domain, leaves_);
  around_.reserve(octants_ * std::min(count(), 2 * own_count_));  // With room for most ghosts.
  find_leaves_around(tree, 0, own_count_);
  if (count() > own_count_ || loopback) {
    const std::vector<std::uint64_t> remote = find_remote_octants();
    choose_ghosts(remote);
    find_leaves_around(tree, own_count_, count());
#pragma omp parallel for if (count() - own_count_ > kPatchesWorthThreads)
    for (int ghost = own_count_; ghost < count(); ++ghost) forget_all_but_own_around(ghost);
    for (int patch = 0; patch < count(); ++patch) {
      add_contacts(patch, is_ghost(patch) ? kAllOctants : remote[patch]);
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

std::vector<std::uint64_t> Mesh::find_remote_octants() const {
  std::vector<std::uint64_t> remote(own_count_);
#pragma omp parallel for if (own_count_ > kPatchesWorthThreads)
  for (int patch = 0; patch < own_count_; ++patch) {
    const std::uint64_t looped = looped_octants(patch);
    if (looped == 0 && std::ranges::max(around(patch)) < own_count_) continue;
    for (int octant = 0; const int other : around(patch)) {
      const bool is_remote = is_ghost(other) || (other != kOutside && (looped >> octant & 1) != 0);
      remote[patch] |= std::uint64_t{is_remote} << octant++;
    }
  }
  return remote;
}

void Mesh::choose_ghosts(std::span<const std::uint64_t> remote) {
  std::vector<int> ghost_of(leaves_.size(), kOutside);
  for (int patch = 0; patch < own_count_; ++patch) {
    on_border_[patch] = remote[patch] != 0 ? 1 : 0;
    for_neighbours(patch, remote[patch], [&](int other) { ghost_of[other] = 0; });
  }
  std::vector<Leaf> ghosts;
  for (int leaf = 0; leaf < count(); ++leaf) {
    if (ghost_of[leaf] == kOutside) continue;
    ghost_of[leaf] = own_count_ + static_cast<int>(ghosts.size());
    ghosts.push_back(leaves_[leaf]);
  }
  for (int patch = 0; patch < own_count_; ++patch) {
    for (std::uint64_t rest = remote[patch]; rest != 0; rest &= rest - 1) {
      int& other = around_[patch * octants_ + std::countr_zero(rest)];
      other = ghost_of[other];
    }
  }
  leaves_.resize(own_count_);
  leaves_.insert(leaves_.end(), ghosts.begin(), ghosts.end());
  if (leaves_.capacity() > 4 * leaves_.size()) leaves_.shrink_to_fit();  // After a checkpoint.
}

void Mesh::forget_all_but_own_around(int ghost) {
  const std::uint64_t seen = loopback_ ? looped_octants(ghost) : kAllOctants;
  for (int octant = 0; octant < static_cast<int>(octants_); ++octant) {
    int& other = around_[ghost * octants_ + octant];
    if (other >= 0 && !is_ghost(other) && (seen >> octant & 1) != 0) continue;
    other = kOutside;
    distinct_octants_[ghost] &= ~(std::uint64_t{1} << octant);
  }
}

std::uint64_t Mesh::looped_octants(int patch) const {
  // By axis, the octants that come first along it.
  constexpr std::array<std::uint64_t, 3> kFirst{0x1111111111111111, 0x000f000f000f000f, 0xffff};
  const PatchKey& place = key(patch);
  std::uint64_t octants = 0;
  for (int axis = 0; loopback_ && axis < domain_.dimensions; ++axis) {
    if (place.index[axis] == 0) octants |= kFirst[axis];
    if (place.index[axis] + 1 == domain_.patches_along(axis, place.level)) {
      octants |= kFirst[axis] << (3 << 2 * axis);
    }
  }
  return octants;
}

void Mesh::add_contacts(int patch, std::uint64_t octants) {
  std::vector<Contact>& contacts = is_ghost(patch) ? ghost_contacts_ : own_contacts_;
  const auto first = std::ssize(contacts);
  for_directions(patch, octants, [&](int other, int direction) {
    const int rank = leaves_[std::max(patch, other)].owner;
    auto found = std::ranges::find(contacts.begin() + first, contacts.end(), rank, &Contact::rank);
    if (found == contacts.end()) found = contacts.insert(found, {rank, patch});
    found->directions |= 1U << direction;
  });
  for (Contact& contact : std::span(contacts).subspan(first)) {
    contact.borders = covering_borders(contact.directions);
  }
}

}  // namespace dispatch
