// Index arithmetic and neighbours, against plain geometry.
#include "patches/mesh/mesh.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "patches/mesh/balance.hpp"
#include "patches/mesh/first_mesh.hpp"
#include "patches/mesh/next_mesh.hpp"

namespace dispatch {
namespace {

Mesh random_mesh(const Domain& domain, std::mt19937& random) {
  Mesh mesh = share_of_roots(domain);
  for (int round = 0; round < 2; ++round) {
    std::vector<std::int8_t> targets;
    for (const Leaf& leaf : mesh.own_leaves()) {
      targets.push_back(static_cast<std::int8_t>(leaf.key.level + (random() % 12 == 0 ? 1 : 0)));
    }
    balance(mesh, targets);
    mesh = adapted(mesh, targets, owners_for_merging(mesh, targets));
  }
  return mesh;
}

Domain random_domain(int dimensions, std::mt19937& random) {
  Domain domain{.dimensions = dimensions};
  for (int axis = 0; axis < dimensions; ++axis) {
    domain.cells[axis] = domain.patch * static_cast<std::int64_t>(1 + random() % 5);
    if (random() % 2 == 0) domain.boundary[axis] = {Boundary::outflow, Boundary::outflow};
  }
  return domain;
}

std::vector<PatchKey> keys_of(const Mesh& mesh, int first, int end) {
  std::vector<PatchKey> keys;
  for (int patch = first; patch < end; ++patch) keys.push_back(mesh.key(patch));
  return keys;
}

bool touch(const Domain& domain, const PatchKey& one, const PatchKey& other) {
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const auto middle = [&](const PatchKey& key) {
      return std::ldexp(static_cast<double>(key.index[axis]) + 0.5, -key.level);
    };
    double gap = std::abs(middle(one) - middle(other));
    if (domain.boundary[axis][0] == Boundary::periodic) {
      gap = std::min(gap, static_cast<double>(domain.patches_along(axis, 0)) - gap);
    }
    if (gap > std::ldexp(0.5, -one.level) + std::ldexp(0.5, -other.level)) return false;
  }
  return true;
}

TEST(Mesh, TheNeighboursOfAPatchAreThoseThatTouchIt) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 30; ++trial) {
    const Domain domain = random_domain(1 + trial % 3, random);
    const Mesh mesh = random_mesh(domain, random);
    for (int patch = 0; patch < mesh.count(); ++patch) {
      std::set<int> found{patch}, touching;
      mesh.for_neighbours(patch, [&](int other) { found.insert(other); });
      for (int other = 0; other < mesh.count(); ++other) {
        if (touch(domain, mesh.key(patch), mesh.key(other))) touching.insert(other);
      }
      ASSERT_EQ(found, touching) << "trial " << trial << ", patch " << patch;
    }
  }
}

TEST(Mesh, RootsAreNumberedAlongTheCurve) {
  std::mt19937 random(6);
  for (int trial = 0; trial < 30; ++trial) {
    const Domain domain = random_domain(1 + trial % 3, random);
    const std::vector<PatchKey> roots = root_keys(domain, 0, domain.root_patches());
    ASSERT_EQ(std::ssize(roots), domain.root_patches());
    for (int n = 0; n < std::ssize(roots); ++n) {
      EXPECT_EQ(root_number(domain, roots[n]), n);
      EXPECT_EQ(root_keys(domain, n, n + 1), std::vector{roots[n]});
    }
    const Mesh mesh = random_mesh(domain, random);
    for (int patch = 1; patch < mesh.count(); ++patch) {
      EXPECT_TRUE(precedes(mesh.key(patch - 1), mesh.key(patch)));
      EXPECT_FALSE(precedes(mesh.key(patch), mesh.key(patch - 1)));
    }
  }
}

TEST(Mesh, ARankHoldsItsOwnLeavesAndThoseThatTouchThem) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 60; ++trial) {
    const Domain domain = random_domain(1 + trial % 3, random);
    const bool refined = trial % 2 == 0;
    const Mesh whole = refined ? random_mesh(domain, random) : share_of_roots(domain);
    const std::vector<PatchKey> all = keys_of(whole, 0, whole.count());
    const Share share{static_cast<int>(random() % 7), 7};
    const Mesh mesh = refined ? share_of_leaves(domain, all, share) : share_of_roots(domain, share);
    const std::vector<PatchKey> own = keys_of(mesh, 0, mesh.own_count());
    std::vector<PatchKey> expected_own, expected_ghosts;
    for (int n = 0; n < whole.count(); ++n) {
      const auto touches = [&](const PatchKey& key) { return touch(domain, key, all[n]); };
      if (n * 7 / whole.count() == share.rank) {
        expected_own.push_back(all[n]);
      } else if (std::ranges::any_of(own, touches)) {
        expected_ghosts.push_back(all[n]);
      }
    }
    EXPECT_EQ(own, expected_own) << "trial " << trial;
    EXPECT_EQ(keys_of(mesh, mesh.own_count(), mesh.count()), expected_ghosts) << "trial " << trial;
  }
}

TEST(Mesh, ARankOfAVastRunHoldsOnlyItsNeighbourhood) {
  constexpr std::int64_t kWidth = 16 * 1024;
  const Domain domain{.dimensions = 3, .cells = {kWidth, kWidth, kWidth}};
  const Mesh mesh = share_of_roots(domain, {12345, 1 << 21});
  EXPECT_EQ(mesh.own_count(), 8 * 8 * 8);
  EXPECT_EQ(mesh.count(), 10 * 10 * 10);
}

TEST(Box, PeelingFacesMeetsEachCellOnThemOnce) {
  constexpr int kEdge = 4;
  for (unsigned faces = 0; faces < 64; ++faces) {
    std::map<Int3, int> visits;
    Box rest = cube(3, kEdge);
    for (unsigned left = faces; left != 0; left &= left - 1) {
      for_each_cell(rest.peel(lowest_bit(left)), Team{}, [&](const Int3& at) { ++visits[at]; });
    }
    for_each_cell(cube(3, kEdge), Team{}, [&](const Int3& at) {
      bool on_a_face = false;
      for (int face = 0; face < 6; ++face) {
        on_a_face |= (faces >> face & 1) != 0 && at[face / 2] == face % 2 * (kEdge - 1);
      }
      EXPECT_EQ(visits[at], on_a_face ? 1 : 0);
    });
  }
}

}  // namespace
}  // namespace dispatch
