// Brings the state in the file that `initial.file` names to patches of any level.
#pragma once

#include <functional>

#include "io/initial/stored_grid.hpp"

namespace dispatch {

class InitialFileReader {
 public:
  /// Collective; throws a SharedError. `problem` must outlive the reader.
  InitialFileReader(const Problem& problem, const Layout& layout);

  /// Whether the field is a checkpoint's, with nothing added that may have a divergence. What
  /// rounding has left in it is no reason to refuse it.
  bool inherits_field() const;
  bool has_rounded_field() const { return grid_->has_rounded_field(); }
  /// A warning, if the file holds sinks, or datasets that set nothing.
  std::optional<std::string> doubt() const;

  /// Calls `use(n, state)` for each of `keys`, with primitive variables in the layout of a stored
  /// state. Does not communicate.
  void read(std::span<const PatchKey> keys,
            const std::function<void(int, std::span<const std::byte>)>& use) const;

 private:
  void require_variables() const;
  CellRange cells_of(const PatchKey& key) const;
  /// The cells of the file's grid that the first keys need, and how many keys those are.
  std::pair<CellRange, int> next_batch(std::span<const PatchKey> keys) const;
  /// Beyond the box, the grid repeats or its last cells do.
  Brick read_with_margin(const CellRange& range) const;
  void store(const Brick& patch, std::span<std::byte> state) const;

  const Problem& problem_;
  Layout layout_;
  bool is_checkpoint_ = false;
  std::unique_ptr<StoredGrid> grid_;
};

}  // namespace dispatch
