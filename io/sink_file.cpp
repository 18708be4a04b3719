#include "io/sink_file.hpp"

#include <fmt/format.h>

#include <fstream>

#include "patches/platform/error.hpp"

namespace dispatch {

std::vector<Heading> sink_headings() {
  using namespace dimension;
  std::vector<Heading> all{{"time", kTime}, {"id"}, {"mass", kMass}};
  for (const auto& [prefix, dimension] : {Heading{"", kLength}, Heading{"velocity_", kSpeed},
                                          Heading{"spin_", kMass * kLength * kSpeed}}) {
    for (const char axis : {'x', 'y', 'z'}) all.push_back({prefix + axis, dimension});
  }
  all.insert(all.end(), {{"birth_time", kTime}, {"step"}});
  return all;
}

bool holds_sinks(const std::filesystem::path& file) {
  std::ifstream text(file);
  std::string header;
  return std::getline(text, header) && header.starts_with(kSinkColumns);
}

SinkFile::SinkFile(const std::filesystem::path& path)
    : file_(path, std::filesystem::exists(path) ? File::Mode::write : File::Mode::create),
      size_(file_.size()) {
  if (size_ == 0) write(fmt::format("{}\n", kSinkColumns));
  if (holds_sinks(path)) return;
  throw Error(Status::bad_input, fmt::format("{} is no list of a run's sinks, but this run would "
                                             "write to it. Move it, or choose another --output.",
                                             path.string()));
}

void SinkFile::append(const Clock& clock, std::span<const Particle> sinks) {
  std::string text;
  for (const Particle& sink : sinks) {
    text += fmt::format("{:.17g},{},{},{},{},{},{},{}\n", clock.time, sink.id, sink.mass,
                        fmt::join(sink.position, ","), fmt::join(sink.velocity, ","),
                        fmt::join(sink.spin, ","), sink.birth_time, clock.step);
  }
  write(text);
}

void SinkFile::write(const std::string& text) {
  file_.write(size_, std::as_bytes(std::span(text)));
  size_ += text.size();
}

}  // namespace dispatch
