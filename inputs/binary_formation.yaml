# The rotating core of Boss and Bodenheimer forms a binary. See docs/binary-formation.md.
constants:
  radius: 5e16 cm
  mean: 1 Msun / (4/3*pi*radius^3)
  sound: 0.166 km/s
  spin: 7.2e-13 / (1 s)
  opaque: 2e-14 g/cm^3  # Denser gas heats up.
  free_fall: sqrt(3*pi/(32*G*mean))
formulas:
  inside: max(0, min(1, 0.5 + (radius - r)/(0.02*radius)))
  core: mean*(0.01 + inside*(0.99 + 0.1*cos(2*atan2(y, x))))
units: {length: 1000 au, time: 1 kyr, mass: 1 Msun}
physics:
  gamma: 1.5
  self_gravity: true
  sinks: {density: 3e-12 g/cm^3}
  sources:
    - name: barotropic
      hold: {pressure: density*sound^2*(1 + (density/opaque)^0.5)}
mesh:
  cells: [64, 64, 64]
  lower: [-2*radius, -2*radius, -2*radius]
  upper: [2*radius, 2*radius, 2*radius]
  boundary: diode
initial:
  density: core
  pressure: core*sound^2
  velocity: [-spin*y*inside, spin*x*inside, 0]
time: {end: 1.4*free_fall}
refinement:
  levels: 6
  criteria: [{jeans: 24}]
output:
  snapshots: {every: 0.7*free_fall}
  images:
    - {projection: density, scale: log, every: 0.1*free_fall, pixels: 512,
       lower: [-radius/8, -radius/8, -radius], upper: [radius/8, radius/8, radius]}
  history:
    sums:
      angular_momentum: density*(x*velocity_y - y*velocity_x)
