#include "io/initial/initial_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/initial/file_kind.hpp"
#include "patches/platform/ranks.hpp"
#include "physics/input/node.hpp"

namespace dispatch {
namespace {

/// Cells that follow one another both in a range and on the grid.
struct Run {
  std::int64_t first, on_grid, size;
};

std::vector<Run> runs_along(const Domain& domain, const CellRange& range, int axis,
                            std::int64_t cells) {
  std::vector<Run> runs;
  for (std::int64_t n = range.first[axis]; n < range.end[axis]; ++n) {
    const std::int64_t on_grid = cell_on_grid(domain, axis, cells, n);
    if (runs.empty() || runs.back().on_grid + runs.back().size != on_grid)
      runs.push_back({n, on_grid, 0});
    ++runs.back().size;
  }
  return runs;
}

}  // namespace

void refuse_initial_file(const Problem& problem, std::string_view reason) {
  throw Error(Status::bad_input, fmt::format("{}, but {}", problem.initial_file->source, reason));
}

std::int64_t cell_on_grid(const Domain& domain, int axis, std::int64_t cells, std::int64_t n) {
  return domain.boundary[axis][0] == Boundary::periodic ? (n % cells + cells) % cells
                                                        : std::clamp<std::int64_t>(n, 0, cells - 1);
}

void require_same_box(const Problem& problem, int dimensions, const Double3& lower,
                      const Double3& upper, double tolerance) {
  const Domain& ours = problem.domain;
  bool is_same = dimensions == ours.dimensions;
  for (int axis = 0; axis < dimensions; ++axis) {
    is_same &=
        std::abs(lower[axis] - ours.lower[axis]) + std::abs(upper[axis] - ours.upper[axis]) <=
        tolerance * (ours.upper[axis] - ours.lower[axis]);
  }
  if (is_same) return;
  refuse_initial_file(
      problem, fmt::format("that run's box is from [{}] to [{}], and this one's must be the same.",
                           fmt::join(std::span(lower).first(dimensions), ", "),
                           fmt::join(std::span(upper).first(dimensions), ", ")));
}

std::optional<int> level_with_cells(const Domain& domain, const Long3& cells) {
  for (int level = 4; level > -40; --level) {
    bool fits = true;
    for (int axis = 0; axis < domain.dimensions; ++axis) {
      fits = fits && std::ldexp(domain.cells[axis], level) == static_cast<double>(cells[axis]);
    }
    if (fits) return level;
  }
  return std::nullopt;
}

int require_level_with_cells(const Problem& problem, const Long3& cells) {
  if (const std::optional<int> level = level_with_cells(problem.domain, cells)) return *level;
  refuse_initial_file(
      problem, fmt::format("its grid has [{}] cells, and must have {}.",
                           fmt::join(std::span(cells).first(problem.domain.dimensions), ", "),
                           kGridsAllowed));
}

InitialFileReader::InitialFileReader(const Problem& problem, const Layout& layout)
    : problem_(problem), layout_(layout) {
  InitialFileKind kind{};
  ranks::together([&] {
    kind = kind_of_file(problem.initial_file->path);
    if (kind == InitialFileKind::missing)
      refuse_initial_file(problem, "there is no such file, or it cannot be read.");
  });
  is_checkpoint_ = kind == InitialFileKind::checkpoint;
  if (is_checkpoint_) grid_ = open_checkpoint_grid(problem);
  ranks::together([&] {
    if (!is_checkpoint_)
      grid_ =
          kind == InitialFileKind::snapshot ? open_snapshot_grid(problem) : open_arrays(problem);
    require_variables();
  });
}

bool InitialFileReader::inherits_field() const {
  if (!is_checkpoint_ || !layout_.staggered || !grid_->has("magnetic_x")) return false;
  const auto field = std::span(problem_.initial.variables).subspan(layout_.face_variable(0), 3);
  return std::ranges::all_of(field, &Formula::is_constant);
}

std::optional<std::string> InitialFileReader::doubt() const {
  if (grid_->has_sinks()) {
    return problem_.initial_file->source +
           " holds sinks, and only its gas is read. To keep them, list them in "
           "physics.sinks.initial, from that run's sinks.csv, or go on with --restart.";
  }
  std::vector<std::string> unread = grid_->unread();
  if (unread.empty()) return std::nullopt;
  for (std::string& name : unread) name = input::excerpt(name);
  std::vector<std::string> known;
  for (const Variable& variable : problem_.solver.variables()) known.push_back(variable.name);
  constexpr std::size_t kMostNamed = 20;
  return fmt::format(
      "{} holds {} dataset{} that {} not read: `{}`. The names that are read are {}, where "
      "`initial` "
      "has no formula for them.",
      problem_.initial_file->source, unread.size(), unread.size() == 1 ? "" : "s",
      unread.size() == 1 ? "is" : "are",
      fmt::join(std::span(unread).first(std::min(unread.size(), kMostNamed)), "`, `"),
      fmt::join(known, ", "));
}

void InitialFileReader::require_variables() const {
  const std::vector<Variable> variables = problem_.solver.variables();
  for (std::size_t n = 0; n < variables.size(); ++n) {
    const bool wanted = problem_.initial.variables[n].uses_state(static_cast<int>(n));
    if (!wanted || !variables[n].required || grid_->has(variables[n].name)) continue;
    refuse_initial_file(problem_, fmt::format("it has no `{}`. Give initial.{} as a formula.",
                                              variables[n].name, variables[n].key));
  }
}

void InitialFileReader::read(
    std::span<const PatchKey> keys,
    const std::function<void(int, std::span<const std::byte>)>& use) const {
  const std::size_t bytes = layout_.bytes(layout_.state_values());
  Double3 spacing{};
  for (int axis = 0; axis < 3; ++axis) {
    spacing[axis] = std::ldexp(problem_.domain.cell_size(axis, 0), -grid_->level());
  }
  for (int first = 0; first < std::ssize(keys);) {
    const std::pair<CellRange, int> batch = next_batch(keys.subspan(first));
    const Brick source = read_with_margin(batch.first);
    std::vector<std::byte> states(batch.second * bytes);
#pragma omp parallel for schedule(dynamic)
    for (int n = 0; n < batch.second; ++n) {
      const PatchKey& key = keys[first + n];
      store(resampled(source, spacing, cells_of(key), key.level - grid_->level()),
            {&states[n * bytes], bytes});
    }
    for (int n = 0; n < batch.second; ++n) use(first++, {&states[n * bytes], bytes});
  }
}

CellRange InitialFileReader::cells_of(const PatchKey& key) const {
  CellRange cells;
  for (int axis = 0; axis < layout_.dimensions; ++axis) {
    cells.first[axis] = key.index[axis] * layout_.patch;
    cells.end[axis] = cells.first[axis] + layout_.patch;
  }
  return cells;
}

std::pair<CellRange, int> InitialFileReader::next_batch(std::span<const PatchKey> keys) const {
  constexpr int kMostCells = 1 << 19;  // Of the file, and of the patches: some 50 MB.
  CellRange all;
  int count = 0;
  for (const PatchKey& key : keys) {
    CellRange grown = range_needed(cells_of(key), layout_.dimensions, key.level - grid_->level());
    for (int axis = 0; axis < 3 && count > 0; ++axis) {
      grown.first[axis] = std::min(grown.first[axis], all.first[axis]);
      grown.end[axis] = std::max(grown.end[axis], all.end[axis]);
    }
    if (count > 0 && (grown.count() > kMostCells || count * layout_.cells().count() >= kMostCells))
      break;
    all = grown;
    ++count;
  }
  return {all, count};
}

Brick InitialFileReader::read_with_margin(const CellRange& range) const {
  const Domain& domain = problem_.domain;
  std::array<std::vector<Run>, 3> runs;
  CellRange choices;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t cells =
        axis < domain.dimensions ? std::llround(std::ldexp(domain.cells[axis], grid_->level())) : 1;
    runs[axis] = runs_along(domain, range, axis, cells);
    choices.end[axis] = std::ssize(runs[axis]);
  }
  Brick whole(layout_, range);
  choices.for_each([&](const Long3& choice) {
    CellRange part;
    Long3 shift{};
    for (int axis = 0; axis < 3; ++axis) {
      const Run& run = runs[axis][choice[axis]];
      part.first[axis] = run.on_grid;
      part.end[axis] = run.on_grid + run.size;
      shift[axis] = run.first - run.on_grid;
    }
    Brick piece(layout_, part);
    grid_->read(piece);
    part.for_each([&](const Long3& cell) {
      std::copy_n(piece[cell], piece.width(),
                  whole[{cell[0] + shift[0], cell[1] + shift[1], cell[2] + shift[2]}]);
    });
  });
  return whole;
}

void InitialFileReader::store(const Brick& patch, std::span<std::byte> state) const {
  with_real(layout_.precision, [&]<class Real>(Real) {
    const Box cells = layout_.cells();
    const Block<Real> block =
        layout_.block(reinterpret_cast<Real*>(state.data()), cells, layout_.patch);
    const Long3& corner = patch.range().first;
    for_each_cell(cells, Team{}, [&](const Int3& at) {
      const double* values = patch[{corner[0] + at[0], corner[1] + at[1], corner[2] + at[2]}];
      for (int n = 0; n < layout_.variables; ++n) {
        const int axis = layout_.face_axis(n);
        block.at(n, at, axis) = static_cast<Real>(values[n]);
        if (axis == kCellCentred) continue;
        block.at(n, moved(at, axis, 1), axis) = static_cast<Real>(values[patch.face(axis, 1)]);
      }
    });
  });
}

}  // namespace dispatch
