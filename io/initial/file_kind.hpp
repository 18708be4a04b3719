// What `initial.file` names, as far as the problem's reader must know it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/files/hdf5.hpp"
#include "io/units.hpp"

namespace dispatch {

enum class InitialFileKind { missing, checkpoint, snapshot, arrays };
InitialFileKind kind_of_file(const std::filesystem::path& path);

/// Negative if it is no whole HDF5 file. HDF5 prints nothing from then on.
hid_t open_quietly(const std::filesystem::path& path);

/// Nothing if its run had none.
std::optional<Units> units_of_snapshot(hid_t file);
/// Those of the run that wrote a checkpoint or a snapshot.
std::optional<Units> units_in(const std::filesystem::path& path);

}  // namespace dispatch
