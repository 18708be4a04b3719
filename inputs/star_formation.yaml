# A turbulent, magnetised cloud, until 5% of its mass is in stars. See docs/star-formation.md.
constants:
  side: 2 pc
  cloud: 800 Msun
  sound: 0.2 km/s
  mach: 5
units: {length: 1 pc, time: 1 Myr, mass: 1 Msun}
physics:
  equations: mhd
  sound_speed: sound
  self_gravity: true
  sinks: true
  driving: {band: [1, 3], correlation_time: side/(2*mach*sound), mach: mach, seed: 1}
  limits: {largest_speed: 50*sound}
mesh:
  cells: [96, 96, 96]
  upper: [side, side, side]
initial:
  density: cloud/side^3
  magnetic: [0, 0, 8 uG]
time: {end: 5 Myr, stop_when: sink_mass > 0.05*cloud}
refinement:
  levels: 5
  criteria: [{jeans: 8}]
output:
  images:
    - {projection: density, scale: log, every: 0.5 Myr, pixels: 512}
