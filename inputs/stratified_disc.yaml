# Supernovae stir a column of a galaxy's disc. See docs/stratified-disc.md.
constants:
  midplane: 1.4 mp/cm^3
  warm: 1e4 K
  height: 200 pc  # Of the stars.
  pull: 3e-9 cm/s^2  # Far above them.
formulas:
  well: pull*(sqrt(z^2 + height^2) - height)
units: {length: 1 pc, time: 1 Myr, mass: 1 Msun}
physics:
  scalars: [ejecta]
  potential: well
  cooling: {table: cooling_curve.csv, logarithms: both, particle_weight: 1.4}
  limits: {least_density: 1e-5 mp/cm^3}
  sources:
    - name: supernovae
      events: supernovae.csv
      radius: 16 pc
      total: {mass: 10 Msun, energy: 1e51 erg}
      scalars: {ejecta: 1}
mesh:
  cells: [32, 32, 256]
  lower: [0, 0, -2048 pc]
  upper: [512 pc, 512 pc, 2048 pc]
  boundary: {z: diode}
initial:
  density: max(midplane*exp(-well/(kB*warm/(mu*mp))), 1e-4*midplane)
  temperature: warm
time: {end: 40 Myr}
refinement:
  levels: 2
  regions:
    - {lower: [0, 0, -256 pc], upper: [512 pc, 512 pc, 256 pc]}
    - {lower: [0, 0, -1024 pc], upper: [512 pc, 512 pc, 1024 pc], level: 1}
output:
  snapshots: {every: 20 Myr}
  images:
    - {slice: temperature, axis: y, scale: log, range: [1e4 K, 1e8 K], pixels: 512,
       lower: [0, 0, -1024 pc], upper: [512 pc, 512 pc, 1024 pc]}
  history:
    sums:
      hot_volume: temperature > 3e5 K and abs(z) < 100 pc
