# Sod's shock tube (Sod 1978): a rarefaction, a contact and a shock.
physics: {gamma: 1.4}
mesh:
  cells: [256]
  boundary: outflow
initial:
  density: 0.125
  pressure: 0.1
  regions:
    - {where: x < 0.5, density: 1, pressure: 1}
time: {end: 0.25}
output:
  images:
    - {slice: density}
