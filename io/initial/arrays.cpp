// A user's arrays in an HDF5 file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/files/hdf5.hpp"
#include "io/initial/file_kind.hpp"
#include "io/initial/stored_grid.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch {
namespace {

class Arrays final : public StoredGrid {
 public:
  explicit Arrays(const Problem& problem)
      : problem_(problem), dimensions_(problem.domain.dimensions), file_(open(problem)) {
    const std::vector<Variable> variables = problem.solver.variables();
    const int field = static_cast<int>(problem.solver.model->variables.size()) - 3;
    const bool magnetic = problem.solver.model->magnetic;
    for (int n = 0; n < std::ssize(variables); ++n) {
      const int axis = magnetic && n >= field && n < field + dimensions_ ? n - field : -1;
      add(variables[n].name,
          {n, axis, axis < 0 ? Long3{} : shifted({}, axis, 1), variables[n].positive});
    }
    for (int axis = 0; magnetic && axis < 3; ++axis) {
      Long3 extra{};
      for (int across = 0; across < dimensions_; ++across) extra[across] = across != axis ? 1 : 0;
      add(fmt::format("vector_potential_{}", "xyz"[axis]), {kPotential, axis, extra});
    }
    check_names();
  }

  int level() const override { return level_; }
  bool has(const std::string& name) const override { return arrays_.contains(name); }

  bool has_rounded_field() const override {
    return std::ranges::any_of(arrays_, [&](const auto& entry) {
      if (entry.second.variable == kPotential || entry.second.axis < 0) return false;
      const hdf5::Handle dataset(H5Dopen2(file_, entry.first.c_str(), H5P_DEFAULT));
      const hdf5::Handle type(H5Dget_type(dataset));
      return H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) < sizeof(double);
    });
  }

  std::vector<std::string> unread() const override {
    std::vector<std::string> names = entries();
    std::erase_if(names,
                  [&](const std::string& name) { return has(name) && !is_overridden(name); });
    return names;
  }

  void read(Brick& brick) const override {
    for (const auto& [name, array] : arrays_) {
      const Brick values = slab(name, array, brick.range());
      if (array.variable == kPotential) {
        add_curl(values, array.axis, brick);
        continue;
      }
      brick.range().for_each([&, &array = array](const Long3& cell) {
        brick[cell][array.variable] += *values[cell];
        if (array.axis < 0) return;
        brick[cell][brick.face(array.axis, 1)] += *values[shifted(cell, array.axis, 1)];
      });
    }
  }

 private:
  static constexpr int kPotential = -1;

  struct Array {
    int variable;
    int axis;     ///< Normal to its faces, or along its edges; -1 at cell centres.
    Long3 extra;  ///< Entries beyond the number of cells.
    bool positive = false;
  };

  static hid_t open(const Problem& problem) {
    const hid_t file = open_quietly(problem.initial_file->path);
    if (file < 0)
      refuse_initial_file(problem, "that is neither a checkpoint nor a whole, closed HDF5 file.");
    return file;
  }

  /// With x last, as HDF5 and NumPy have it.
  hdf5::Shape in_file_order(const Long3& values) const {
    return {values.rend() - dimensions_, values.rend()};
  }

  hdf5::Shape shape_of(const std::string& name) const {
    const hid_t id = H5Dopen2(file_, name.c_str(), H5P_DEFAULT);
    if (id < 0) refuse_initial_file(problem_, fmt::format("its `{}` is not a dataset.", name));
    const hdf5::Handle dataset(id), space(H5Dget_space(dataset)), type(H5Dget_type(dataset));
    if (H5Tget_class(type) != H5T_FLOAT && H5Tget_class(type) != H5T_INTEGER) {
      refuse_initial_file(problem_, fmt::format("its `{}` does not hold real numbers.", name));
    }
    hdf5::Shape shape(std::max(0, H5Sget_simple_extent_ndims(space)));
    H5Sget_simple_extent_dims(space, shape.data(), nullptr);
    return shape;
  }

  /// The first array sets the grid.
  void add(const std::string& name, const Array& array) {
    names_.push_back(name);
    if (H5Lexists(file_, name.c_str(), H5P_DEFAULT) <= 0) return;
    const hdf5::Shape shape = shape_of(name);
    Long3 cells{1, 1, 1}, wanted{1, 1, 1};
    for (int axis = 0; axis < dimensions_ && std::ssize(shape) == dimensions_; ++axis) {
      cells[axis] = static_cast<std::int64_t>(shape[dimensions_ - 1 - axis]) - array.extra[axis];
    }
    if (arrays_.empty())
      level_ = std::ssize(shape) == dimensions_
                   ? level_with_cells(problem_.domain, cells).value_or(0)
                   : 0;
    for (int axis = 0; axis < dimensions_; ++axis) {
      wanted[axis] =
          std::llround(std::ldexp(problem_.domain.cells[axis], level_)) + array.extra[axis];
    }
    if (shape != in_file_order(wanted)) {
      const char* place = array.variable == kPotential ? "edges"
                          : array.axis < 0             ? "cells"
                                                       : "faces";
      refuse_initial_file(
          problem_,
          fmt::format("its `{}` has the shape ({}), where the grid's {} need ({}), with x "
                      "last. All arrays share one grid: {}.",
                      name, fmt::join(shape, ", "), place, fmt::join(in_file_order(wanted), ", "),
                      kGridsAllowed));
    }
    arrays_.emplace(name, array);
  }

