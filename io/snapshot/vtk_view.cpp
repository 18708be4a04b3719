#include "io/snapshot/vtk_view.hpp"

#include <algorithm>
#include <limits>

#include "io/snapshot/flash_layout.hpp"

namespace dispatch {
namespace {

/// Consecutive rows of the snapshot.
using Run = std::span<const PatchKey>;

/// The leaves of a level, then its parents. VTK cannot hide a parent that is one cell thick, so
/// below 3D it gets none.
std::vector<Run> runs_of_level(const SnapshotRows& rows, int dimensions, int level) {
  const Run leaves = Run(rows.keys).first(rows.leaves());
  const Run parents = dimensions == 3 ? Run(rows.keys).subspan(rows.leaves()) : Run();
  std::vector<Run> runs;
  for (const Run part : {leaves, parents}) {
    const Run run(std::ranges::lower_bound(part, level, {}, &PatchKey::level),
                  std::ranges::upper_bound(part, level, {}, &PatchKey::level));
    if (!run.empty()) runs.push_back(run);
  }
  return runs;
}

hsize_t patches_in(const std::vector<Run>& runs) {
  hsize_t patches = 0;
  for (const Run run : runs) patches += run.size();
  return patches;
}

void write_boxes(hid_t group, const Domain& domain, const std::vector<Run>& runs) {
  std::vector<int> boxes;
  for (const Run run : runs) {
    for (const PatchKey& key : run) {
      for (int axis = 0; axis < 3; ++axis) {
        const int first = static_cast<int>(key.index[axis]) * domain.patch_cells(axis);
        boxes.insert(boxes.end(), {first, first + domain.patch_cells(axis) - 1});
      }
    }
  }
  hdf5::write_dataset(group, "AMRBox", {patches_in(runs), 6}, boxes);
}

void select(hid_t space, const hdf5::Shape& start, const hdf5::Shape& count) {
  hdf5::check(
      H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
}

/// Shows `runs` of a variable as one flat array.
void write_array(hid_t group, const SnapshotContents& contents, const Variable& variable,
                 const SnapshotRows& rows, const std::vector<Run>& runs) {
  const hsize_t cells = contents.domain.cells_per_patch();
  const hdf5::Handle view = hdf5::space({patches_in(runs) * cells});
  const hdf5::Handle source = hdf5::space(field_shape(contents.domain, rows.size()));
  const hdf5::Handle properties = hdf5::dataset_properties();
  hsize_t shown = 0;
  for (const Run run : runs) {
    const hsize_t first_row = run.data() - rows.keys.data();
    select(view, {shown * cells}, {run.size() * cells});
    select(source, {first_row, 0, 0, 0}, field_shape(contents.domain, run.size()));
    hdf5::check(H5Pset_virtual(properties, view, ".", ("/" + variable.dataset).c_str(), source));
    shown += run.size();
  }
  const hdf5::Handle array(H5Dcreate2(group, variable.vtk_name.c_str(),
                                      hdf5::real_type(contents.precision), view, H5P_DEFAULT,
                                      properties, H5P_DEFAULT));
}

void write_level(hid_t group, const SnapshotContents& contents, const SnapshotRows& rows,
                 const std::vector<Run>& runs) {
  // VTK wants cells to shrink along all axes, also those that are unused.
  const auto spacing = [&](int axis) {
    return std::ldexp(contents.domain.cell_size(axis, 0), -runs[0][0].level);
  };
  hdf5::write_attribute(group, "Spacing", Double3{spacing(0), spacing(1), spacing(2)});
  write_boxes(group, contents.domain, runs);
  hdf5::create_group(group, "PointData");
  hdf5::create_group(group, "FieldData");
  const hdf5::Handle cell_data = hdf5::create_group(group, "CellData");
  for (const Variable& variable : contents.variables) {
    write_array(cell_data, contents, variable, rows, runs);
  }
}

bool vtk_can_index(const Domain& domain, int level) {
  return std::ranges::max(domain.cells) << level <= std::numeric_limits<int>::max();
}

}  // namespace

void write_vtk_view(hid_t file, const SnapshotContents& contents, const SnapshotRows& rows) {
  const Domain& domain = contents.domain;
  const hdf5::Handle view = hdf5::create_group(file, "VTKHDF");
  hdf5::write_attribute(view, "Version", std::array<std::int64_t, 2>{1, 0});
  hdf5::write_attribute(view, "Origin", domain.lower);
  hdf5::write_text_attribute(view, "Type", "OverlappingAMR");
  hdf5::write_text_attribute(view, "GridDescription", "XYZ");
  int shown = 0;
  for (int level = 0; level <= rows.finest_level() && vtk_can_index(domain, level); ++level) {
    const std::vector<Run> runs = runs_of_level(rows, domain.dimensions, level);
    if (runs.empty()) continue;  // VTK crashes on an empty level.
    write_level(hdf5::create_group(view, "Level" + std::to_string(shown++)), contents, rows, runs);
  }
}

}  // namespace dispatch
