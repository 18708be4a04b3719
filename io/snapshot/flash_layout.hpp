// The root of a snapshot, which follows FLASH's file format 9 so that yt and VisIt read it.
#pragma once

#include <cstdint>
#include <vector>

#include "io/files/hdf5.hpp"
#include "io/snapshot/contents.hpp"
#include "io/snapshot/rows.hpp"
#include "scheduler/clock.hpp"

namespace dispatch {

/// (patches, nz, ny, nx).
hdf5::Shape field_shape(const Domain& domain, hsize_t patches);

/// Writes all but the values of the fields, and returns where each variable's belong in the file.
std::vector<std::uint64_t> write_flash_layout(hid_t file, const SnapshotContents& contents,
                                              const SnapshotRows& rows, const Clock& clock);

}  // namespace dispatch
