// Sizes, counts and durations as people type and read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dispatch {

/// 8,589,934,592.
std::string count_text(std::int64_t count);
/// 1.50 GiB.
std::string size_text(std::uint64_t bytes);
/// [D-]HH:MM:SS.
std::string duration_text(double seconds);

/// Seconds in [D-]HH:MM:SS.
std::optional<double> parse_duration(std::string_view text);
/// Bytes in a positive number with an optional unit: 4GiB, 1.5 GB or, as in Slurm, 4G for GiB.
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace dispatch
