# The Kelvin-Helmholtz instability, refined along the edges of the dense stream.
constants:
  width: 0.02  # Of each shear layer. A sharp one would let the grid choose what grows.
physics: {gamma: 5/3}
mesh:
  cells: [128, 128]
  lower: [-0.5, -0.5]
  upper: [0.5, 0.5]
initial:
  density: 1.5 - 0.5*tanh((abs(y) - 0.25)/width)
  pressure: 2.5
  velocity:
    - -0.5*tanh((abs(y) - 0.25)/width)
    - 0.01*sin(4*pi*x)*exp(-((abs(y) - 0.25)/0.1)^2)
    - 0
time: {end: 2}
output:
  snapshots: {every: 0.5}
  images:
    - {slice: density, outlines: true}
refinement:
  levels: 2
  criteria:
    - {jump: density, refine_above: 0.04, coarsen_below: 0.01}
