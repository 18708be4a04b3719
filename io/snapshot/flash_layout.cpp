#include "io/snapshot/flash_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace dispatch {
namespace {

constexpr int kFlashFormat = 9;
constexpr std::string_view kAxes = "xyz";

template <std::size_t Length>
std::array<char, Length> padded(std::string_view text) {
  std::array<char, Length> letters{};
  text.copy(letters.data(), Length);
  return letters;
}

using Word = std::array<char, 80>;

/// One of FLASH's tables of names and values.
template <class Value>
class Table {
 public:
  void add(std::string_view name, Value value) { entries_.push_back({padded<80>(name), value}); }

  void write(hid_t file, const std::string& name, hid_t value_type) const {
    const hdf5::Handle type(H5Tcreate(H5T_COMPOUND, sizeof(Entry)));
    hdf5::check(H5Tinsert(type, "name", offsetof(Entry, name), hdf5::text_type(sizeof(Word))));
    hdf5::check(H5Tinsert(type, "value", offsetof(Entry, value), value_type));
    hdf5::write_dataset(file, name, type, {entries_.size()}, entries_.data());
  }

 private:
  struct Entry {
    Word name;
    Value value;
  };
  std::vector<Entry> entries_;
};

void write_scalars(hid_t file, const Domain& domain, const SnapshotRows& rows, const Clock& clock) {
  Table<int> integers;
  for (int axis = 0; axis < 3; ++axis) {
    integers.add(fmt::format("n{}b", kAxes[axis]), domain.patch_cells(axis));
  }
  integers.add("dimensionality", domain.dimensions);
  integers.add("globalnumblocks", rows.size());
  integers.add("nstep", std::min<std::int64_t>(clock.step, std::numeric_limits<int>::max()));
  integers.write(file, "integer scalars", H5T_NATIVE_INT);

  Table<double> reals;
  reals.add("time", clock.time);
  reals.add("dt", clock.dt);
  reals.write(file, "real scalars", H5T_NATIVE_DOUBLE);

  hdf5::write_attribute(file, "time", clock.time);
  hdf5::write_attribute(file, "step", clock.step);
  hdf5::write_attribute(file, "dimensions", std::int64_t{domain.dimensions});
  hdf5::write_attribute(file, "leaves", std::int64_t{rows.leaves()});
}

Word boundary_word(Boundary boundary) {
  if (boundary == Boundary::periodic) return padded<80>("periodic");
  return padded<80>(is_mirror(boundary) ? "reflect" : "outflow");
}

void write_parameters(hid_t file, const SnapshotContents& contents, const SnapshotRows& rows) {
  const Domain& domain = contents.domain;
  Table<int> integers;
  Table<double> reals;
  Table<Word> words;
  words.add("geometry", padded<80>("cartesian"));
  words.add("unitsystem", padded<80>(contents.units ? "cgs" : "none"));
  for (int axis = 0; axis < 3; ++axis) {
    const char letter = kAxes[axis];
    integers.add(fmt::format("nblock{}", letter), static_cast<int>(domain.patches_along(axis, 0)));
    reals.add(fmt::format("{}min", letter), domain.lower[axis]);
    reals.add(fmt::format("{}max", letter), domain.upper[axis]);
    words.add(fmt::format("{}l_boundary_type", letter), boundary_word(domain.boundary[axis][0]));
    words.add(fmt::format("{}r_boundary_type", letter), boundary_word(domain.boundary[axis][1]));
  }
  integers.add("lrefine_min", 1);
  integers.add("lrefine_max", rows.finest_level() + 1);
  for (const auto& [name, value] : contents.parameters) reals.add(name, value);
  if (contents.molecular_weight) {
    // yt takes it in atomic mass units, for its number density.
    constexpr double kAvogadro = 6.022140857e23;
    reals.add("eos_singlespeciesa", *contents.molecular_weight * kProtonGrams * kAvogadro);
  }
  integers.write(file, "integer runtime parameters", H5T_NATIVE_INT);
  reals.write(file, "real runtime parameters", H5T_NATIVE_DOUBLE);
  words.write(file, "string runtime parameters", hdf5::text_type(sizeof(Word)));
}

void write_positions(hid_t file, const Domain& domain, const SnapshotRows& rows) {
  std::vector<double> boxes, centres;
  std::vector<std::int64_t> indices;
  for (const PatchKey& key : rows.keys) {
    for (int axis = 0; axis < 3; ++axis) {
      boxes.push_back(domain.coordinate(key, axis, 0));
      boxes.push_back(domain.coordinate(key, axis, domain.patch_cells(axis)));
      centres.push_back(domain.coordinate(key, axis, 0.5 * domain.patch_cells(axis)));
      indices.push_back(key.index[axis]);
    }
  }
  const hsize_t count = rows.size();
  hdf5::write_dataset(file, "bounding box", {count, 3, 2}, boxes);
  hdf5::write_dataset(file, "coordinates", {count, 3}, centres);
  hdf5::write_dataset(file, "patch index", {count, 3}, indices);
}

/// FLASH counts levels and rows from 1. A row of `gid` holds neighbours, parent and children.
void write_tree(hid_t file, int dimensions, const SnapshotRows& rows) {
  constexpr int kLeaf = 1, kParent = 2;
  const hsize_t count = rows.size(), faces = 2 * dimensions, width = faces + 1 + (1 << dimensions);
  std::vector<int> levels, types, links(count * width, -1);
  for (int row = 0; row < rows.size(); ++row) {
    levels.push_back(rows.keys[row].level + 1);
    types.push_back(row < rows.leaves() ? kLeaf : kParent);
    if (const int parent = rows.parents[row]; parent >= 0) {
      links[row * width + faces] = parent + 1;
      links[parent * width + faces + 1 + child_number(rows.keys[row])] = row + 1;
    }
  }
  hdf5::write_dataset(file, "refine level", {count}, levels);
  hdf5::write_dataset(file, "node type", {count}, types);
  hdf5::write_dataset(file, "gid", {count, width}, links);
}

std::vector<std::uint64_t> reserve_fields(hid_t file, const SnapshotContents& contents,
                                          int patches) {
  constexpr std::size_t kNameLength = 32;
  std::vector<std::array<char, kNameLength>> names;
  std::vector<std::uint64_t> offsets;
  for (const StoredVariable& variable : contents.variables) {
    names.push_back(padded<kNameLength>(variable.dataset));
    offsets.push_back(hdf5::reserve_dataset(file, variable.dataset,
                                            hdf5::real_type(contents.precision),
                                            field_shape(contents.domain, patches)));
    if (variable.unit.empty()) continue;
    hdf5::write_text_attribute(hdf5::Handle(H5Dopen2(file, variable.dataset.c_str(), H5P_DEFAULT)),
                               "units", variable.unit);
  }
  hdf5::write_dataset(file, "unknown names", hdf5::text_type(kNameLength), {names.size(), 1},
                      names.data());
  return offsets;
}

}  // namespace

hdf5::Shape field_shape(const Domain& domain, hsize_t patches) {
  const auto cells = [&](int axis) { return static_cast<hsize_t>(domain.patch_cells(axis)); };
  return {patches, cells(2), cells(1), cells(0)};
}

std::vector<std::uint64_t> write_flash_layout(hid_t file, const SnapshotContents& contents,
                                              const SnapshotRows& rows, const Clock& clock) {
  hdf5::write_dataset(file, "file format version", {1}, std::vector{kFlashFormat});
  Clock stored = clock;
  stored.time *= contents.time_factor;
  stored.dt *= contents.time_factor;
  write_scalars(file, contents.domain, rows, stored);
  if (const std::optional<Units>& units = contents.units) {
    hdf5::write_attribute(file, "code_units", Double3{units->length, units->mass, units->time});
  }
  write_parameters(file, contents, rows);
  write_positions(file, contents.domain, rows);
  write_tree(file, contents.domain.dimensions, rows);
  return reserve_fields(file, contents, rows.size());
}

}  // namespace dispatch
