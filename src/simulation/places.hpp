// Finding a place in the mesh, and naming it in a message.
#pragma once

#include "src/simulation/engine.hpp"

namespace dispatch {

std::string describe_cell(const Domain& domain, const PatchKey& key, const Int3& cell);
std::string describe_patch(const Domain& domain, const PatchKey& key);

// The rest are collective.

/// A leaf, and a number that says what was found there.
struct Finding {
  PatchKey key;
  int owner = 0, patch = 0;
  int number = 0;
};
/// The first leaf of any rank for which `number(own patch)` is not negative.
std::optional<Finding> first_finding(const Mesh& mesh, const std::function<int(int)>& number);

/// The first leaf, of any rank, whose rate is the largest.
Finding fastest_leaf(const Engine& engine);

/// Throws on all ranks the `error(patch)` that the leaf's owner makes.
[[noreturn]] void throw_for_leaf(const Finding& leaf, const std::function<Error(int)>& error);

/// Describes the first cell in which a formula of position and of the stored state holds.
std::optional<std::string> find_cell(Engine& engine, const Formula& condition);

}  // namespace dispatch
