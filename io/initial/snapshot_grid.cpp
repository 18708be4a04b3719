// The state of another run, from its snapshot.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "io/initial/face_field.hpp"
#include "io/initial/file_kind.hpp"
#include "io/initial/stored_grid.hpp"

namespace dispatch {
namespace {

class SnapshotGrid final : public StoredGrid {
 public:
  explicit SnapshotGrid(const Problem& problem)
      : problem_(problem),
        domain_(problem.domain),
        file_(open_quietly(problem.initial_file->path)) {
    if (units_of_snapshot(file_).has_value() != problem.units.has_value()) {
      refuse(problem.units ? "that run had no units, and this one has."
                           : "that run had units, and this one has none.");
    }
    find_patches();
    const std::vector<Variable> variables = problem.solver.variables();
    for (int n = 0; n < std::ssize(variables); ++n) {
      const Variable& variable = variables[n];
      if (H5Lexists(file_, variable.dataset.c_str(), H5P_DEFAULT) <= 0) continue;
      if (shape_of(variable.dataset) != field_shape_)
        refuse(fmt::format("its `{}` does not have the shape of the others.", variable.dataset));
      stored_.push_back(
          {variable, n, problem.units ? 1 / problem.units->to_cgs(variable.dimension).factor : 1});
    }
    const auto fields =
        std::ranges::count(stored_, "magnetic", [](const Stored& one) { return one.key; });
    has_field_ = fields > 0;
    if (has_field_ && (is_refined_ || fields < 3)) {
      refuse(
          "a snapshot has the field only at the centres of cells. That on the faces follows from "
          "it only on a uniform mesh, and from all three components. Give a checkpoint of its "
          "run.");
    }
  }

  bool has_sinks() const override { return H5Lexists(file_, "tracer particles", H5P_DEFAULT) > 0; }
  int level() const override { return level_; }
  bool has(const std::string& name) const override {
    return std::ranges::count(stored_, name, &Variable::name) > 0;
  }
  bool has_rounded_field() const override {
    return has_field_ && H5Tget_size(hdf5::Handle(H5Dget_type(open("magx")))) < sizeof(double);
  }

  void read(Brick& brick) const override {
    fill(brick);
    if (!has_field_) return;
    CellRange wider = brick.range();
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      --wider.first[axis];
      ++wider.end[axis];
    }
    Brick centres(brick.layout(), wider);
    fill(centres);
    set_face_field(centres, domain_, cells_, brick);
  }

 private:
  struct Stored : Variable {
    int number;
    double factor;  ///< To the run's units.
  };

  [[noreturn]] void refuse(std::string_view reason) const { refuse_initial_file(problem_, reason); }

  hdf5::Handle open(const std::string& name) const {
    const hid_t dataset = H5Dopen2(file_, name.c_str(), H5P_DEFAULT);
    if (dataset < 0)
      refuse(fmt::format("it has no `{}`, as a snapshot of this program would.", name));
    return hdf5::Handle(dataset);
  }

  hdf5::Shape shape_of(const std::string& name) const {
    const hdf5::Handle space(H5Dget_space(open(name)));
    hdf5::Shape shape(std::max(0, H5Sget_simple_extent_ndims(space)));
    H5Sget_simple_extent_dims(space, shape.data(), nullptr);
    return shape;
  }

