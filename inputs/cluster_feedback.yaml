# Precessing jets against the cooling of a cluster's core. See docs/cluster-feedback.md.
constants:
  core: 20 kpc
  central: 0.1 mp/cm^3
  virial: 2e7 K
  power: 1e45 erg/s
  speed: 1e4 km/s
  nozzle: 2.5 kpc
  tilt: 0.3
  period: 40 Myr
formulas:
  depth: 0.75*log(1 + (r/core)^2)  # Of the potential, over the square of the isothermal sound speed.
  phase: 2*pi*t/period
  thrust: sign(z)*2*power/speed
units: {length: 1 kpc, time: 1 Myr, mass: 1e6 Msun}
physics:
  scalars: [jet]
  potential: depth*kB*virial/(mu*mp)
  cooling: {table: cooling_curve.csv, logarithms: both, particle_weight: 1.4, floor: 1e5 K}
  sources:
    - name: jets
      where: x^2 + y^2 < nozzle^2 and abs(z) < nozzle
      total_rates:
        mass: 2*power/speed^2
        momentum: [thrust*sin(tilt)*cos(phase), thrust*sin(tilt)*sin(phase), thrust*cos(tilt)]
        energy: 1.01*power
      scalars: {jet: 1}
mesh:
  cells: [64, 64, 64]
  lower: [-160 kpc, -160 kpc, -160 kpc]
  upper: [160 kpc, 160 kpc, 160 kpc]
  boundary: hydrostatic
initial: {density: central*exp(-depth)*(1 + 0.02*noise(1)), temperature: virial}
time: {end: 300 Myr}
refinement:
  levels: 3
  criteria:
    - {value: jet, refine_above: 0.01, coarsen_below: 0.003, max_level: 2}
  regions: [{lower: [-4*nozzle, -4*nozzle, -4*nozzle], upper: [4*nozzle, 4*nozzle, 4*nozzle]}]
output:
  snapshots: {every: 100 Myr}
  images:
    - {slice: temperature, axis: y, scale: log, range: [5e6 K, 2e8 K], pixels: 512,
       lower: [-100 kpc, -100 kpc, -100 kpc], upper: [100 kpc, 100 kpc, 100 kpc]}
  history:
    sums:
      cold_mass: density*(temperature < 1e6 K)
