#include "io/initial/file_kind.hpp"

#include <fstream>

#include "io/checkpoint/reader.hpp"
#include "io/problem/yaml.hpp"

namespace dispatch {

InitialFileKind kind_of_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return InitialFileKind::missing;
  std::ifstream stream(path, std::ios::binary);
  if (!stream) return InitialFileKind::missing;
  decltype(CheckpointHeader::magic) magic{};
  stream.read(magic.data(), magic.size());
  if (magic == CheckpointHeader{}.magic) return InitialFileKind::checkpoint;
  const hid_t file = open_quietly(path);
  const bool has_levels =
      file >= 0 && H5Lexists(hdf5::Handle(file), "refine level", H5P_DEFAULT) > 0;
  return has_levels ? InitialFileKind::snapshot : InitialFileKind::arrays;
}

hid_t open_quietly(const std::filesystem::path& path) {
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
}

std::optional<Units> units_of_snapshot(hid_t file) {
  if (H5Aexists(file, "code_units") <= 0) return {};
  const hdf5::Handle attribute(H5Aopen(file, "code_units", H5P_DEFAULT));
  Double3 sizes{};
  if (H5Sget_simple_extent_npoints(hdf5::Handle(H5Aget_space(attribute))) != 3 ||
      H5Aread(attribute, H5T_NATIVE_DOUBLE, sizes.data()) < 0) {
    return {};
  }
  return Units{sizes[0], sizes[1], sizes[2]};
}

std::optional<Units> units_in(const std::filesystem::path& path) {
  const InitialFileKind kind = kind_of_file(path);
  if (kind == InitialFileKind::checkpoint) {
    const std::string yaml = Checkpoint::problem_yaml_in(path);
    // A problem that lacked one would send the reader on to yet another file.
    input::Node tree = input::load_file(yaml, path);
    if (tree.find("units") == nullptr || tree.find("units")->children.size() < 3) return {};
    return parse_problem(yaml, path).units;
  }
  if (kind != InitialFileKind::snapshot) return {};
  return units_of_snapshot(hdf5::Handle(open_quietly(path)));
}

}  // namespace dispatch
