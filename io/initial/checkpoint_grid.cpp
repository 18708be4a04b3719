// The state of another run, from its checkpoint.
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "io/checkpoint/changes.hpp"
#include "io/checkpoint/reader.hpp"
#include "io/initial/stored_grid.hpp"
#include "patches/platform/ranks.hpp"
#include "physics/gas/stored_gas.hpp"
#include "physics/sinks/settings.hpp"

namespace dispatch {
namespace {

class CheckpointGrid final : public StoredGrid {
 public:
  explicit CheckpointGrid(const Problem& problem) : checkpoint_(problem.initial_file->path) {
    ranks::together([&] {
      earlier_ = checkpoint_.problem();
      leaves_ = checkpoint_.leaves();
      base_ = std::ranges::min(leaves_, {}, &PatchKey::level).level;
      level_ = level_within(problem);
      find_layout();
      const std::vector<Variable> theirs = earlier_.solver.variables();
      for (const Variable& variable : problem.solver.variables()) {
        const auto found = std::ranges::find(theirs, variable.name, &Variable::name);
        origins_.push_back(found == theirs.end() ? -1 : static_cast<int>(found - theirs.begin()));
      }
    });
  }

  int level() const override { return level_; }
  bool has(const std::string& name) const override {
    return std::ranges::count(earlier_.solver.variables(), name, &Variable::name) > 0;
  }
  bool has_sinks() const override {
    const auto& packages = checkpoint_.record().packages;
    const auto sinks = packages.find(SinkSettings::kName);
    return sinks != packages.end() && SinkSettings::any_saved(sinks->second);
  }

  void read(Brick& brick) const override {
    with_real(layout_.precision, [&]<class Real>(Real) {
      std::vector<Real> state(layout_.state_values());
      for (int leaf = 0; leaf < std::ssize(leaves_); ++leaf) {
        const PatchKey& key = leaves_[leaf];
        const CellRange shared = overlap(key, brick.range());
        if (shared.count() == 0) continue;
        checkpoint_.read_states(leaf, std::as_writable_bytes(std::span(state)));
        add_patch(key, layout_.block(state.data(), layout_.cells(), layout_.patch), shared, brick);
      }
    });
  }

 private:
  int level_within(const Problem& problem) const {
    const Domain& theirs = earlier_.domain;
    if (units_text(earlier_.units) != units_text(problem.units)) {
      refuse_initial_file(problem,
                          fmt::format("that run has `units: {}`, and this one must have the same.",
                                      units_text(earlier_.units)));
    }
    // Exactly, or the field that it brings would have a divergence.
    require_same_box(problem, theirs.dimensions, theirs.lower, theirs.upper, 0);
    Long3 cells = theirs.cells;
    for (int axis = 0; axis < theirs.dimensions; ++axis) cells[axis] <<= base_;
    return require_level_with_cells(problem, cells);
  }

  /// The solver may store more scalars than the user's.
  void find_layout() {
    const Model& model = *earlier_.solver.model;
    const int carried = earlier_.solver.stored_scalars();
    layout_ = {earlier_.solver.precision,
               earlier_.domain.dimensions,
               earlier_.domain.patch,
               static_cast<int>(model.variables.size()) + carried,
               model.magnetic,
               carried};
    is_gas_ = model.gas;
    if (model.adiabatic_gas) gamma_ = earlier_.solver.parameters.at("gamma");
  }

  /// The cells of a leaf, on its own level, that lie within a range of the grid.
  CellRange overlap(const PatchKey& key, const CellRange& range) const {
    CellRange shared;
    for (int axis = 0; axis < layout_.dimensions; ++axis) {
      const std::int64_t first = key.index[axis] * layout_.patch;
      shared.first[axis] = std::max(first, range.first[axis] << (key.level - base_));
      shared.end[axis] = std::clamp(range.end[axis] << (key.level - base_), shared.first[axis],
                                    std::max(shared.first[axis], first + layout_.patch));
    }
    return shared;
  }

  template <class Real>
  void add_patch(const PatchKey& key, const Block<Real>& state, const CellRange& cells,
                 Brick& brick) const {
    std::vector<double> values(brick.width());
    cells.for_each([&](const Long3& cell) {
      Int3 at{};
      for (int axis = 0; axis < 3; ++axis)
        at[axis] = static_cast<int>(cell[axis] - key.index[axis] * layout_.patch);
      for (int n = 0; n < std::ssize(origins_); ++n) {
        if (origins_[n] < 0) continue;
        values[n] = primitive(state, at, origins_[n]);
        const int axis = layout_.face_axis(origins_[n]);
        if (axis != kCellCentred)
          values[brick.face(axis, 1)] = state.at(origins_[n], moved(at, axis, 1), axis);
      }
      brick.add_finer(cell, key.level - base_, values.data());
    });
  }

  template <class Real>
  double primitive(const Block<Real>& state, const Int3& at, int variable) const {
    using namespace stored_gas;
    const double stored = state.at(variable, at, layout_.face_axis(variable));
    if (!is_gas_ || variable == kDensity) return stored;
    if (variable < kEnergy || variable >= layout_.solved()) return stored / state.at(kDensity, at);
    if (variable > kEnergy || !gamma_) return stored;
    const Real kinetic_and_magnetic =
        Gas<Real>::kinetic_and_magnetic_energy(conserved<Real>(layout_, state, at));
    return (*gamma_ - 1) * std::max<double>(stored - kinetic_and_magnetic,
                                            Gas<Real>::least_internal_energy(kinetic_and_magnetic));
  }

  Checkpoint checkpoint_;
  std::vector<PatchKey> leaves_;
  Problem earlier_;
  Layout layout_;
  bool is_gas_ = false;
  std::optional<double> gamma_;
  int base_ = 0;  ///< The level of the coarsest leaf.
  int level_ = 0;
  std::vector<int> origins_;  ///< For each of this run's variables, its number there, or -1.
};

}  // namespace

std::unique_ptr<StoredGrid> open_checkpoint_grid(const Problem& problem) {
  return std::make_unique<CheckpointGrid>(problem);
}

}  // namespace dispatch
