# A hot disc in a field that lies along the diagonal (Stone et al. 2008, here in a square box).
physics: {equations: mhd, gamma: 5/3}
mesh:
  cells: [128, 128]
  lower: [-0.5, -0.5]
  upper: [0.5, 0.5]
initial:
  density: 1
  pressure: 0.1
  magnetic: [1/sqrt(2), 1/sqrt(2), 0]
  regions:
    - {where: r < 0.1, pressure: 10}
time: {end: 0.2}
output:
  images:
    - {slice: density}
