// Ewald's sums over the periodic images of a point mass.
#pragma once

#include <vector>

#include "physics/sinks/expansion.hpp"

namespace dispatch::sinks {

class EwaldTable {
 public:
  /// `periods` is 0 along an axis that is open: none, one or all. A box that is periodic along all
  /// has its mean density taken away.
  EwaldTable(const Vector& sides, const Vector& periods);

  const std::vector<Expansion<float>>& entries() const { return entries_; }
  /// For a copy of the entries.
  Images images(const Expansion<float>* table) const;
  /// What the other images add to the acceleration of a unit G m at `way`.
  Vector correction(const Vector& way) const;

 private:
  Images lattice_;
  std::vector<Expansion<float>> entries_;
};

}  // namespace dispatch::sinks
