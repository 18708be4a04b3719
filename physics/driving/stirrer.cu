#include "physics/driving/stirrer.hpp"

#include <map>
#include <numbers>
#include <utility>

#include "physics/driving/kernels.hpp"
#include "physics/kernels/launch.hpp"

namespace dispatch {
namespace {

using namespace force_field;

template <class Force>
void add_kernels(KernelModule& kernels, bool adiabatic) {
  const auto add = [&]<bool Adiabatic>() {
    kernels.add<MeasureResponse<Force, Adiabatic>>();
    kernels.add<Kick<Force, Adiabatic>>();
  };
  adiabatic ? add.template operator()<true>() : add.template operator()<false>();
}

int harmonic_count(const Int3& most) { return std::ranges::max(most) + 1; }

}  // namespace

template <class Function>
void Stirrer::with_force(const Function& function) const {
  with_real(layout_.precision, [&](auto zero) {
    using Real = decltype(zero);
    const auto call = [&](auto force) {
      const auto complex = [](const Buffer<std::byte>& bytes) {
        return reinterpret_cast<Complex<Real>*>(bytes.data());
      };
      force = {{most_, harmonic_count(most_), layout_.patch},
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

Stirrer::Stirrer(const PackageSetup& setup, const GasLaw& gas, const Double3& most_waves)
    : module_(setup.compiler.module({"physics/driving/kernels.hpp"})),
      domain_(setup.domain),
      layout_(setup.fields.layout()),
      gas_(gas),
      lines_of_patches_(setup.device),
      phases_(setup.device),
      amplitudes_(setup.device),
      x_sums_(setup.device) {
  for (int axis = 0; axis < 3; ++axis) most_[axis] = static_cast<int>(most_waves[axis]);
  const auto number = [](int value) { return std::to_string(value) + ","; };
  module_.define("DISPATCH_KNOWN_SIZES {" + number(most_[0]) + number(most_[1]) + number(most_[2]) +
                 "}," + number(harmonic_count(most_)) + number(layout_.patch));
  with_force([&](auto force) { add_kernels<decltype(force)>(module_, gas_.sound_speed == 0); });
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
    gas_.sound_speed == 0 ? launch<MeasureResponse<Force, true>>(module_, job, force, responses)
                          : launch<MeasureResponse<Force, false>>(module_, job, force, responses);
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
        ? launch<Kick<Force, true>>(module_, job, force, gas, squared, size, offset, added)
        : launch<Kick<Force, false>>(module_, job, force, gas, squared, size, offset, added);
  });
}

}  // namespace dispatch
