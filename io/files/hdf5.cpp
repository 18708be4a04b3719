#include "io/files/hdf5.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "patches/platform/error.hpp"

namespace dispatch::hdf5 {
namespace {

Handle create_dataset(hid_t parent, const std::string& name, hid_t type, const Shape& shape,
                      hid_t properties) {
  return Handle(
      H5Dcreate2(parent, name.c_str(), type, space(shape), H5P_DEFAULT, properties, H5P_DEFAULT));
}

}  // namespace

void check(std::int64_t result) {
  if (result >= 0) return;
  throw Error(Status::io_failure,
              errno != 0 ? std::generic_category().message(errno) : "HDF5 reported an error");
}

hid_t real_type(Precision precision) {
  return precision == Precision::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

Handle text_type(std::size_t length) {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, length));
  check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  return type;
}

Handle space(const Shape& shape) {
  return Handle(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

Handle dataset_properties() {
  Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_obj_track_times(properties, false));
  return properties;
}

void write_file(const std::filesystem::path& path, hsize_t user_block,
                const std::function<void(hid_t file)>& fill) {
  H5dont_atexit();  // HDF5's exit handler crashes on a file that a full disk kept from closing.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  try {
    const Handle creation(H5Pcreate(H5P_FILE_CREATE));
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_obj_track_times(creation, false));
    check(H5Pset_userblock(creation, user_block));
    check(H5Pset_file_locking(access, false, true));  // The run's directory is locked instead.
    Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access));
    errno = 0;
    fill(file);
    check(H5Fclose(file.release()));
  } catch (const Error& error) {
    throw Error(error.status(), fmt::format("cannot write {}: {}", path.string(), error.what()));
  }
}

Handle create_group(hid_t parent, const std::string& name) {
  const Handle properties(H5Pcreate(H5P_GROUP_CREATE));
  check(H5Pset_obj_track_times(properties, false));
  return Handle(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, properties, H5P_DEFAULT));
}

void write_dataset(hid_t parent, const std::string& name, hid_t type, const Shape& shape,
                   const void* values) {
  Handle dataset = create_dataset(parent, name, type, shape, dataset_properties());
  check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  check(H5Dclose(dataset.release()));  // Small datasets reach the file only now.
}

std::uint64_t reserve_dataset(hid_t parent, const std::string& name, hid_t type,
                              const Shape& shape) {
  const Handle properties = dataset_properties();
  check(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
  check(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
  const haddr_t offset = H5Dget_offset(create_dataset(parent, name, type, shape, properties));
  check(offset == HADDR_UNDEF ? -1 : 0);
  return offset;
}

void write_attribute(hid_t object, const std::string& name, hid_t type, const Shape& shape,
                     const void* values) {
  const Handle attribute(
      H5Acreate2(object, name.c_str(), type, space(shape), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, values));
}

void write_text_attribute(hid_t object, const std::string& name, const std::string& text) {
  write_attribute(object, name, text_type(text.size()), {}, text.data());
}

}  // namespace dispatch::hdf5