  /// One with a row of `width` values for each patch.
  template <class T>
  std::vector<T> read_table(const std::string& name, int width) const {
    const hdf5::Handle dataset = open(name);
    const hssize_t count = H5Sget_simple_extent_npoints(hdf5::Handle(H5Dget_space(dataset)));
    std::vector<T> values;
    if (count == static_cast<hssize_t>(field_shape_[0] * width)) values.resize(count);
    if (values.empty() ||
        H5Dread(dataset, hdf5::type_of(T{}), H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0) {
      refuse(fmt::format("its `{}` is damaged.", name));
    }
    return values;
  }

  void find_field_shape() {
    for (const Variable& variable : problem_.solver.variables()) {
      if (H5Lexists(file_, variable.dataset.c_str(), H5P_DEFAULT) > 0)
        field_shape_ = shape_of(variable.dataset);
    }
    if (field_shape_.size() != 4) refuse("it has none of this run's variables.");
    for (int axis = 0; axis < 3; ++axis) {
      patch_[axis] = static_cast<std::int64_t>(field_shape_[3 - axis]);
      if ((patch_[axis] > 1) != (axis < domain_.dimensions) || patch_[axis] < 1 ||
          patch_[axis] > kLargestPatch) {
        refuse(fmt::format("its mesh is not in {}D, as this run's is.", domain_.dimensions));
      }
    }
    // Each patch takes more than a byte.
    if (field_shape_[0] > std::filesystem::file_size(problem_.initial_file->path))
      refuse("it is cut short.");
  }

  /// Those of the level of the coarsest leaf. Ancestors hold the means of finer ones.
  void find_patches() {
    find_field_shape();
    const auto levels = read_table<int>("refine level", 1), types = read_table<int>("node type", 1);
    const auto indices = read_table<std::int64_t>("patch index", 3);
    const auto boxes = read_table<double>("bounding box", 6);
    int base = std::numeric_limits<int>::max();
    for (std::size_t row = 0; row < levels.size(); ++row) {
      if (types[row] == 1) base = std::min(base, levels[row]);
    }
    is_refined_ = std::ranges::max(levels) > base;
    const double length = problem_.units.value_or(Units{}).length;
    Double3 lower{INFINITY, INFINITY, INFINITY}, upper = {-INFINITY, -INFINITY, -INFINITY};
    for (std::size_t row = 0; row < levels.size(); ++row) {
      if (levels[row] != base) continue;
      rows_[{indices[3 * row], indices[3 * row + 1], indices[3 * row + 2]}] = row;
      for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t index =
            std::clamp<std::int64_t>(indices[3 * row + axis], 0, std::ssize(levels));
        cells_[axis] = std::max(cells_[axis], (index + 1) * patch_[axis]);
        lower[axis] = std::min(lower[axis], boxes[6 * row + 2 * axis] / length);
        upper[axis] = std::max(upper[axis], boxes[6 * row + 2 * axis + 1] / length);
      }
    }
    constexpr double kRoundingOfCorners = 1e-9;
    require_same_box(problem_, domain_.dimensions, lower, upper, kRoundingOfCorners);
    level_ = require_level_with_cells(problem_, cells_);
  }

  std::string list(const Long3& values) const {
    return fmt::format("{}", fmt::join(std::span(values).first(domain_.dimensions), ", "));
  }

  /// All stored variables of the patch with that index, one after another.
  std::vector<double> read_patch(const Long3& index) const {
    const auto row = rows_.find(index);
    if (row == rows_.end()) refuse(fmt::format("it lacks the patch ({}).", list(index)));
    const std::int64_t count = patch_[0] * patch_[1] * patch_[2];
    const hdf5::Shape first{row->second, 0, 0, 0},
        size{1, field_shape_[1], field_shape_[2], field_shape_[3]};
    std::vector<double> values(stored_.size() * count);
    for (double* next = values.data(); const Stored& variable : stored_) {
      const hdf5::Handle dataset = open(variable.dataset), part(H5Dget_space(dataset));
      hdf5::check(
          H5Sselect_hyperslab(part, H5S_SELECT_SET, first.data(), nullptr, size.data(), nullptr));
      if (H5Dread(dataset, H5T_NATIVE_DOUBLE, hdf5::space(size), part, H5P_DEFAULT, next) < 0) {
        refuse(fmt::format("its `{}` cannot be read.", variable.dataset));
      }
      for (double& value : std::span(std::exchange(next, next + count), count))
        value *= variable.factor;
    }
    return values;
  }

  /// At the centres. The brick may reach beyond the box.
  void fill(Brick& brick) const {
    std::map<Long3, std::vector<double>> patches;
    brick.range().for_each([&](const Long3& cell) {
      Long3 index{}, within{};
      for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t place = cell_on_grid(domain_, axis, cells_[axis], cell[axis]);
        index[axis] = place / patch_[axis];
        within[axis] = place % patch_[axis];
      }
      std::vector<double>& values = patches[index];
      if (values.empty()) values = read_patch(index);
      const std::int64_t number = within[0] + patch_[0] * (within[1] + patch_[1] * within[2]);
      for (std::size_t n = 0; n < stored_.size(); ++n) {
        brick[cell][stored_[n].number] = values[n * (values.size() / stored_.size()) + number];
      }
    });
  }

  const Problem& problem_;
  const Domain& domain_;
  hdf5::Handle file_;
  hdf5::Shape field_shape_;
  Long3 patch_{}, cells_{};
  std::map<Long3, hsize_t> rows_;  ///< By the index of the patch.
  std::vector<Stored> stored_;
  int level_ = 0;
  bool is_refined_ = false, has_field_ = false;
};

}  // namespace

std::unique_ptr<StoredGrid> open_snapshot_grid(const Problem& problem) {
  return std::make_unique<SnapshotGrid>(problem);
}

}  // namespace dispatch
