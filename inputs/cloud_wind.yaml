# A cold cloud in a hot wind, for twenty crushing times. See docs/cloud-wind.md.
constants:
  radius: 50 pc
  hot: 4e6 K
  cold: 1e4 K
  thin: 0.01 mp/cm^3
  speed: 500 km/s
  contrast: hot / cold  # The cloud starts at the wind's pressure.
  crushing: sqrt(contrast) * radius / speed
units: {length: 1 pc, time: 1 kyr, mass: 1 Msun}
physics:
  scalars: [cloud]
  cooling: {table: cooling_curve.csv, logarithms: both, particle_weight: 1.4, ceiling: 0.6*hot}
  frame: {follow: density*cloud*(temperature < 10*cold)}
mesh:
  cells: [192, 32, 32]
  lower: [-64*radius, -16*radius, -16*radius]
  upper: [128*radius, 16*radius, 16*radius]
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
time: {end: 20*crushing}
refinement:
  levels: 3
  criteria:
    - {value: density, refine_above: 10*thin, coarsen_below: 3*thin}
output:
  snapshots: {every: 5*crushing}
  images:
    - {projection: density, scale: log, pixels: 1024}
  history:
    steps: 1
    sums:
      cold_mass: density * (temperature < 3*cold)
