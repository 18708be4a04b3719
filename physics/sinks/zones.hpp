#pragma once

#include "patches/mesh/flags.hpp"
#include "patches/mesh/mesh.hpp"
#include "physics/sinks/swarm.hpp"

namespace dispatch::sinks {

/// Asks for the finest of `levels` wherever a sink can be within `horizon`, and a few cells around.
void flag_zones(const Swarm& swarm, const Mesh& mesh, int levels, double horizon,
                std::span<Flags> flags);

}  // namespace dispatch::sinks
