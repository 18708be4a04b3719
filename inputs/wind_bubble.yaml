# One eighth of the bubble that an O star's wind blows. See docs/wind-bubble.md.
constants:
  loss: 1e-6 Msun/yr
  speed: 2000 km/s
  ambient: 14 mp/cm^3
  source: 0.5 pc
units: {length: 1 pc, time: 1 kyr, mass: 1 Msun}
physics:
  scalars: [ejecta]
  cooling: {table: cooling_curve.csv, logarithms: both, particle_weight: 1.4}
  sources:
    - name: wind
      where: r < source
      total_rates: {mass: loss/8, energy: loss*speed^2/2/8}
      scalars: {ejecta: 1}
mesh:
  cells: [32, 32, 32]
  upper: [8 pc, 8 pc, 8 pc]
  boundary: {x: &sides [reflect, outflow], y: *sides, z: *sides}
initial:
  density: ambient
  temperature: 1e4 K
  # Dense gas in the source would radiate the wind's energy away.
  regions: [{where: r < source, density: ambient/1000, temperature: 1e7 K}]
time: {end: 200 kyr}
refinement:
  levels: 2
  criteria:
    - {jump: density, refine_above: 0.2}
  regions: [{lower: [0, 0, 0], upper: [source, source, source]}]
output:
  snapshots: {every: 100 kyr}
  images:
    - {slice: temperature, at: 0, scale: log, pixels: 512}
  history:
    sums:
      hot_volume: 8*(temperature > 1e5 K)
