// sinks.csv: a row for each sink with each row of the history.
#pragma once

#include <optional>
#include <span>

#include "io/files/file.hpp"
#include "io/heading.hpp"
#include "physics/particle.hpp"
#include "scheduler/clock.hpp"

namespace dispatch {

constexpr std::string_view kSinkColumns =
    "time,id,mass,x,y,z,velocity_x,velocity_y,velocity_z,spin_x,spin_y,spin_z,birth_time,step";

/// A file of that name may be the user's.
bool holds_sinks(const std::filesystem::path& file);

/// Only one process may hold it.
class SinkFile {
 public:
  /// Continues the file if there is one.
  explicit SinkFile(const std::filesystem::path& path);

  void append(const Clock& clock, std::span<const Particle> sinks);
  void sync() const { file_.sync(); }

 private:
  void write(const std::string& text);

  File file_;
  std::uint64_t size_;
};

std::vector<Heading> sink_headings();

}  // namespace dispatch
