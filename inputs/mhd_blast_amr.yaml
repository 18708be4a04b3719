# The MHD blast, with two finer levels that follow its shocks. Sized for a GPU.
physics: {equations: mhd, gamma: 5/3}
mesh:
  cells: [128, 128, 128]
  lower: [-0.5, -0.5, -0.5]
  upper: [0.5, 0.5, 0.5]
initial:
  density: 1
  pressure: 0.1
  magnetic: [1, 0, 0]
  regions:
    - {where: r < 0.1, pressure: 10}
time: {end: 0.05}
refinement:
  levels: 2
  criteria:
    - {jump: pressure, refine_above: 0.1, coarsen_below: 0.025}
output:
  images:
    - {slice: density, outlines: true}
