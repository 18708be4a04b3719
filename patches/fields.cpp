#include "patches/fields.hpp"

#include <numeric>
#include <utility>

#include "patches/platform/poll.hpp"
#include "patches/transfers.hpp"

namespace dispatch {
namespace {

constexpr std::size_t kRecordsWorthThreads = 8192;

std::array<int, kDirections + 1> slab_starts(const Storage& storage) {
  const Layout& layout = storage.layout;
  std::array<int, kDirections + 1> starts{storage.scratch_values};
  for (int direction = 0; direction < kDirections; ++direction) {
    const bool exists =
        direction != kSelf && std::abs(direction - kSelf) <= direction_reach(layout.dimensions);
    const Box box = layout.halo_box(direction);
    starts[direction + 1] =
        starts[direction] +
        (exists ? layout.variables * layout.stride(box, layout.slab_thickness()) : 0);
  }
  return starts;
}

/// The faces through which a patch's fluxes may be replaced by another's, or replace another's.
std::uint8_t register_faces(const Layout& layout, std::span<const PatchRecord> records, int patch,
                            std::span<const int> around) {
  const auto differs = [&](int other) {
    return other >= 0 && are_unequal(records[patch], records[other]);
  };
  const int faces = 2 * layout.dimensions;
  // Edges are shared by several faces, and with patches that share no face.
  if (layout.staggered) return std::ranges::any_of(around, differs) ? (1U << faces) - 1 : 0;
  std::uint8_t bits = 0;
  for (int face = 0; face < faces; ++face) {
    if (differs(around[octant_towards(layout.dimensions, direction_of_face(face))]))
      bits |= 1U << face;
  }
  return bits;
}

}  // namespace

std::int64_t Census::patches() const {
  return std::reduce(patches_per_level.begin(), patches_per_level.end());
}

int Census::finest_level() const {
  int level = kMaxLevels;
  while (level > 0 && patches_per_level[level] == 0) --level;
  return level;
}

StoragePlan Storage::plan(const Domain& domain) const {
  // Fluxes, then mismatches.
  const int registers = multirate ? 2 : has_open_sides ? 1 : 0;
  const auto kept = static_cast<int>(
      layout.bytes(2 * layout.state_values() + registers * layout.register_values()));
  const int additions = kept + layout.kept_bytes;
  const int cached = additions + layout.most_tiles() * static_cast<int>(sizeof(Additions));
  return {.layout = layout,
          .state_values = layout.state_values(),
          .state_stride = layout.stride(layout.cells(), layout.patch),
          .register_values = layout.register_values(),
          .register_stride = layout.register_stride(),
          .scratch_values = slab_starts(*this).back(),
          .first_kept = kept,
          .first_addition = additions,
          .first_cached = cached,
          .first_mark = cached + cached_bytes,
          .multirate = multirate,
          .has_registers = registers > 0,
          .has_slabs = multirate || domain.has_walls()};
}

std::size_t Storage::slot_bytes() const {
  constexpr std::size_t kLine = 128;  // Of a GPU's cache.
  return (plan({}).first_mark + layout.cells().count() + kLine - 1) / kLine * kLine;
}

std::size_t Storage::scratch_bytes(std::int64_t own_patches) const {
  const std::int64_t slots =
      scratch_by_patch ? std::min<std::int64_t>(scratch_slots, own_patches) : scratch_slots;
  return layout.bytes(slots * slab_starts(*this).back());
}

double Storage::bytes_needed(std::int64_t own_patches, std::int64_t ghosts) const {
  const std::size_t table_bytes = octant_count(layout.dimensions) * sizeof(int) + sizeof(double);
  return static_cast<double>(own_patches + ghosts) *
             static_cast<double>(slot_bytes() + sizeof(PatchRecord)) +
         static_cast<double>(own_patches * table_bytes + scratch_bytes(own_patches));
}

Fields::Fields(Device& device, const Domain& domain, const Storage& storage)
    : device_(device),
      stream_(device, Stream::Kind::eager),
      storage_(storage),
      pool_(device, storage.slot_bytes()),
      device_records_(device),
      around_(device),
      device_tick_(device, 1),
      scratch_(device),
      rates_(device),
      host_rates_(device, 0, Memory::pinned),
      tally_(device, 1) {
  static_cast<StoragePlan&>(table_) = storage.plan(domain);
  table_.domain = domain;
  for (int axis = 0; axis < 3; ++axis) {
    table_.root_dx[axis] = domain.cell_size(axis, 0);
    table_.root_inverse_dx[axis] = 1 / table_.root_dx[axis];
  }
  table_.slab_starts = slab_starts(storage);
  stream_.clear(device_tick_.data(), sizeof(Tick));
  stream_.clear(tally_.data(), sizeof(Tally));
  point_table();
}

void Fields::point_table() {
  table_.records = device_records_.data();
  table_.around = around_.data();
  table_.tick = device_tick_.data();
  table_.scratch = scratch_.data();
  table_.rates = rates_.data();
  table_.tally = tally_.data();
  ++version_;
}

void Fields::set_tick(Tick tick) {
  tick.serial = tick_.serial + 1;
  earlier_tick_ = std::exchange(tick_, tick);
  begin_tick(stream_, tick, device_tick_.data(), {rates_.data(), mesh_->own_leaves().size()});
}

void Fields::resume_halted_tick() {
  tick_ = earlier_tick_;
  stream_.clear(&device_tick_.data()->halted, sizeof tick_.halted);
}

void Fields::set_time_bins(std::span<const std::int8_t> bins, int longest, bool changed) {
  // Ticks run on from step to step for as long as the substeps stay aligned with them.
  longest_bin_ = longest;
  if (!changed && tick() % (1U << longest) == 0) return;
  for (int patch = 0; patch < mesh_->count(); ++patch) {
    PatchRecord& record = records_[patch];
    record.parity = record.start_state(tick());
    record.time_bin = bins[patch];
  }
  publish_records();
}

void Fields::show_end_states() {
  for (PatchRecord& record : records_) {
    record.parity = 1 - record.start_state(tick());
    record.time_bin = 0;
  }
  publish_records();
}

void Fields::publish_records() {
  if (table_.has_registers) {
#pragma omp parallel for if (mesh_->own_count() > kPatchesWorthThreads)
    for (int patch = 0; patch < mesh_->own_count(); ++patch) {
      PatchRecord& record = records_[patch];
      record.register_faces = storage_.has_open_sides ? table_.domain.open_faces(record.key) : 0;
      if (!storage_.multirate) continue;
      record.register_faces |=
          register_faces(storage_.layout, records_, patch, mesh_->around(patch));
    }
  }
  device_records_.upload(records_, stream_);
  ++version_;
  set_tick({.time = tick_.time});
}

void Fields::request_rates() const {
  stream_.copy(host_rates_.data(), rates_.data(), mesh_->own_count() * sizeof(double));
  stream_.mark();
}

std::span<const double> Fields::await_rates() const {
  stream_.await_mark();
  return {host_rates_.data(), mesh_->own_leaves().size()};
}

Tally Fields::fetch_tally() const {
  Tally tally;
  tally_.download({&tally, 1}, stream_);
  return tally;
}

void Fields::clear_tally() { stream_.clear(tally_.data(), sizeof(Tally)); }

Location Fields::location(int patch) const {
  return {slots_[patch], static_cast<std::uint8_t>(records_[patch].start_state(tick()))};
}

std::byte* Fields::state_address(int patch) const {
  return records_[patch].slot + location(patch).state * storage_.layout.bytes(table_.state_values);
}

void Fields::free_all_slots() {
  pool_.keep_only({});
  mesh_.reset();
}

void Fields::reserve(const Mesh& next, int new_slots, const std::function<void()>& more) {
  const int old_ghosts = mesh_ ? mesh_->count() - mesh_->own_count() : 0;
  const int more_ghosts = std::max(0, next.count() - next.own_count() - old_ghosts);
  const auto grow = [&](auto& buffer, std::size_t size) {
    buffer.reserve(size, stream_);
    point_table();  // At once, in case the next one fails.
  };
  next_census_ = {.most_patches = static_cast<double>(next.own_count())};
  for (int patch = 0; patch < next.own_count(); ++patch) {
    ++next_census_.patches_per_level[next.level(patch)];
  }
  Poll().sums(next_census_.patches_per_level).largest(next_census_.most_patches).take_after([&] {
    pool_.reserve(new_slots + more_ghosts, stream_);
    grow(device_records_, next.count());
    grow(around_, next.around_own().size());
    grow(rates_, next.own_count());
    grow(host_rates_, next.own_count());
    if (storage_.scratch_bytes(next.own_count()) > scratch_.size()) {
      // Twice the need, up to its bound, so that it is seldom replaced.
      const std::int64_t patches = std::int64_t{mesh_ ? 2 : 1} * next.own_count();
      if (!mesh_) scratch_ = Buffer<std::byte>(device_);
      scratch_ = Buffer<std::byte>(device_, storage_.scratch_bytes(patches));
      point_table();
    }
    for (const auto& allocate : allocators_) allocate(next);
    more();
  });
}

void Fields::replace_mesh(Mesh next, std::span<const Location> own) {
  mesh_ = std::move(next);
  ++mesh_version_;
  census_ = next_census_;
  longest_bin_ = 0;
  table_.own_patches = mesh_->own_count();
  slots_.resize(own.size());
  std::ranges::transform(own, slots_.begin(), &Location::slot);
  pool_.keep_only(slots_);
  records_.resize(mesh_->count());
  const auto place = [&](int patch, Location location) {
    records_[patch] = {address(location), mesh_->key(patch), location.state};
  };
#pragma omp parallel for if (own.size() > kRecordsWorthThreads)
  for (int patch = 0; patch < mesh_->own_count(); ++patch) place(patch, own[patch]);
  for (int patch = mesh_->own_count(); patch < mesh_->count(); ++patch) place(patch, take_slot());
  around_.upload(mesh_->around_own(), stream_);
  publish_records();
}

}  // namespace dispatch
