# A hot sphere in a uniform field, which stretches the blast along x.
physics: {equations: mhd, gamma: 5/3}
mesh:
  cells: [64, 64, 64]
  lower: [-0.5, -0.5, -0.5]
  upper: [0.5, 0.5, 0.5]
initial:
  density: 1
  pressure: 0.1
  magnetic: [1, 0, 0]
  regions:
    - {where: r < 0.1, pressure: 10}
time: {end: 0.05}
output:
  images:
    - {slice: density}
