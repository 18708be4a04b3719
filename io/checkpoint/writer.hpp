// Writes a checkpoint: all ranks into one file, each its own leaves.
#pragma once

#include <filesystem>

#include "io/checkpoint/format.hpp"
#include "io/field_source.hpp"
#include "io/problem.hpp"

namespace dispatch {

/// The file is whole and on the disk when this returns; after a failure there is none. Collective.
void write_checkpoint(const std::filesystem::path& path, const Problem& problem,
                      const RunRecord& record, FieldSource& source);

/// The size of a checkpoint, to within its few kilobytes of headers.
std::uint64_t checkpoint_bytes(std::int64_t leaves, std::size_t state_bytes);

}  // namespace dispatch
