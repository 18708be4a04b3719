# A Gaussian hot spot spreads. Its variance grows from width^2 to width^2 + 2 diffusivity t, and
# its peak falls by the same factor.
constants: {width: 0.05}
physics: {equations: heat, diffusivity: 0.01}
mesh:
  cells: [128, 128]
  lower: [-0.5, -0.5]
  upper: [0.5, 0.5]
initial:
  temperature: 1 + exp(-r^2/(2*width^2))
time: {end: 0.25}
output:
  images:
    - {slice: temperature}
