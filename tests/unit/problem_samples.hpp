// Problem files and helpers that the reader's tests share.
#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "io/problem.hpp"
#include "patches/platform/error.hpp"

namespace dispatch::samples {

inline const std::string kSmallest = R"(mesh:
  cells: [32, 16]
initial:
  density: 1
  pressure: 2
time:
  end: 0.5
)";

/// One key to a line. Between them, these hold every key.
inline const std::string kFullMhd = R"(name: full
constants:
  b0: 0.5
physics:
  equations: mhd
  gamma: 1.4
mesh:
  cells: [96, 48, 144]
  lower: [-1, -2, -3]
  upper: [1, 2, 3]
  patch: 24
  boundary:
    x: outflow
    y: [reflect, reflect_normal_field]
    z: periodic
initial:
  density: 1 + x^2
  pressure: 2
  velocity: [3, 4, 5]
  magnetic: [b0, 2*b0, 0]
  vector_potential: [0, 0, y]
  regions:
    - where: x > 0
      density: 6
      pressure: 7
      velocity: [8, 9, 10]
      magnetic: [b0, 11, 12]
      vector_potential: [z, 0, 0]
solver:
  precision: double
  riemann: hll
  limiter: minmod
  cfl: 0.5
scheduler:
  bunch: 64
  streams: 3
  graphs: true
time:
  end: 2
  max_steps: 100
  max_dt: 0.125
  least_step: 0.25
  stepping: global
refinement:
  levels: 3
  criteria:
    - jump: pressure
      scale: 0.01
      refine_above: 0.2
      coarsen_below: 0.04
      max_level: 2
    - value: magnetic_y + level
      refine_above: 4
      coarsen_below: -2
  regions:
    - lower: [0, 0, 0]
      upper: [0.25, 0.5, 4]
      level: 1
output:
  directory: results/full
  snapshots:
    every: 0.25
  history:
    steps: 5
  checkpoints:
    steps: 20
)";

inline const std::string kFullWind = R"(physics:
  equations: mhd
  scalars: [cloud, metals]
  gravity: [-x, 2*t, 0]
mesh:
  cells: [32, 16]
  boundary:
    x:
      - density: 2 + t
        pressure: 3
        velocity: [4, y, 0]
        magnetic: [0, 0, 5]
        metals: 0.5
        where: y < 0.75
        elsewhere: reflect
        regions:
          - where: y < 0.25
            density: 6
            pressure: 7
            velocity: [8, 0, 0]
            magnetic: [0, 0, 9]
      - outflow
initial:
  density: 1
  pressure: 1
  cloud: x
solver:
  dual_energy: true
  reconstruction: parabolic
time:
  end: 1
output:
  history:
    sums:
      b0: density * cloud
)";

inline const std::string kFullCloud = R"(units:
  length: 1 pc
  time: 1 Myr
  mass: 1 Msun
physics:
  mean_molecular_weight: 0.5
  cooling:
    rate: 1e-22 erg cm^3/s * sqrt(temperature / 1e6 K)
    floor: 1e4 K
    ceiling: 1e8 K
    heating: 2e-26 erg/s
    factor: 0.5
    particle_weight: 1.5
  driving:
    band: [1.5, 2.5]
    correlation_time: 2 Myr
    solenoidal_fraction: 0.5
    mach: 3
    seed: 7
mesh:
  cells: [64, 32]
  upper: [20 pc, 10 pc]
initial:
  file: start.h5
  temperature: 4e6 K
time:
  end: 1 Myr
)";

inline const std::string kFullTable = R"(physics:
  cooling:
    table: [[1, -2], [2, -1]]
    logarithms: rate
  driving:
    band: [1.5, 2.5]
    correlation_time: 1
    power: 2
mesh:
  cells: [16, 16]
initial:
  density: 1
  pressure: 1
time:
  end: 1
)";

inline const std::string kFullFeedback = R"(formulas:
  b0: 2*r
tables:
  b0:
    rows: [[1, 2], [3, 5]]
    units: [0.25, 3]
    interpolation: linear
physics:
  equations: mhd
  scalars: [dye]
  potential: b0(b0)*x
  frame:
    rotation: [0.5, 0.25, 1]
    centrifugal: true
  viscosity: 0.125
  resistivity: 0.25
  scalar_diffusivity: 0.5*density
  conduction:
    conductivity: 0.75
    along_field: true
    saturation: 0.25
  limits:
    least_density: 0.5
    largest_speed: 7
  sources:
    - name: wind
      where: r < 0.5
      rates:
        mass: 1
        momentum: [2, 3, 4]
        energy: 5
      scalars:
        dye: 0.5
    - name: star
      total_rates:
        mass: 1
        momentum: [2, 3, 4]
        energy: 5
    - name: hole
      hold:
        density: 1
        velocity: [2, 3, 4]
        pressure: 5
        timescale: 6
    - name: bath
      timescale: 2
      hold:
        temperature: 1
    - name: blasts
      events:
        - time: 0.5
          position: [0.25, 0.5, 0.75]
          mass: 1
          energy: 2
      radius: 0.125
      max_level: 2
      total:
        mass: 3
        momentum: [2, 3, 4]
        energy: 5
    - name: listed
      events: events.csv
      units:
        time: 1
        length: 2
        mass: 3
        energy: 4
mesh:
  cells: [16, 16, 16]
initial:
  density: 1
  pressure: 1
time:
  end: 1
)";

inline const std::string kFullCollapse = R"(physics:
  self_gravity:
    G: 2
    boundary: isolated
    gas: true
    tolerance: 0.001
  sinks:
    density: 5
    initial:
      - mass: 3
        position: [0.25, 0.5, 0.75]
        velocity: [2, 3, 4]
mesh:
  cells: [16, 16, 16]
initial:
  density: 1
  pressure: 1
time:
  end: 1
  stop_when: potential < -5
refinement:
  levels: 2
  criteria:
    - jeans: 8
)";

inline const std::string kFullIsothermal = R"(physics:
  sound_speed: 2
  frame:
    follow: density
mesh:
  cells: [16]
initial:
  density: 1
time:
  end: 1
)";

inline const std::string kFullHeat = R"(physics:
  equations: heat
  diffusivity: 1e-3
mesh:
  cells: [64]
  boundary:
    x:
      - outflow
      - temperature: 3
        regions:
          - where: t > 0.5
            temperature: 4
initial:
  temperature: 1
  regions:
    - where: x < 0.5
      temperature: 2
time:
  end: 1
output:
  checkpoints:
    minutes: 5
)";

inline const std::vector<std::string> kFullSamples{kFullMhd,        kFullWind,     kFullCloud,
                                                   kFullTable,      kFullFeedback, kFullCollapse,
                                                   kFullIsothermal, kFullHeat};

inline Problem parse(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return parse_problem(text, "case.yaml", overrides);
}

/// The message of the refusal, or "accepted".
inline std::string refusal(const std::string& text,
                           const std::vector<std::string>& overrides = {}) {
  try {
    parse(text, overrides);
  } catch (const Error& error) {
    if (error.status() != Status::bad_input) throw;
    return error.what();
  }
  return "accepted";
}

inline std::filesystem::path source_path(const std::filesystem::path& relative) {
  return DISPATCH_SOURCE_DIR / relative;
}

inline std::string text_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

}  // namespace dispatch::samples
