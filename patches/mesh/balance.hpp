// From what each leaf would like to a tree whose touching leaves differ by one level at most.
#pragma once

#include "patches/mesh/flags.hpp"
#include "patches/mesh/mesh.hpp"

namespace dispatch {

/// Collective. The level that each leaf should move to, given the flags of this rank's own
/// patches. A leaf that nothing holds is merged with its siblings.
std::vector<std::int8_t> target_levels(const Mesh& mesh, std::span<const Flags> flags);

/// Collective. Raises targets until they describe a balanced tree.
void balance(const Mesh& mesh, std::vector<std::int8_t>& targets);

}  // namespace dispatch
