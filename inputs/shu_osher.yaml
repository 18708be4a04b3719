# A Mach 3 shock runs into ripples of density (Shu & Osher 1989).
physics: {gamma: 1.4}
mesh:
  cells: [256]
  lower: [-5]
  upper: [5]
  boundary: outflow
initial:
  density: 1 + 0.2*sin(5*x)
  pressure: 1
  regions:
    - {where: x < -4, density: 3.857143, velocity: [2.629369, 0, 0], pressure: 10.33333}
time: {end: 1.8}
output:
  images:
    - {slice: density}
