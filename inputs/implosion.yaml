# Gas rushes into an emptier corner. A jet forms along the diagonal only if the scheme treats x and
# y exactly alike.
physics: {gamma: 1.4}
mesh:
  cells: [128, 128]
  upper: [0.3, 0.3]
  boundary: reflect
initial:
  density: 1
  pressure: 1
  regions:
    # Some cell centres lie on x + y = 0.15. The margin keeps round-off from scattering them.
    - {where: x + y < 0.15 - 1e-12, density: 0.125, pressure: 0.14}
time: {end: 2.5}
output:
  images:
    - {slice: density}
