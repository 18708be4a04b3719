// A sum of Fourier modes, taken one axis at a time: over k_x once for all patches that share their
// x range, over k_y once for a column of cells, and only over k_z in each cell.
#pragma once

#include <algorithm>

#include "patches/table.hpp"
#include "physics/gas/stored_gas.hpp"

namespace dispatch::force_field {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re, im;

  HOST_DEVICE void add_product(const Complex& a, const Complex& b) {
    re = multiply_add(a.re, b.re, multiply_add(-a.im, b.im, re));
    im = multiply_add(a.re, b.im, multiply_add(a.im, b.re, im));
  }
};

/// A row is one component of the modes with the same k_y and k_z.
HOST_DEVICE int row_of(const Int3& most, int ky, int kz) {
  return 3 * (ky + most[1] + (2 * most[1] + 1) * kz);
}
HOST_DEVICE int row_count(const Int3& most) { return row_of(most, -most[1], most[2] + 1); }

struct Sizes {
  Int3 most;  ///< Waves along each axis.
  int harmonics, edge;
};

/// Or the compiler keeps the address of every load for a later store, and half as many threads fit.
template <class Real>
HOST_DEVICE Block<Real> forgetting_addresses(Block<Real> block) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+l"(block.data), "+r"(block.stride), "+r"(block.nx));
#endif
  return block;
}

/// The force on columns of `Depth` cells along z.
template <class RealType, int Depth>
struct Force {
  using Real = RealType;
  using Column = std::array<std::array<Real, 3>, Depth>;

  Sizes given;
  const Int3* lines_of_patches;
  const Complex<Real>* phases;      ///< By line, number of waves and cell.
  const Complex<Real>* amplitudes;  ///< By row and k_x.
  Complex<Real>* x_sums;            ///< By line, row and cell.

  HOST_DEVICE Sizes sizes() const {
#ifdef DISPATCH_KNOWN_SIZES
    return {DISPATCH_KNOWN_SIZES};
#else
    return given;
#endif
  }

  HOST_DEVICE Complex<Real> phase(int line, int waves, int cell) const {
    const Complex<Real> value =
        phases[(line * sizes().harmonics + (waves < 0 ? -waves : waves)) * sizes().edge + cell];
    return {value.re, waves < 0 ? -value.im : value.im};
  }
  HOST_DEVICE Complex<Real>* x_sums_of(int line) const {
    return x_sums + static_cast<std::ptrdiff_t>(line) * row_count(sizes().most) * sizes().edge;
  }

  HOST_DEVICE Column column(const Int3& lines, const Int3& first) const {
    const auto [most, harmonics, edge] = sizes();
    Column a{};
    const Complex<Real>* row = x_sums_of(lines[0]) + first[0];
    const int last = most[2];
    NO_UNROLL
    for (int kz = 0; kz <= last; ++kz) {
      std::array<Complex<Real>, 3> sum{};
      for (int ky = -most[1]; ky <= most[1]; ++ky) {
        const Complex<Real> y = phase(lines[1], ky, first[1]);
        UNROLL
        for (int axis = 0; axis < 3; ++axis, row += edge) sum[axis].add_product(y, *row);
      }
      UNROLL
      for (int k = 0; k < Depth; ++k) {
        const Complex<Real> z = phase(lines[2], kz, first[2] + k);
        UNROLL
        for (int axis = 0; axis < 3; ++axis) {
          a[k][axis] =
              multiply_add(sum[axis].re, z.re, multiply_add(-sum[axis].im, z.im, a[k][axis]));
        }
      }
    }
    return a;
  }

  /// The total of `body(state, cell, density and momentum, a)` over the cells of one thread.
  template <int Size, class Body>
  HOST_DEVICE State<double, Size> sum_over_cells(const PatchTable& table, int patch,
                                                 const Team& team, const Body& body) const {
    const Block<Real> state = table.start<Real>(table.records[patch]);
    Box columns = table.layout.cells();
    columns.size[2] /= Depth;
    State<double, Size> total{};
    for_each_cell(columns, team, [&](const Int3& place) {
      const Int3 first{place[0], place[1], place[2] * Depth};
      // The loads come first, so that the force is summed while they are under way.
      std::array<State<Real, 4>, Depth> u;
      UNROLL
      for (int k = 0; k < Depth; ++k)
        u[k] = stored_gas::density_and_momentum<Real>(state, moved(first, 2, k));
      const Column a = column(lines_of_patches[patch], first);
      const Block<Real> block = forgetting_addresses(state);
      State<Real, Size> sum{};
      UNROLL
      for (int k = 0; k < Depth; ++k) sum = sum + body(block, moved(first, 2, k), u[k], a[k]);
      total = total + in_double(sum);
    });
    return total;
  }
};

template <class Force>
struct SumAlongX {
  Force force;

  HOST_DEVICE void operator()(int line, const Team& team) const {
    const int most = force.given.most[0];
    for_each_cell({{}, {force.given.edge, row_count(force.given.most), 1}}, team,
                  [&](const Int3& at) {
                    Complex<typename Force::Real> sum{};
                    for (int kx = -most; kx <= most; ++kx) {
                      sum.add_product(force.amplitudes[at[1] * (2 * most + 1) + most + kx],
                                      force.phase(line, kx, at[0]));
                    }
                    force.x_sums_of(line)[at[1] * force.given.edge + at[0]] = sum;
                  });
  }
};

}  // namespace dispatch::force_field
