#include "src/analysis/spectrum.hpp"

#include <fftw3.h>
#include <omp.h>

#include <algorithm>
#include <cmath>

namespace dispatch {

PowerSpectrum::PowerSpectrum(const Int3& cells, const Double3& fundamentals)
    : cells_(cells),
      fundamentals_(fundamentals),
      rows_(std::size_t{1} * cells[1] * cells[2]),
      row_modes_(cells[0] / 2 + 1),
      field_(std::make_unique_for_overwrite<double[]>(2 * row_modes_ * rows_)) {}

void PowerSpectrum::set_rows(std::size_t first_row, std::span<const double> values) {
#pragma omp parallel for
  for (std::size_t row = 0; row < values.size() / cells_[0]; ++row) {
    std::copy_n(&values[row * cells_[0]], cells_[0], &field_[2 * row_modes_ * (first_row + row)]);
  }
}

void PowerSpectrum::add_power() {
  auto* modes = reinterpret_cast<fftw_complex*>(field_.get());
  fftw_init_threads();
  fftw_plan_with_nthreads(omp_get_max_threads());
  // A measured plan would overwrite the field, and round differently from run to run.
  fftw_plan plan =
      fftw_plan_dft_r2c_3d(cells_[2], cells_[1], cells_[0], field_.get(), modes, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);

  const auto squared = [&](std::size_t index, int axis) {
    return std::pow(std::min<double>(index, cells_[axis] - index) * fundamentals_[axis], 2);
  };
  const auto shell_of = [](double square) { return std::lround(std::sqrt(square)); };
  shells_.resize(1 + shell_of(squared(cells_[0] / 2, 0) +
                              (squared(cells_[1] / 2, 1) + squared(cells_[2] / 2, 2))));
  for (Shell& shell : shells_) shell.modes = 0;
  const double norm = std::pow(static_cast<double>(rows_) * cells_[0], -2);
  for (std::size_t row = 0; row < rows_; ++row) {
    const double across = squared(row % cells_[1], 1) + squared(row / cells_[1], 2);
    for (std::size_t i = 0; i < row_modes_; ++i) {
      // The transform of a real field leaves out the mirror images of its modes.
      const int copies = i == 0 || 2 * i == static_cast<std::size_t>(cells_[0]) ? 1 : 2;
      const auto [real, imaginary] = modes[row * row_modes_ + i];
      Shell& shell = shells_[shell_of(squared(i, 0) + across)];
      shell.modes += copies;
      shell.power += copies * norm * (real * real + imaginary * imaginary);
    }
  }
}

}  // namespace dispatch