  /// The names at the file's root.
  std::vector<std::string> entries() const {
    H5G_info_t root{};
    hdf5::check(H5Gget_info(file_, &root));
    std::vector<std::string> names;
    for (hsize_t n = 0; n < root.nlinks; ++n) {
      std::array<char, 64> name{};
      H5Lget_name_by_idx(file_, ".", H5_INDEX_NAME, H5_ITER_INC, n, name.data(), name.size(),
                         H5P_DEFAULT);
      names.emplace_back(name.data());
    }
    return names;
  }

  /// Whether a formula takes the place of an array. The field's formulas add to it instead.
  bool is_overridden(const std::string& name) const {
    const int variable = arrays_.at(name).variable;
    return variable != kPotential && problem_.solver.variables()[variable].key != "magnetic" &&
           !problem_.initial.variables[variable].uses_state(variable);
  }

  /// Refuses another dataset that looks like a slip for one that is missing.
  void check_names() const {
    std::vector<std::string> missing = names_;
    std::erase_if(missing, [&](const std::string& name) { return has(name); });
    for (const std::string& name : entries()) {
      const std::optional<std::string> meant = nearest_name(name, missing);
      if (!meant || has(name)) continue;
      refuse_initial_file(
          problem_, fmt::format("its `{}` would not be read. Did you mean `{}`?", name, *meant));
    }
    if (!arrays_.empty()) return;
    refuse_initial_file(problem_,
                        fmt::format("it has none of the datasets {}.", fmt::join(names_, ", ")));
  }

  Brick slab(const std::string& name, const Array& array, CellRange range) const {
    for (int axis = 0; axis < 3; ++axis) range.end[axis] += array.extra[axis];
    const hdf5::Shape first = in_file_order(range.first);
    const hdf5::Shape size = in_file_order({range.size(0), range.size(1), range.size(2)});
    const hdf5::Handle dataset(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
    const hdf5::Handle part(H5Dget_space(dataset));
    Brick values(Layout{}, range);
    hdf5::check(
        H5Sselect_hyperslab(part, H5S_SELECT_SET, first.data(), nullptr, size.data(), nullptr));
    if (H5Dread(dataset, H5T_NATIVE_DOUBLE, hdf5::space(size), part, H5P_DEFAULT,
                values[range.first]) < 0) {
      refuse_initial_file(problem_, fmt::format("its `{}` cannot be read. Save it again, without "
                                                "compression other than gzip.",
                                                name));
    }
    range.for_each([&](const Long3& index) {
      const double value = *values[index];
      if (std::isfinite(value) && (value > 0 || !array.positive)) return;
      refuse_initial_file(problem_, fmt::format("its {}[{}] is {}, and must be {}.", name,
                                                fmt::join(in_file_order(index), ", "), value,
                                                array.positive ? "positive and finite" : "finite"));
    });
    return values;
  }

  /// Of the component of the vector potential along `along`.
  void add_curl(const Brick& potential, int along, Brick& brick) const {
    for (const int turn : {1, 2}) {
      const int normal = (along + turn) % 3;
      const int across = 3 - along - normal;
      if (across >= dimensions_) continue;
      const double spacing = std::ldexp(problem_.domain.cell_size(across, 0), -level_);
      const double factor = (turn == 1 ? 1 : -1) / spacing;
      for (int side = 0; side < (normal < dimensions_ ? 2 : 1); ++side) {
        brick.range().for_each([&](const Long3& cell) {
          const Long3 edge = shifted(cell, normal, side);
          brick[cell][brick.face(normal, side)] +=
              factor * (*potential[shifted(edge, across, 1)] - *potential[edge]);
        });
      }
    }
  }

  const Problem& problem_;
  int dimensions_;
  hdf5::Handle file_;
  int level_ = 0;
  std::vector<std::string> names_;  ///< All that it would read.
  std::map<std::string, Array> arrays_;
};

}  // namespace

std::unique_ptr<StoredGrid> open_arrays(const Problem& problem) {
  return std::make_unique<Arrays>(problem);
}

}  // namespace dispatch
