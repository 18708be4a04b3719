#include "io/snapshot/writer.hpp"

#include <algorithm>
#include <utility>

#include "io/snapshot/ancestors.hpp"
#include "io/snapshot/flash_layout.hpp"
#include "io/snapshot/particles.hpp"
#include "io/snapshot/vtk_view.hpp"
#include "patches/platform/host_memory.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {

std::size_t snapshot_staging_limit(const Device& device) {
  // On the CPU the buffer competes with the fields, and a step is slow beside a write anyway.
  constexpr std::size_t kOnCpu = std::size_t{256} << 20, kOnGpu = std::size_t{8} << 30;
  return std::min(device.is_gpu() ? kOnGpu : kOnCpu, host_memory() / 8 / ranks::count_on_node());
}

std::uint64_t snapshot_bytes(const Problem& problem,
                             std::span<const std::int64_t> leaves_per_level) {
  constexpr std::uint64_t kHeaderBytes = 20'000, kTreeBytesPerPatch = 170;
  std::uint64_t patches = 0, on_level = 0;
  for (auto leaves = leaves_per_level.rbegin(); leaves != leaves_per_level.rend(); ++leaves) {
    on_level = *leaves + (on_level >> problem.domain.dimensions);
    patches += on_level;
  }
  const SnapshotContents contents(problem);
  return kHeaderBytes +
         patches * (kTreeBytesPerPatch + contents.variables.size() * contents.patch_bytes());
}

SnapshotWriter::SnapshotWriter(const Problem& problem, FieldSource& source, Device& device,
                               std::size_t staging_limit)
    : contents_(problem),
      source_(source),
      background_(device, std::max(staging_limit, patch_bytes())) {}

SnapshotWriter::~SnapshotWriter() {
  if (path_ && ranks::self() == 0) discard_partial(*path_);
}

void SnapshotWriter::reserve() {
  const std::size_t variables = contents_.variables.size();
  ranks::together([&] { background_.reserve(variables * source_.own_count() * patch_bytes()); });
}

void SnapshotWriter::begin(const std::filesystem::path& path) {
  reserve();
  path_ = path;
  const Catalogue leaves = source_.catalogue();
  const SnapshotRows rows(leaves.keys, leaves.owners);
  const std::vector<std::uint64_t> offsets = lay_out(rows);
  std::shared_ptr<const File> file;
  ranks::together([&] { file = std::make_shared<File>(partial_path(path), File::Mode::write); });
  for (std::size_t n = 0; n < offsets.size(); ++n) {
    queue_variable(file, rows, leaves.own, contents_.variables[n],
                   {offsets[n], contents_.patch_bytes()});
  }
  background_.submit([file] { file->sync(); });
}

void SnapshotWriter::finish() {
  const std::filesystem::path path = *std::exchange(path_, std::nullopt);
  try {
    ranks::together([&] { background_.finish(); });
  } catch (const SharedError&) {
    discard_partial(path);
    throw;
  }
  on_first_rank([&] { publish(path); });
}

std::size_t SnapshotWriter::patch_bytes() const {
  return contents_.domain.cells_per_patch() * bytes_per_value(contents_.run_precision);
}

std::vector<std::uint64_t> SnapshotWriter::lay_out(const SnapshotRows& rows) const {
  std::vector<std::uint64_t> offsets(contents_.variables.size());
  on_first_rank([&] {
    hdf5::write_file(partial_path(*path_), 0, [&](hid_t file) {
      offsets = write_flash_layout(file, contents_, rows, source_.clock());
      write_particles(file, contents_, rows, source_.particles());
      write_vtk_view(file, contents_, rows);
    });
  });
  ranks::broadcast(std::as_writable_bytes(std::span(offsets)));
  return offsets;
}

void SnapshotWriter::queue_variable(const std::shared_ptr<const File>& file,
                                    const SnapshotRows& rows, std::span<const int> own,
                                    const StoredVariable& variable, RowDataset dataset) {
  const auto means =
      std::make_shared<AncestorMeans>(rows, contents_.domain, contents_.run_precision);
  const auto store = [=, this](std::span<const int> places, std::span<std::byte> values) {
    dataset.write(*file, places, contents_.convert(variable, values));
  };
  if (variable.formula) source_.prepare_for(*variable.formula);
  const std::size_t piece = background_.most_bytes() / patch_bytes();
  for (std::size_t first = 0; first < own.size(); first += piece) {
    std::vector<int> places(std::min(piece, own.size() - first));
    for (std::size_t n = 0; n < places.size(); ++n) places[n] = rows.row_of_leaf[own[first + n]];
    const std::span<std::byte> values = background_.claim(places.size() * patch_bytes());
    const auto from = static_cast<int>(first), count = static_cast<int>(places.size());
    variable.formula ? source_.read_formula(*variable.formula, from, count, values)
                     : source_.read_variable(variable.number, from, count, values);
    means->add(places, values);
    background_.submit([=, places = std::move(places)] { store(places, values); });
  }
  means->complete();
  background_.submit([=] { store(means->own_rows(), means->values()); });
}

}  // namespace dispatch
