// Whether leaves that come from outside the program can be a Tree's.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "patches/domain.hpp"

namespace dispatch {

/// Why the leaves are no balanced tree that covers the domain once, in Morton order, on levels up
/// to `levels`; nothing if they are.
std::optional<std::string> tree_fault(const Domain& domain, int levels,
                                      std::span<const PatchKey> leaves);

}  // namespace dispatch
