# Heavy gas lies on light gas between two walls, and a ripple of one wavelength grows into a plume.
constants: {g: 0.1, width: 0.02, ripple: 0.01}
physics: {gamma: 1.4, gravity: [0, -g, 0], scalars: [heavy]}
mesh:
  cells: [64, 192]
  lower: [-0.25, -0.75]
  upper: [0.25, 0.75]
  boundary: {y: reflect}
initial:
  density: 1.5 + 0.5*tanh(y/width)
  # In hydrostatic balance: 2.5 less g times the integral of the density.
  pressure: 2.5 - g*(1.5*y + 0.5*(abs(y) + width*log(1 + exp(-2*abs(y)/width))))
  velocity: [0, ripple*cos(4*pi*x)*exp(-4*pi*abs(y)), 0]
  heavy: 0.5 + 0.5*tanh(y/width)
time: {end: 8.5}
refinement:
  levels: 1
  criteria:
    - {jump: density, refine_above: 0.01}
output:
  images: [{slice: density}]
