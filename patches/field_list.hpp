// The fields of a run, each declared once at set-up and resolved to a place that kernels use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "patches/layout.hpp"

namespace dispatch {

struct Field {
  enum class Kind {
    /// Two time levels, with a halo. It is refluxed, regridded, sent to other ranks and saved.
    evolved,
    /// One copy in each patch, which migrates with it and is saved. Its package regrids it.
    kept,
    /// One copy in each patch. A new or migrated patch holds no particular values.
    cached,
    /// One copy for each patch in flight, which lasts for one bunch.
    scratch,
  };
  /// An evolved field lies in cells, but for a staggered magnetic field.
  enum class Centring {
    cells,
    cells_and_halo,
    faces,
    like_state,  ///< Each component takes the room of a variable, in cells or on faces.
    patch,       ///< One value for the whole patch.
  };

  std::string name;
  int components = 1;  ///< On faces, it has that many for each normal.
  Kind kind = Kind::evolved;
  Centring centring = Centring::cells;
  int value_bytes = 0;  ///< Of a kept or cached field. 0 stands for the run's precision.
};

class FieldList {
 public:
  struct Entry {
    Field field;
    FieldPlace place;
  };

  /// The variables of `solved` are the solver's, and become the first field, called `name`.
  FieldList(const std::string& name, const Layout& solved);

  /// A name that is taken gets the place that it has, so that packages can share a field.
  FieldPlace declare(const Field& field);
  /// It does not exist unless it was declared.
  FieldPlace find(std::string_view name) const;
  const std::vector<Entry>& entries() const { return entries_; }

  /// Of the evolved fields. A package may say there what its own field is.
  Layout& layout() { return layout_; }
  const Layout& layout() const { return layout_; }
  /// Of a kept or cached field.
  int bytes_of(const Field& field) const;
  int cached_bytes() const { return cached_bytes_; }
  int scratch_values() const { return scratch_values_; }

 private:
  int values_of(const Field& field) const;

  Layout layout_;
  std::vector<Entry> entries_;
  int cached_bytes_ = 0, scratch_values_ = 0;
};

}  // namespace dispatch
