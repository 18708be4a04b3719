# Figure 2a of Ryu & Jones (1995): one tube that holds all seven MHD waves.
constants:
  s: sqrt(4*pi)  # The paper's fields are Gaussian; here magnetic pressure is B^2/2.
physics: {equations: mhd, gamma: 5/3}
mesh:
  cells: [256]
  boundary: outflow
initial:
  density: 1
  pressure: 1
  magnetic: [2/s, 4/s, 2/s]
  regions:
    - where: x < 0.5
      density: 1.08
      velocity: [1.2, 0.01, 0.5]
      pressure: 0.95
      magnetic: [2/s, 3.6/s, 2/s]
time: {end: 0.2}
output:
  images:
    - {slice: density}
