// The group /VTKHDF of a snapshot, which shows its fields to ParaView through virtual datasets.
#pragma once

#include "io/files/hdf5.hpp"
#include "io/snapshot/contents.hpp"
#include "io/snapshot/rows.hpp"

namespace dispatch {

void write_vtk_view(hid_t file, const SnapshotContents& contents, const SnapshotRows& rows);

}  // namespace dispatch
