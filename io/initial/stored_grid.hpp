// The state on a uniform grid over the box, in the file that `initial.file` names.
#pragma once

#include <memory>
#include <optional>

#include "io/initial/brick.hpp"
#include "io/problem.hpp"

namespace dispatch {

/// Everything here throws bad_input, and begins its message with the key's place.
class StoredGrid {
 public:
  virtual ~StoredGrid() = default;

  /// How many levels finer than the root grid it is; negative if coarser.
  virtual int level() const = 0;
  /// Whether the file has a variable, by its name in formulas.
  virtual bool has(const std::string& name) const = 0;
  /// Whether the field on its faces has been rounded to single precision.
  virtual bool has_rounded_field() const { return false; }
  virtual bool has_sinks() const { return false; }
  /// The datasets that set nothing.
  virtual std::vector<std::string> unread() const { return {}; }
  /// Fills a brick that lies within the grid. What the file lacks stays 0.
  virtual void read(Brick& brick) const = 0;
};

// `problem` must outlive the grid.

/// Datasets with the names of the variables.
std::unique_ptr<StoredGrid> open_arrays(const Problem& problem);
/// The finest level that covers the snapshot's whole box.
std::unique_ptr<StoredGrid> open_snapshot_grid(const Problem& problem);
/// The finest level that covers the checkpoint's whole box. Collective.
std::unique_ptr<StoredGrid> open_checkpoint_grid(const Problem& problem);

[[noreturn]] void refuse_initial_file(const Problem& problem, std::string_view reason);

/// Refuses the file unless that box, in the run's units, is the problem's. `tolerance` is a share
/// of its width.
void require_same_box(const Problem& problem, int dimensions, const Double3& lower,
                      const Double3& upper, double tolerance);

/// The level on which the mesh has that many cells along each axis, if there is one.
std::optional<int> level_with_cells(const Domain& domain, const Long3& cells);
/// The same, but refuses the file if there is none.
int require_level_with_cells(const Problem& problem, const Long3& cells);
/// The one of an axis's `cells` that stands for cell n. Beyond the box, the grid repeats or its
/// last cells do.
std::int64_t cell_on_grid(const Domain& domain, int axis, std::int64_t cells, std::int64_t n);
/// Ends a message that refuses a grid.
constexpr std::string_view kGridsAllowed =
    "mesh.cells, or that halved any number of times or doubled up to 4 times";

}  // namespace dispatch
