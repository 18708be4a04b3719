# A Harris sheet tears into islands. See docs/current-sheet.md.
constants: {width: 0.05, ambient: 0.25, diffusivity: 1e-4}
formulas:
  thermal: ambient + 0.5/cosh(y/width)^2  # With the field's pressure it is even.
physics:
  equations: mhd
  resistivity: diffusivity
  viscosity: diffusivity
mesh:
  cells: [256, 128]
  lower: [-2, -1]
  upper: [2, 1]
  boundary: {y: reflect}
initial:
  density: thermal/ambient
  pressure: thermal
  vector_potential: [0, 0, width*log(cosh(y/width)) + 0.02*cos(pi*x/2)*cos(pi*y/2)]
time: {end: 20}
refinement:
  levels: 3
  criteria:
    - {jump: magnetic_x, scale: 1, refine_above: 0.02}
output:
  snapshots: {every: 5}
  images:
    - {slice: density, lower: [-2, -0.5], upper: [2, 0.5], pixels: 1024}
  history:
    sums:
      transverse_energy: magnetic_y^2/2
