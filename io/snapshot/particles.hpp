#pragma once

#include "io/files/hdf5.hpp"
#include "io/snapshot/contents.hpp"
#include "io/snapshot/rows.hpp"
#include "physics/particle.hpp"

namespace dispatch {

/// As FLASH does, so that yt finds them. It leaves out those that have left the box.
void write_particles(hid_t file, const SnapshotContents& contents, const SnapshotRows& rows,
                     std::span<const Particle> particles);

}  // namespace dispatch
