# Hot gas shears past cold gas, and what mixes cools.
constants: {L: 100 pc, hot: 1e6 K, thin: 1e-4 mp/cm^3, speed: 50 km/s}
physics:
  scalars: [cold]
  cooling: {table: ../cooling_curve.csv, logarithms: both, factor: 10}
mesh:
  cells: [128, 256, 128]
  lower: [0, -L, 0]
  upper: [L, L, L]
  boundary: {y: [reflect, {density: thin, temperature: hot, velocity: [speed, 0, 0]}]}
initial:
  density: thin*(1 + 49.5*(1 - tanh(y/2 pc)))
  pressure: thin*1 kB*hot/(0.6 mp)
  velocity: [speed*0.5*(1 + tanh(y/2 pc)), 0.04*speed*exp(-(y/4 pc)^2)*(sin(2*pi*x/L) + 0.3*noise(1)), 0]
  cold: 0.5*(1 - tanh(y/2 pc))
solver: {precision: single}
time: {end: 4 Myr}
output: {snapshots: none, checkpoints: none}
