# The cloud in a wind of ../cloud_wind.yaml, with 32 cells to its radius.
constants:
  radius: 10 pc
  hot: 4e6 K
  cold: 1e4 K
  thin: 0.01 mp/cm^3
  speed: 500 km/s
  contrast: hot / cold  # The cloud starts at the wind's pressure.
  crushing: sqrt(contrast) * radius / speed
physics:
  scalars: [cloud]
  cooling: {table: ../cooling_curve.csv, logarithms: both, particle_weight: 1.4}
mesh:
  cells: [128, 64, 64]
  lower: [-4*radius, -8*radius, -8*radius]
  upper: [28*radius, 8*radius, 8*radius]
  boundary:
    x: [{density: thin, temperature: hot, velocity: [speed, 0, 0]}, outflow]
    y: outflow
    z: outflow
initial:
  density: thin
  temperature: hot
  velocity: [speed, 0, 0]
  regions:
    - where: r < radius * (1 + 0.05*noise(1))
      density: contrast * thin
      temperature: cold
      velocity: [0, 0, 0]
      cloud: 1
solver: {precision: single}
time: {end: 0.8*crushing}
refinement:
  levels: 3
  criteria:
    - {value: cloud * density, refine_above: 5*thin, coarsen_below: 2*thin}
  regions: [{lower: [-radius, -radius, -radius], upper: [radius, radius, radius]}]
output:
  snapshots: none
  checkpoints: none
  history:
    steps: 1
    sums:
      cold_mass: density * (temperature < 3*cold)
