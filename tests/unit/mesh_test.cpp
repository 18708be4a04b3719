// Index arithmetic and neighbours, against plain geometry.
#include "patches/mesh/mesh.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "patches/mesh/balance.hpp"

namespace dispatch {
namespace {

Mesh random_mesh(const Domain& domain, std::mt19937& random) {
  Mesh mesh(std::make_shared<Tree>(domain), std::vector<int>(domain.root_patches()), 0);
  for (int round = 0; round < 2; ++round) {
    std::vector<std::int8_t> targets;
    for (const PatchKey& key : mesh.tree().leaves()) {
      targets.push_back(static_cast<std::int8_t>(key.level + (random() % 12 == 0 ? 1 : 0)));
    }
    balance(mesh, targets);
    const auto tree = std::make_shared<Tree>(mesh.tree().adapted(targets));
    mesh = Mesh(tree, std::vector<int>(tree->size()), 0);
  }
  return mesh;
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
    Domain domain{.dimensions = 1 + trial % 3};
    for (int axis = 0; axis < domain.dimensions; ++axis) {
      domain.cells[axis] = domain.patch * static_cast<std::int64_t>(1 + random() % 4);
      if (random() % 2 == 0) domain.boundary[axis] = {Boundary::outflow, Boundary::outflow};
    }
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
