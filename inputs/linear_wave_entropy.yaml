# An entropy wave crosses the grid obliquely and returns to its start (Gardiner & Stone 2008).
# It has wavelength 1 along e1 = (1, 2, 2)/3; e2 = (-2, 1, 0)/sqrt(5) and e3 = (-2, -4, 5)/sqrt(45).
constants:
  amplitude: 1e-6
  k: 2*pi/3
physics: {equations: mhd, gamma: 5/3}
mesh:
  cells: [64, 32, 32]
  upper: [3, 1.5, 1.5]
initial:
  density: 1 + amplitude*sin(k*(x + 2*y + 2*z))
  pressure: 3/5
  velocity: [1/3, 2/3, 2/3]
  magnetic:  # e1 + sqrt(2) e2 + e3/2
    - 1/3 - 2*sqrt(2/5) - 1/sqrt(45)
    - 2/3 + sqrt(2/5) - 2/sqrt(45)
    - 2/3 + 2.5/sqrt(45)
solver: {precision: double}  # Single precision would round the wave away.
time: {end: 1}
output:
  images:
    - {slice: density}
