# The MHD shock tube of Brio & Wu (1988), with its compound wave.
physics: {equations: mhd, gamma: 2}
mesh:
  cells: [256]
  boundary: outflow
initial:
  density: 0.125
  pressure: 0.1
  magnetic: [0.75, -1, 0]
  regions:
    - {where: x < 0.5, density: 1, pressure: 1, magnetic: [0.75, 1, 0]}
time: {end: 0.1}
output:
  images:
    - {slice: density}
