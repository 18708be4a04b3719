# A hot atmosphere in a cluster's potential, which cools and is heated from its centre.
constants: {core: 50 kpc, rho0: 0.03 mp/cm^3, T0: 3e7 K, c2: 1 kB*T0/(0.6 mp), beta: 0.6}
physics:
  gravity: [-3*beta*c2*x/(core^2+r^2), -3*beta*c2*y/(core^2+r^2), -3*beta*c2*z/(core^2+r^2)]
  cooling: {table: ../cooling_curve.csv, logarithms: both, heating: 1e-24 erg/s * exp(-(r/core)^2)}
mesh:
  cells: [256, 256, 256]
  lower: [-200 kpc, -200 kpc, -200 kpc]
  upper: [200 kpc, 200 kpc, 200 kpc]
  boundary:
    x: &ambient {density: rho0*(1+(r/core)^2)^(-1.5*beta), temperature: T0}
    y: *ambient
    z: *ambient
initial: {density: rho0*(1+(r/core)^2)^(-1.5*beta)*(1 + 0.05*noise(1)), temperature: T0}
solver: {precision: single}
time: {end: 200 Myr}
output: {snapshots: none, checkpoints: none}
