# A sound wave crosses the grid obliquely and returns to its start (Gardiner & Stone 2008).
# It has wavelength 1 along e1 = (1, 2, 2)/3.
constants:
  amplitude: 1e-6
  k: 2*pi/3
physics: {equations: hydro, gamma: 5/3}
mesh:
  cells: [64, 32, 32]
  upper: [3, 1.5, 1.5]
initial:
  density: 1 + amplitude*sin(k*(x + 2*y + 2*z))
  pressure: 3/5 + amplitude*sin(k*(x + 2*y + 2*z))
  velocity:
    - -amplitude/3*sin(k*(x + 2*y + 2*z))
    - -2*amplitude/3*sin(k*(x + 2*y + 2*z))
    - -2*amplitude/3*sin(k*(x + 2*y + 2*z))
solver: {precision: double}  # Single precision would round the wave away.
time: {end: 1}
output:
  images:
    - {slice: density}
