# Two strong blast waves collide between walls (Woodward & Colella 1984).
physics: {gamma: 1.4}
mesh:
  cells: [512]
  boundary: reflect
initial:
  density: 1
  pressure: 0.01
  regions:
    - {where: x < 0.1, pressure: 1000}
    - {where: x > 0.9, pressure: 100}
time: {end: 0.038}
output:
  images:
    - {slice: density}
