#pragma once

#include <algorithm>
#include <bit>

#include "patches/mesh/tree.hpp"
#include "patches/platform/messages.hpp"
#include "patches/table.hpp"

namespace dispatch {

/// Below this many patches, a loop over them on the host is not worth waking threads for.
constexpr int kPatchesWorthThreads = 256;

constexpr std::uint64_t kAllOctants = ~std::uint64_t{0};

/// A patch that touches those of a rank: an own patch and any other rank, or a ghost patch and
/// this.
struct Contact {
  int rank = 0;  ///< The one that messages go to, or come from.
  int patch = 0;
  /// A bit for each direction in which it does, and for those whose borders cover all the others.
  unsigned directions = 0, borders = 0;
};

/// Of a bit for each of some directions, those whose borders cover all the others.
unsigned covering_borders(unsigned directions);

/// All that a rank knows of the tree. Its patches are numbered from 0: its own leaves along the
/// curve, then a ghost patch for each leaf of another rank that touches them. Messages keep the
/// borders of the ghost patches up to date, so nothing else needs to know where a neighbour lives.
class Mesh {
 public:
  /// `own` must be in order. `nearby` must hold all other leaves that touch them, and may hold more
  /// and repeats. With `loopback`, the only rank sees what lies across a periodic side as ghosts.
  Mesh(const Domain& domain, std::vector<Leaf> own, std::vector<Leaf> nearby, bool loopback);

  const Domain& domain() const { return domain_; }
  bool is_loopback() const { return loopback_; }

  int own_count() const { return own_count_; }
  int count() const { return static_cast<int>(leaves_.size()); }
  bool is_ghost(int patch) const { return patch >= own_count_; }
  std::span<const Leaf> own_leaves() const { return std::span(leaves_).first(own_count_); }
  const Leaf& leaf(int patch) const { return leaves_[patch]; }
  const PatchKey& key(int patch) const { return leaves_[patch].key; }
  int level(int patch) const { return levels_[patch]; }

  /// The patch in each octant, or kOutside. Around a ghost patch, only the own ones are known.
  std::span<const int> around(int patch) const {
    return std::span(around_).subspan(patch * octants_, octants_);
  }
  std::span<const int> around_own() const {
    return std::span(around_).first(own_count_ * octants_);
  }
  /// Calls `body(other)` for each of those, with fewer repeats.
  template <class Body>
  void for_neighbours(int patch, const Body& body) const {
    for_neighbours(patch, kAllOctants, body);
  }
  /// The same for the octants of some directions, with a bit for each octant.
  template <class Body>
  void for_neighbours(int patch, std::uint64_t octants, const Body& body) const {
    const int* others = around(patch).data();
    for (std::uint64_t rest = distinct_octants_[patch] & octants; rest != 0; rest &= rest - 1) {
      body(others[std::countr_zero(rest)]);
    }
  }
  /// Calls `body(other, direction)` for each direction of each of them.
  template <class Body>
  void for_directions(int patch, std::uint64_t octants, const Body& body) const {
    for (std::uint64_t rest = distinct_octants_[patch] & octants; rest != 0; rest &= rest - 1) {
      const int octant = std::countr_zero(rest);
      body(around(patch)[octant], directions_[octant]);
    }
  }
  /// That child of an own patch's parent, or a leaf within it.
  int sibling(int patch, int child) const;
  /// Whether an own patch touches a ghost patch, and so must wait for messages.
  bool on_border(int patch) const { return on_border_[patch] != 0; }

  /// By rank, and then along the curve, so that both ends of a message list it in the same order.
  std::span<const Contact> own_contacts() const { return own_contacts_; }
  std::span<const Contact> ghost_contacts() const { return ghost_contacts_; }

  /// With the neighbouring ranks. Gives each ghost patch the value that it has at its owner.
  /// `values` begins with one for each own patch.
  template <class T>
  void share(std::vector<T>& values) const;

 private:
  /// Leaves new entries unset. One thread would take longer to zero them than all take to fill
  /// them.
  template <class T>
  struct Unset : std::allocator<T> {
    template <class Other>
    struct rebind {  // NOLINT(readability-identifier-naming)
      using other = Unset<Other>;
    };
    void construct(T* /*place*/) {}
    void construct(T* place, const T& value) { *place = value; }
  };

  /// Appends to `around_` the tree's leaves around a run of patches.
  void find_leaves_around(const Tree& tree, int first, int end);
  /// For each own patch, a bit for each octant that a ghost patch is to fill.
  std::vector<std::uint64_t> find_remote_octants() const;
  /// Of the nearby leaves, keeps those that touch own ones.
  void choose_ghosts(std::span<const std::uint64_t> remote);
  void forget_all_but_own_around(int ghost);
  /// In a loopback, a bit for each octant that lies across a side of the box.
  std::uint64_t looped_octants(int patch) const;
  void add_contacts(int patch, std::uint64_t octants);

  Domain domain_;
  bool loopback_;
  int own_count_;
  std::size_t octants_;
  std::array<std::uint8_t, 64> directions_{};  ///< Of the octants.
  std::vector<Leaf> leaves_;
  std::vector<std::int8_t> levels_;  ///< Those of the keys again, in far fewer cache lines.
  std::vector<std::int8_t> on_border_;
  std::vector<int, Unset<int>> around_;
  std::vector<std::uint64_t> distinct_octants_;
  std::vector<Contact> own_contacts_, ghost_contacts_;
};

/// Calls `body(rank, first, count)` for each run of contacts with one rank.
template <class Body>
void for_each_rank(std::span<const Contact> contacts, const Body& body) {
  for (auto first = contacts.begin(), end = first; first != contacts.end(); first = end) {
    end = std::ranges::upper_bound(first, contacts.end(), first->rank, {}, &Contact::rank);
    body(first->rank, first - contacts.begin(), end - first);
  }
}

template <class T>
void Mesh::share(std::vector<T>& values) const {
  values.resize(count());
  std::vector<T> sent(own_contacts_.size());
  for (std::size_t n = 0; n < sent.size(); ++n) sent[n] = values[own_contacts_[n].patch];
  Messages messages(Tag::ghost_values);
  for_each_rank(ghost_contacts_, [&](int rank, std::size_t first, std::size_t size) {
    messages.receive(rank, std::span(values).subspan(own_count_ + first, size));
  });
  for_each_rank(own_contacts_, [&](int rank, std::size_t first, std::size_t size) {
    messages.send(rank, std::span(sent).subspan(first, size));
  });
  messages.wait();
}

}  // namespace dispatch
