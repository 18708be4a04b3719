# The supernova remnant of ../supernova.yaml, on four times the cells along each axis.
constants: {energy: 1e51 erg, width: 2 pc, ambient: 1.4 mp/cm^3}
units: {length: 1 pc, time: 1 kyr, mass: 1 Msun}
physics:
  cooling:
    # A sketch of the curve for solar abundances: lines that peak at 2e5 K, and bremsstrahlung.
    rate: >-
      8e-22 erg cm^3/s * min(temperature/2e5 K, (temperature/2e5 K)^-0.9)
      + 2.3e-27 erg cm^3/s * sqrt(temperature/1 K)
    floor: 1e4 K
    particle_weight: 1.4  # So that the loss is n_H^2 times the rate.
mesh:
  cells: [128, 128, 128]
  upper: [48 pc, 48 pc, 48 pc]
  boundary: reflect
initial:
  density: ambient
  pressure: 2e4 kB K/cm^3 + 2/3 * energy * exp(-(r/width)^2) / (sqrt(pi)*width)^3
solver: {precision: single}
time: {end: 60 kyr}
refinement:
  levels: 2
  criteria:
    - {jump: pressure, refine_above: 0.2}
output:
  snapshots: none
  checkpoints: none
  history:
    steps: 1
    sums:
      radial_momentum: density * (x*velocity_x + y*velocity_y + z*velocity_z) / r
      shell_mass: density * (density > 2*ambient and temperature < 2e4 K)
