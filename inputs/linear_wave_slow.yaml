# A slow wave crosses the grid obliquely and returns to its start (Gardiner & Stone 2008).
# It has wavelength 1 along e1 = (1, 2, 2)/3; e2 = (-2, 1, 0)/sqrt(5) and e3 = (-2, -4, 5)/sqrt(45).
constants:
  amplitude: 1e-6
  k: 2*pi/3
  # The eigenvector, along e1, e2 and e3.
  rho: 2*amplitude/sqrt(5)
  v1: -rho/2
  v2: -2*sqrt(2)/3*rho
  v3: -rho/3
  b2: -sqrt(2)/3*rho
  b3: -rho/6
physics: {equations: mhd, gamma: 5/3}
mesh:
  cells: [64, 32, 32]
  upper: [3, 1.5, 1.5]
initial:
  density: 1 + rho*sin(k*(x + 2*y + 2*z))
  pressure: 3/5 + rho*sin(k*(x + 2*y + 2*z))
  velocity:
    - (v1/3 - 2*v2/sqrt(5) - 2*v3/sqrt(45))*sin(k*(x + 2*y + 2*z))
    - (2*v1/3 + v2/sqrt(5) - 4*v3/sqrt(45))*sin(k*(x + 2*y + 2*z))
    - (2*v1/3 + 5*v3/sqrt(45))*sin(k*(x + 2*y + 2*z))
  magnetic:  # e1 + sqrt(2) e2 + e3/2
    - 1/3 - 2*sqrt(2/5) - 1/sqrt(45)
    - 2/3 + sqrt(2/5) - 2/sqrt(45)
    - 2/3 + 2.5/sqrt(45)
  vector_potential:  # Its curl is (b2 e2 + b3 e3) times the sine.
    - (2*b3/sqrt(5) - 2*b2/sqrt(45))/(2*pi)*cos(k*(x + 2*y + 2*z))
    - (-b3/sqrt(5) - 4*b2/sqrt(45))/(2*pi)*cos(k*(x + 2*y + 2*z))
    - 5*b2/sqrt(45)/(2*pi)*cos(k*(x + 2*y + 2*z))
solver: {precision: double}  # Single precision would round the wave away.
time: {end: 2}
output:
  images:
    - {slice: density}
