# The vortex of Orszag & Tang (1979): smooth flow steepens into interacting MHD shocks.
physics: {equations: mhd, gamma: 5/3}
mesh:
  cells: [256, 256]
initial:
  density: 25/(36*pi)
  pressure: 5/(12*pi)
  velocity: [-sin(2*pi*y), sin(2*pi*x), 0]
  # B = (-sin(2 pi y), sin(4 pi x), 0)/sqrt(4 pi)
  vector_potential: [0, 0, (cos(4*pi*x)/(4*pi) + cos(2*pi*y)/(2*pi))/sqrt(4*pi)]
time: {end: 0.5}
output:
  snapshots: {every: 0.1}
  images:
    - {slice: density}
    - {slice: (magnetic_x^2 + magnetic_y^2)/2, name: magnetic_pressure}
  spectra:
    - {value: [velocity_x, velocity_y], name: velocity}
