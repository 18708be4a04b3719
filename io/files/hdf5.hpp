// The part of HDF5 that lays out a file. Main thread only; failures are io_failure.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "patches/platform/portable.hpp"

namespace dispatch::hdf5 {

/// Throws if an HDF5 call has failed.
void check(std::int64_t result);

/// Owns an identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) { check(id); }
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

using Shape = std::vector<hsize_t>;  ///< Empty for a scalar.

inline hid_t type_of(int /*sample*/) { return H5T_NATIVE_INT; }
inline hid_t type_of(std::int64_t /*sample*/) { return H5T_NATIVE_INT64; }
inline hid_t type_of(double /*sample*/) { return H5T_NATIVE_DOUBLE; }
hid_t real_type(Precision precision);
/// Text of a fixed length, padded with NUL.
Handle text_type(std::size_t length);
Handle space(const Shape& shape);
/// Properties for a new dataset that keep the time of writing, and so chance, out of the file.
Handle dataset_properties();

/// Creates a file, lets `fill` write it and closes it. HDF5 ignores the first `user_block` bytes.
void write_file(const std::filesystem::path& path, hsize_t user_block,
                const std::function<void(hid_t file)>& fill);

Handle create_group(hid_t parent, const std::string& name);

void write_dataset(hid_t parent, const std::string& name, hid_t type, const Shape& shape,
                   const void* values);

template <class T>
void write_dataset(hid_t parent, const std::string& name, const Shape& shape,
                   const std::vector<T>& values) {
  write_dataset(parent, name, type_of(T{}), shape, values.data());
}

/// Makes room for a contiguous dataset and returns its place in the file, where any process may
/// put the values once the file is closed. So parallel output needs no parallel HDF5.
std::uint64_t reserve_dataset(hid_t parent, const std::string& name, hid_t type,
                              const Shape& shape);

void write_attribute(hid_t object, const std::string& name, hid_t type, const Shape& shape,
                     const void* values);
void write_text_attribute(hid_t object, const std::string& name, const std::string& text);

template <class T>
void write_attribute(hid_t object, const std::string& name, T value) {
  write_attribute(object, name, type_of(value), {}, &value);
}

template <class T, std::size_t Size>
void write_attribute(hid_t object, const std::string& name, const std::array<T, Size>& values) {
  write_attribute(object, name, type_of(T{}), {Size}, values.data());
}

}  // namespace dispatch::hdf5
