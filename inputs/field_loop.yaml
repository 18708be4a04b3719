# A weak loop of field is carried twice across the box (Gardiner & Stone 2005).
# The magnetic energy that it loses measures the scheme's diffusion.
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
output:
  images:
    - {slice: (magnetic_x^2 + magnetic_y^2)/2, name: magnetic_pressure}
