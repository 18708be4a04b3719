#include "physics/driving/stirrer.hpp"

#include <map>
#include <numbers>
#include <utility>

#include "physics/driving/force_field.hpp"
#include "physics/kernels/launch.hpp"

namespace dispatch {
namespace {

using namespace force_field;
using namespace stored_gas;

template <class Force, bool Adiabatic>
struct MeasureResponse {
  using Real = typename Force::Real;

  PatchTable table;
  Bunch bunch;
  Force force;
  ExactSum* responses;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const auto own = force.template sum_over_cells<kResponses>(
        table, patch, team,
        [&](const Block<Real>& state, const Int3& at, const State<Real, 4>& u,
            const std::array<Real, 3>& a) {
          const Real kinetic = Gas<Real>::kinetic_energy(moving(u));
          Real thermal = 0;
          if constexpr (Adiabatic) {
            const auto whole = with_energy(moving(u), table.layout, state, at);
            thermal = whole[kEnergy] - Gas<Real>::kinetic_and_magnetic_energy(whole);
          }
          return State<Real, kResponses>{u[0],
                                         u[1],
                                         u[2],
                                         u[3],
                                         u[0] * a[0],
                                         u[0] * a[1],
                                         u[0] * a[2],
                                         u[1] * a[0] + u[2] * a[1] + u[3] * a[2],
                                         u[0] * (square(a[0]) + square(a[1]) + square(a[2])),
                                         kinetic,
                                         thermal};
        });
    add_over_team(team, own, table.cell_volume(table.records[patch]), responses);
  }
};

template <class Force, bool Adiabatic>
struct Kick {
  using Real = typename Force::Real;

  PatchTable table;
  Bunch bunch;
  Force force;
  Gas<Real> gas;
  Real sound_speed_squared;  ///< If it is isothermal.
  Real strength;
  std::array<Real, 3> mean;
  ExactSum* added;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const auto inverse_dx = inverse_dx_of<Real>(table, table.records[patch]);
    Real rate = 0;
    const auto own = force.template sum_over_cells<1>(
        table, patch, team,
        [&](const Block<Real>& state, const Int3& at, const State<Real, 4>& u,
            const std::array<Real, 3>& a) {
          Conserved<Real> w;
          const Real gained = kick(state, at, u, a, w);
          rate = max(rate, cfl_rate<3>(gas, w, inverse_dx));
          return State<Real, 1>{gained};
        });
    raise_to(&table.rates[patch], rate, team);
    add_over_team(team, own, table.cell_volume(table.records[patch]), added);
  }

 private:
  /// Returns the energy gained, from the values as they are stored. `w` becomes the primitive
  /// state.
  HOST_DEVICE Real kick(const Block<Real>& state, const Int3& at, const State<Real, 4>& u,
                        const std::array<Real, 3>& a, Conserved<Real>& w) const {
    State<Real, 4> kicked = u;
    Real work = 0;
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int n = kMomentum + axis;
      kicked[n] = u[n] + u[kDensity] * strength * (a[axis] - mean[axis]);
      state.at(n, at) = kicked[n];
      work += (kicked[n] - u[n]) * (kicked[n] + u[n]);
    }
    work *= Real(0.5) * reciprocal(u[kDensity]);
    if constexpr (Adiabatic) {
      auto whole = with_energy(moving(kicked), table.layout, state, at);
      const Real kinetic_and_magnetic = Gas<Real>::kinetic_and_magnetic_energy(whole);
      const Real after =
          max(kinetic_and_magnetic + Gas<Real>::least_internal_energy(kinetic_and_magnetic),
              whole[kEnergy] + work);
      state.at(kEnergy, at) = after;
      work = after - std::exchange(whole[kEnergy], after);
      w = gas.primitive(whole);
    } else {
      w = gas.primitive(with_field(moving(kicked), table.layout, state, at));
      w[kEnergy] = sound_speed_squared * w[kDensity];
    }
    return work;
  }
};

}  // namespace

Stirrer::Stirrer(Device& device, const Domain& domain, const Layout& layout,
                 const Thermodynamics& gas, const Double3& most_waves)
    : domain_(domain),
      layout_(layout),
      gas_(gas),
      lines_of_patches_(device),
      phases_(device),
      amplitudes_(device),
      x_sums_(device) {
  for (int axis = 0; axis < 3; ++axis) most_[axis] = static_cast<int>(most_waves[axis]);
}

