# The field loop, with two finer levels that follow it and coarsen behind it.
physics: {equations: mhd, gamma: 5/3}
mesh:
  cells: [128, 64]
  lower: [-1, -0.5]
  upper: [1, 0.5]
initial:
  density: 1
  pressure: 1
  velocity: [2, 1, 0]
  vector_potential: [0, 0, "1e-3*max(0.3 - r, 0)"]
time: {end: 2}
refinement:
  levels: 2
  criteria:  # The loop's field has strength 1e-3.
    - {value: sqrt(magnetic_x^2 + magnetic_y^2), refine_above: 2e-4, coarsen_below: 1e-4}
output:
  images:
    - {slice: (magnetic_x^2 + magnetic_y^2)/2, name: magnetic_pressure, outlines: true}
