#pragma once

#include <functional>
#include <optional>

#include "patches/field_list.hpp"
#include "patches/mesh/mesh.hpp"
#include "patches/pool.hpp"

namespace dispatch {

struct Storage {
  Layout layout;
  /// Whether neighbours may differ in level or substep, so that patches need flux registers.
  bool multirate = false;
  /// Patches whose halo slabs may exist at once; 0 if none ever needs any.
  int scratch_slots = 0;
  /// Whether bunches share the scratch slots, so that fewer patches need fewer.
  bool scratch_by_patch = true;
  int cached_bytes = 0, scratch_values = 0;  ///< Of the declared fields.
  bool has_open_sides = false;               ///< The fluxes through them are kept in registers too.

  StoragePlan plan(const Domain& domain) const;
  std::size_t slot_bytes() const;
  std::size_t scratch_bytes(std::int64_t own_patches) const;
  /// All that Fields allocates.
  double bytes_needed(std::int64_t own_patches, std::int64_t ghosts) const;
};

/// Whether two patches differ in level or substep.
inline bool are_unequal(const PatchRecord& one, const PatchRecord& other) {
  return one.outranks(other) || other.outranks(one);
}

/// Where a patch's current state is.
struct Location {
  int slot = 0;
  std::uint8_t state = 0;
};

/// What every rank knows of the whole mesh.
struct Census {
  std::array<std::int64_t, kMaxLevels + 1> patches_per_level{};
  double most_patches = 0;  ///< On one rank.

  std::int64_t patches() const;
  int finest_level() const;
};

/// This rank's patches on the device, from set-up to the end, and the table that kernels use.
class Fields {
 public:
  Fields(Device& device, const Domain& domain, const Storage& storage);

  Device& device() const { return device_; }
  /// All work on the fields is queued here, or on streams that fork from here and join again.
  const Stream& stream() const { return stream_; }
  const Storage& storage() const { return storage_; }
  const Mesh& mesh() const { return *mesh_; }
  const Census& census() const { return census_; }
  const PatchTable& table() const { return table_; }
  std::span<const PatchRecord> records() const { return records_; }
  /// Changes, on all ranks at once, whenever the table does, which outdates all plans made from
  /// them.
  std::int64_t version() const { return version_; }

  /// The same for the mesh alone, whatever the time bins.
  std::int64_t mesh_version() const { return mesh_version_; }
  unsigned tick() const { return tick_.index; }
  double time() const { return tick_.time; }
  /// Sets the clock that kernels see, and clears the rates. Neither happens if the clock is halted
  /// by the time that the device gets there.
  void set_tick(Tick tick);
  /// After `set_tick` has found the clock halted: lets it run again, from where it was.
  void resume_halted_tick();
  /// On all ranks at once, with all patches at one time. Gives each patch, ghosts included, its
  /// substep. `longest` is of all ranks, and so is whether any has `changed`.
  void set_time_bins(std::span<const std::int8_t> bins, int longest, bool changed);

  /// The same for time bins of 0, after substeps were cut short.
  void restart_ticks() { set_time_bins(std::vector<std::int8_t>(mesh_->count()), 0, true); }
  /// Makes the end of each patch's substep its current state, to look at a failure.
  void show_end_states();
  int longest_bin() const { return longest_bin_; }

  /// Starts to copy the rates to the host, behind the work queued so far.
  void request_rates() const;
  /// For a kernel that copies them instead. The stream must be marked after it.
  double* host_rates() const { return host_rates_.data(); }
  /// For each own patch, its rate if one was written since `set_tick`, or 0.
  std::span<const double> await_rates() const;
  Tally fetch_tally() const;
  void clear_tally();

  Location location(int patch) const;
  std::byte* state_address(int patch) const;

  // To change the mesh: reserve, take slots and fill their state 0, then replace the mesh.

  /// Collective. Gets all the memory for `next`, which needs `new_slots` besides its ghost patches
  /// and whatever `more` allocates, or throws out_of_memory with the fields unchanged.
  void reserve(
      const Mesh& next, int new_slots, const std::function<void()>& more = [] {});
  /// Has that call `allocate` too. All that steps on a mesh need is taken there, so that the ranks
  /// agree only once on whether they have it.
  void on_reserve(std::function<void(const Mesh& next)> allocate) {
    allocators_.push_back(std::move(allocate));
  }
  /// Gives up the state, so that a mesh built from nothing can reuse its memory.
  void free_all_slots();
  Location take_slot() { return {pool_.take(), 0}; }
  std::byte* address(Location location) const { return pool_.address(location.slot); }
  /// Frees the slots that `own` does not name. All time bins become 0.
  void replace_mesh(Mesh next, std::span<const Location> own);

 private:
  void publish_records();
  void point_table();

  Device& device_;
  Stream stream_;
  Storage storage_;
  Pool pool_;
  std::optional<Mesh> mesh_;
  Census census_, next_census_;
  std::vector<std::function<void(const Mesh&)>> allocators_;
  std::vector<int> slots_;
  std::vector<PatchRecord> records_;
  std::int64_t version_ = 0, mesh_version_ = 0;
  Tick tick_, earlier_tick_;
  int longest_bin_ = 0;

  PatchTable table_;
  Buffer<PatchRecord> device_records_;
  Buffer<int> around_;
  Buffer<Tick> device_tick_;
  Buffer<std::byte> scratch_;
  Buffer<double> rates_, host_rates_;
  Buffer<Tally> tally_;
};

}  // namespace dispatch
