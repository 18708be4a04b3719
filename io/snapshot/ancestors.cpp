#include "io/snapshot/ancestors.hpp"

#include <algorithm>
#include <cstring>

#include "patches/platform/messages.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

/// The cells of a patch that has been coarsened once.
Int3 coarsened_cells(const Domain& domain) {
  const auto half = [&](int axis) { return std::max(domain.patch_cells(axis) / 2, 1); };
  return {half(0), half(1), half(2)};
}

/// Sums in pairs, so that a uniform field keeps its bits.
template <int Dimensions, class Real>
double block_sum(const Real* corner, int side) {
  if constexpr (Dimensions == 0) {
    return *corner;
  } else {
    const int stride = Dimensions == 1 ? 1 : Dimensions == 2 ? side : side * side;
    return block_sum<Dimensions - 1>(corner, side) +
           block_sum<Dimensions - 1>(corner + stride, side);
  }
}

template <int Dimensions, class Real>
void coarsen(const Domain& domain, const Real* fine, Real* coarse) {
  const int side = domain.patch;
  const auto [nx, ny, nz] = coarsened_cells(domain);
  for (int k = 0; k < nz; ++k) {
    for (int j = 0; j < ny; ++j) {
      const Real* line = fine + 2 * side * (j + side * k);
      for (int i = 0; i < nx; ++i) {
        *coarse++ =
            static_cast<Real>(block_sum<Dimensions>(line + 2 * i, side) / (1 << Dimensions));
      }
    }
  }
}

void coarsen(const Domain& domain, Precision precision, const std::byte* fine, std::byte* coarse) {
  with_real(precision, [&]<class Real>(Real /*sample*/) {
    constexpr std::array kByDimensions{coarsen<1, Real>, coarsen<2, Real>, coarsen<3, Real>};
    kByDimensions[domain.dimensions - 1](domain, reinterpret_cast<const Real*>(fine),
                                         reinterpret_cast<Real*>(coarse));
  });
}

std::size_t position(std::span<const int> sorted_rows, int row) {
  return std::ranges::lower_bound(sorted_rows, row) - sorted_rows.begin();
}

}  // namespace

AncestorMeans::AncestorMeans(const SnapshotRows& rows, const Domain& domain, Precision precision)
    : rows_(rows),
      domain_(domain),
      precision_(precision),
      patch_bytes_(domain.cells_per_patch() * bytes_per_value(precision)),
      coarsened_bytes_(patch_bytes_ >> domain.dimensions),
      outgoing_(rows.finest_level() + 1),
      incoming_(rows.finest_level() + 1) {
  for (int row = rows.leaves(); row < rows.size(); ++row) {
    if (rows.owners[row] == ranks::self()) own_rows_.push_back(row);
  }
  // Left untouched, so that the threads that fill it share the page faults.
  values_ = std::make_unique_for_overwrite<std::byte[]>(own_rows_.size() * patch_bytes_);
  plan_parcels();
}

void AncestorMeans::plan_parcels() {
  const auto append = [&](Parcel& parcel, int row) {
    parcel.rows.push_back(row);
    parcel.values.resize(parcel.rows.size() * coarsened_bytes_);
  };
  for (int row = 0; row < rows_.size(); ++row) {
    const int level = rows_.keys[row].level;
    if (level == 0) continue;
    const int from = rows_.owners[row], to = rows_.owners[rows_.parents[row]];
    if (from == to) continue;
    if (from == ranks::self()) append(outgoing_[level][to], row);
    if (to == ranks::self()) append(incoming_[level][from], row);
  }
}

void AncestorMeans::add(std::span<const int> rows, std::span<const std::byte> values) {
  if (rows_.finest_level() == 0) return;
#pragma omp parallel
  {
    std::vector<std::byte> coarsened(coarsened_bytes_);
#pragma omp for schedule(static)
    for (std::size_t n = 0; n < rows.size(); ++n) {
      const int parent = rows_.parents[rows[n]];
      if (parent < 0) continue;
      const bool stays = rows_.owners[parent] == ranks::self();
      coarsen(domain_, precision_, &values[n * patch_bytes_],
              stays ? coarsened.data() : place_in_parcel(rows[n]));
      if (stays) copy_into_parent(rows[n], coarsened.data());
    }
  }
}

void AncestorMeans::complete() {
  for (int level = rows_.finest_level(); level > 0; --level) {
    exchange(level);
    const auto level_of = [&](int row) { return rows_.keys[row].level; };
    const std::span whole(std::ranges::lower_bound(own_rows_, level - 1, {}, level_of),
                          std::ranges::lower_bound(own_rows_, level, {}, level_of));
    if (!whole.empty()) add(whole, {own_patch(whole.front()), whole.size() * patch_bytes_});
  }
}

void AncestorMeans::exchange(int level) {
  Messages messages(Tag::snapshot);
  for (auto& [rank, parcel] : incoming_[level]) messages.receive(rank, parcel.values);
  for (const auto& [rank, parcel] : outgoing_[level]) messages.send(rank, parcel.values);
  messages.wait();
  for (const auto& [rank, parcel] : incoming_[level]) {
    for (std::size_t n = 0; n < parcel.rows.size(); ++n) {
      copy_into_parent(parcel.rows[n], &parcel.values[n * coarsened_bytes_]);
    }
  }
}

std::byte* AncestorMeans::own_patch(int row) const {
  return &values_[position(own_rows_, row) * patch_bytes_];
}

std::byte* AncestorMeans::place_in_parcel(int row) {
  Parcel& parcel = outgoing_[rows_.keys[row].level].at(rows_.owners[rows_.parents[row]]);
  return &parcel.values[position(parcel.rows, row) * coarsened_bytes_];
}

void AncestorMeans::copy_into_parent(int row, const std::byte* coarsened) const {
  const auto [nx, ny, nz] = coarsened_cells(domain_);
  const Long3& index = rows_.keys[row].index;
  const Long3 corner{index[0] % 2 * nx, index[1] % 2 * ny, index[2] % 2 * nz};
  const std::size_t value_bytes = bytes_per_value(precision_);
  std::byte* parent = own_patch(rows_.parents[row]);
  for (int k = 0; k < nz; ++k) {
    for (int j = 0; j < ny; ++j) {
      const auto cell =
          corner[0] + domain_.patch * (corner[1] + j + domain_.patch * (corner[2] + k));
      std::memcpy(parent + cell * value_bytes, coarsened, nx * value_bytes);
      coarsened += nx * value_bytes;
    }
  }
}

}  // namespace dispatch
