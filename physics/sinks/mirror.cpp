#include "physics/sinks/mirror.hpp"

#include <algorithm>

#include "patches/mesh/curve.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch::sinks {
namespace {

std::size_t counts_for(std::size_t sinks) { return 1 + sinks * 3 * kTimeBins; }

bool comes_first(const Report& one, const Report& other) {
  const auto rank = [](const Report& report) {
    const bool is_new = report.sink == Report::kNewSink;
    return std::tuple(is_new, report.sink, is_new ? -report.mass : 0);
  };
  return rank(one) != rank(other) ? rank(one) < rank(other) : precedes(one.key, other.key);
}

}  // namespace

Mirror::Mirror(Device& device, const Swarm& swarm, double constant, double radius)
    : constant_(constant),
      sinks_(device, 1),
      masses_(device, kMostSinks),
      images_(device),
      counts_(device, counts_for(kMostSinks)),
      reports_(device) {
  const Stream stream(device);
  const std::vector<Expansion<float>>& entries = swarm.ewald().entries();
  images_.upload(entries, stream);
  header_.masses = {.each = masses_.data(), .radius = radius, .periods = swarm.periods()};
  header_.images = swarm.ewald().images(entries.empty() ? nullptr : images_.data());
  publish(swarm, stream);
  stream.synchronise();
}

void Mirror::prepare(const WholeMesh& mesh, double dt) {
  // A step has up to 32 ticks, in each of which no pull moves a sink by more than a cell.
  header_.counts_per_pull = 0x1p50 * square(dt) / header_.masses.radius;
  if (mesh_version_ == mesh.fields.mesh_version()) return;
  // A sink touches at most eight patches, and a patch finds at most one new sink.
  const auto patches = static_cast<std::size_t>(mesh.job.table.own_patches);
  ranks::together([&] {
    reports_.reserve(patches + std::min<std::size_t>(8, patches) * kMostSinks, mesh.job.stream);
  });
  useful_copies_ = std::min<std::size_t>(1 + patches / 128, 16);
  mesh_version_ = mesh.fields.mesh_version();
}

void Mirror::publish(const Swarm& swarm, const Stream& stream) {
  std::vector<PointMass> masses;
  masses.reserve(swarm.bodies.size());
  for (const Body& body : swarm.bodies)
    masses.push_back({body.position, body.velocity, constant_ * body.mass});
  header_.masses.count = static_cast<int>(masses.size());
  header_.masses.time = swarm.time;
  header_.copies = static_cast<int>(
      std::min(useful_copies_, kMostSinks / std::max<std::size_t>(masses.size(), 1)));
  masses_.upload(masses, stream);
  sinks_.upload({&header_, 1}, stream);
  stream.clear(counts_.data(), counts_for(header_.copies * masses.size()) * sizeof(std::int64_t));
}

std::vector<Report> Mirror::collect(Swarm& swarm, const Stream& stream, int tick) const {
  const std::size_t sinks = swarm.bodies.size();
  std::vector<std::int64_t> counts(counts_for(header_.copies * sinks));
  counts_.download(counts, stream);
  const std::size_t in_copy = counts_for(sinks) - 1;
  for (std::size_t n = counts.size() - 1; n > in_copy; --n) counts[n - in_copy] += counts[n];
  counts.resize(counts_for(sinks));
  std::vector<Report> reports(std::min<std::size_t>(counts[0], reports_.size()));
  if (!reports.empty()) reports_.download(reports, stream);
  ranks::reduce<std::int64_t>(counts, ranks::Reduction::sum);
  if (counts[0] > 0) reports = ranks::concatenate<Report>(reports);
  std::ranges::sort(reports, comes_first);

  for (int bin = 0; bin < kTimeBins && tick % (1 << bin) == 0; ++bin) {
    for (std::size_t n = 0; n < sinks; ++n) {
      swarm.bodies[n].pulls[bin] = Vector::from([&](int axis) {
        return static_cast<double>(counts[1 + (3 * bin + axis) * sinks + n]) /
               header_.counts_per_pull;
      });
    }
  }
  return reports;
}

}  // namespace dispatch::sinks
