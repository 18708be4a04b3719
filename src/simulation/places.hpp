// Finding a place in the mesh, and naming it in a message.
#pragma once

#include "src/simulation/engine.hpp"

namespace dispatch {

std::string describe_cell(const Domain& domain, const PatchKey& key, const Int3& cell);
std::string describe_patch(const Domain& domain, const PatchKey& key);

// The rest are collective.

/// The first leaf, of any rank, whose rate is the largest.
int fastest_leaf(const Engine& engine);

/// Throws on all ranks the `error(patch)` that the leaf's owner makes.
[[noreturn]] void throw_for_leaf(const Engine& engine, int leaf,
                                 const std::function<Error(int)>& error);

/// A leaf, and a number that says what was found there.
struct Finding {
  int leaf = 0, number = 0;
};
/// The first leaf of any rank for which `number(own patch)` is not negative.
std::optional<Finding> first_finding(const Engine& engine, const std::function<int(int)>& number);

/// Describes the first cell in which a formula of position and of the stored state holds.
std::optional<std::string> find_cell(Engine& engine, const Formula& condition);

}  // namespace dispatch
