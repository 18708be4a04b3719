// Power spectra, summed over spherical shells of wavenumber.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "io/analysis_settings.hpp"

namespace dispatch {

struct Shell {
  std::int64_t modes = 0;
  double power = 0;
};

/// Holds one field on a uniform grid, and transforms it in place.
class PowerSpectrum {
 public:
  /// `fundamentals` is the least wavenumber along each axis, in units of the shells' width.
  PowerSpectrum(const Int3& cells, const Double3& fundamentals);

  /// Sets whole rows along x of the field, from row number `first_row` on.
  void set_rows(std::size_t first_row, std::span<const double> values);
  /// Adds the power of the field, which sums to its mean square. The field is then lost.
  void add_power();
  /// Shell n holds the wavenumbers that round to n.
  const std::vector<Shell>& shells() const { return shells_; }

 private:
  Int3 cells_;
  Double3 fundamentals_;
  std::size_t rows_, row_modes_;
  std::unique_ptr<double[]> field_;
  std::vector<Shell> shells_;
};

}  // namespace dispatch
