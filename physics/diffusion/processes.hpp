// What diffuses, and where a kernel keeps the values that it needs for that.
#pragma once

#include "physics/gas/stored_gas.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch::diffusion {

/// Each has a coefficient. That of conduction multiplies the gradient of pressure over density.
enum Process { kViscosity, kResistivity, kConduction, kMixing, kProcesses };

struct Processes {
  unsigned present = 0;  ///< A bit for each.
  unsigned varying = 0;  ///< Those whose coefficient is no constant.
  bool along_field = false, saturates = false;

  HOST_DEVICE bool has(int process) const { return (present >> process & 1) != 0; }
  HOST_DEVICE bool varies(int process) const { return (varying >> process & 1) != 0; }
  HOST_DEVICE bool heats(const Layout& layout) const {
    return stored_gas::has_energy(layout) &&
           (has(kViscosity) || has(kResistivity) || has(kConduction));
  }

  /// Whether the kinetic and magnetic energy stay as they are, and the temperature is found from
  /// them.
  HOST_DEVICE bool keeps_rest(const Layout& layout) const {
    return has(kConduction) && !has(kViscosity) && !has(kResistivity) &&
           !layout.internal_energy.exists();
  }

  /// A bit for each stored variable that they change.
  HOST_DEVICE unsigned variables(const Layout& layout) const {
    const auto bits = [](bool wanted, FieldPlace place) {
      return wanted ? ((1U << place.components) - 1) << place.first : 0;
    };
    return bits(has(kViscosity), {stored_gas::kMomentum, 3}) |
           bits(heats(layout), {stored_gas::kEnergy, 1}) |
           bits(has(kResistivity), {layout.staggered ? layout.face_variable(0) : 0, 3}) |
           bits(has(kMixing), layout.scalars) | bits(heats(layout), layout.internal_energy);
  }
};

HOST_DEVICE int count_bits(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/// A team takes a patch in tiles of whole rows, and marches through each along z. Its workspace is
/// a list of planes, each of a tile and one cell around it. It holds three planes of each value of
/// the cells, then fluxes and EMFs, with two planes of those that lie between two planes of cells.
struct Workspace {
  /// With a thread for each entry of a plane.
  static constexpr int kMostEntries = 352;

  int rows, pitch, entries;
  // The values of a cell. The density comes first.
  int velocity, temperature, field, face_field, fractions, coefficients, cell_values;
  // Those of a face.
  int momentum_flux, energy_flux, heat_flux, scalar_fluxes, face_values;
  static constexpr int kDensity = 0;
  int first_flux, first_emf, size;  ///< In values.

  HOST_DEVICE Workspace(const Layout& layout, const Processes& processes)
      : rows(layout.dimensions == 1 ? 1
             : layout.patch == 16   ? 16
             : layout.patch == 40   ? 5
                                    : 8),
        pitch(layout.patch + 2),
        entries(pitch * (layout.dimensions == 1 ? 1 : rows + 2)) {
    int used = 1;
    const auto take = [&](bool wanted, int count) {
      return std::exchange(used, used + (wanted ? count : 0));
    };
    const bool resists = processes.has(kResistivity);
    velocity = take(processes.has(kViscosity), 3);
    temperature = take(processes.heats(layout), 1);
    field = take(resists || processes.along_field, 3);
    face_field = take(resists, 3);
    fractions = take(processes.has(kMixing), layout.scalars.components);
    coefficients = take(true, count_bits(processes.varying));
    cell_values = std::exchange(used, 0);
    momentum_flux = take(processes.has(kViscosity), 3);
    energy_flux = take(processes.heats(layout), 1);
    heat_flux = take(processes.heats(layout) && layout.internal_energy.exists(), 1);
    scalar_fluxes = take(processes.has(kMixing), layout.scalars.components);
    face_values = used;
    // A tile's last row and column look beyond their planes, for fluxes that nobody uses.
    const bool is_3d = layout.dimensions == 3;
    first_flux = (is_3d ? 3 : 1) * cell_values * entries + pitch + 1;
    first_emf = first_flux + (is_3d ? 4 : layout.dimensions) * face_values * entries;
    size = first_emf + (resists ? (is_3d ? 5 : 3) * entries + pitch + 1 : 0);
  }
};

}  // namespace dispatch::diffusion
