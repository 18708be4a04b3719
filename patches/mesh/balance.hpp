// From what each leaf would like to a tree whose touching leaves differ by one level at most.
#pragma once

#include "patches/mesh/flags.hpp"
#include "patches/mesh/mesh.hpp"
#include "patches/platform/poll.hpp"

namespace dispatch {

/// With the neighbouring ranks. The level that each own patch should move to, given their flags, to
/// which it adds the ghosts'. One that nothing holds asks to be merged.
std::vector<std::int8_t> wanted_levels(const Mesh& mesh, std::vector<Flags>& flags);

/// Collective. Raises the own patches' targets until they describe a balanced tree in which
/// siblings merge together or not at all, and adds those of the ghost patches. `take` is that of
/// `raise_until_met`.
void balance(const Mesh& mesh, std::vector<std::int8_t>& targets,
             const std::function<void(Poll)>& take = &Poll::take);

}  // namespace dispatch
