# Sedov's point explosion in cold gas. The shock lies at r = 1.152 (energy t^2/density)^(1/5).
constants:
  energy: 1
  gamma: 5/3
  width: 0.02  # Cell centres sample a Gaussian's energy well, as long as cells are narrower.
physics: {gamma: gamma}
mesh:
  cells: [64, 64, 64]
  lower: [-0.5, -0.5, -0.5]
  upper: [0.5, 0.5, 0.5]
  boundary: outflow
initial:
  density: 1
  pressure: 1e-5 + (gamma - 1)*energy*exp(-(r/width)^2)/(sqrt(pi)*width)^3
time: {end: 0.05}
output:
  images:
    - {slice: density}
  profiles:
    - {value: density, range: [0, 0.5]}
