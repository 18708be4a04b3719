# A hot sphere drives a shock into a periodic box. The speed benchmarks run this at 512^3.
physics: {equations: hydro, gamma: 5/3}
mesh:
  cells: [64, 64, 64]
  lower: [-0.5, -0.5, -0.5]
  upper: [0.5, 0.5, 0.5]
initial:
  density: 1
  pressure: 0.1
  regions:
    - {where: r < 0.1, pressure: 10}
time: {end: 0.1}
output:
  images:
    - {slice: density}