template <class Function>
void Stirrer::with_force(const Function& function) const {
  with_real(layout_.precision, [&](auto zero) {
    using Real = decltype(zero);
    const auto call = [&](auto force) {
      const auto complex = [](const Buffer<std::byte>& bytes) {
        return reinterpret_cast<Complex<Real>*>(bytes.data());
      };
      force = {most_,
               harmonic_count(most_),
               layout_.patch,
               lines_of_patches_.data(),
               complex(phases_),
               complex(amplitudes_),
               complex(x_sums_)};
      function(force);
    };
    // Every patch size is a multiple of 8.
    layout_.dimensions == 3 ? call(Force<Real, 8>{}) : call(Force<Real, 1>{});
  });
}

void Stirrer::upload(std::span<const std::complex<double>> values, Buffer<std::byte>& to,
                     const Stream& stream) const {
  if (layout_.precision == Precision::float64) return to.upload(std::as_bytes(values), stream);
  const std::vector<std::complex<float>> rounded(values.begin(), values.end());
  to.upload(std::as_bytes(std::span(rounded)), stream);
}

void Stirrer::set_patches(std::span<const PatchRecord> own, const Stream& stream) {
  std::vector<Int3> lines_of_patches(own.size());
  std::vector<std::complex<double>> phases;
  for (int axis = 0, lines = 0; axis < 3; ++axis) {
    std::map<std::pair<int, std::int64_t>, int> known;
    for (std::size_t patch = 0; patch < own.size(); ++patch) {
      const PatchKey& key = own[patch].key;
      const auto [line, is_new] = known.try_emplace({key.level, key.index[axis]}, lines);
      lines_of_patches[patch][axis] = line->second;
      if (!is_new) continue;
      ++lines;
      const auto cells = static_cast<double>(domain_.cells[axis] << key.level);
      for (int n = 0; n < harmonic_count(most_) * layout_.patch; ++n) {
        const int waves = n / layout_.patch;
        const double centre =
            static_cast<double>(key.index[axis] * layout_.patch + n % layout_.patch) + 0.5;
        phases.push_back(std::polar(1.0, 2 * std::numbers::pi * waves * centre / cells));
      }
    }
    if (axis == 0) x_lines_ = lines;
  }
  lines_of_patches_.upload(lines_of_patches, stream);
  upload(phases, phases_, stream);
  const std::size_t rows = row_count(most_);
  x_sums_.reserve(layout_.bytes(2 * rows * x_lines_ * layout_.patch), stream);
  amplitudes_.reserve(layout_.bytes(2 * rows * (2 * most_[0] + 1)), stream);
}

void Stirrer::set_force(std::span<const ForceMode> modes, const Stream& stream) {
  const std::size_t width = 2 * most_[0] + 1;
  std::vector<std::complex<double>> amplitudes(row_count(most_) * width);
  for (const auto& [waves, amplitude] : modes) {
    for (int axis = 0; axis < 3; ++axis) {
      const int row = row_of(most_, waves[1], waves[2]) + axis;
      amplitudes[row * width + (most_[0] + waves[0])] = amplitude[axis];
    }
  }
  upload(amplitudes, amplitudes_, stream);
  with_force([&](auto force) { launch(stream, x_lines_, SumAlongX<decltype(force)>{force}); });
}

void Stirrer::measure(const Job& job, ExactSum* responses) const {
  with_force([&](auto force) {
    using Force = decltype(force);
    gas_.sound_speed == 0 ? launch<MeasureResponse<Force, true>>(job, force, responses)
                          : launch<MeasureResponse<Force, false>>(job, force, responses);
  });
}

void Stirrer::kick(const Job& job, double strength, const Double3& mean, ExactSum* added) const {
  with_force([&](auto force) {
    using Force = decltype(force);
    using Real = typename Force::Real;
    const Gas<Real> gas(gas_.gamma);
    const auto squared = static_cast<Real>(square(gas_.sound_speed));
    const auto size = static_cast<Real>(strength);
    const std::array<Real, 3> offset{static_cast<Real>(mean[0]), static_cast<Real>(mean[1]),
                                     static_cast<Real>(mean[2])};
    gas_.sound_speed == 0
        ? launch<Kick<Force, true>>(job, force, gas, squared, size, offset, added)
        : launch<Kick<Force, false>>(job, force, gas, squared, size, offset, added);
  });
}

}  // namespace dispatch
