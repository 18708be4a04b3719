# The double Mach reflection of ../double_mach.yaml, on four times the cells along each axis.
constants: {tip: 1/6, u: 8.25*cos(pi/6), v: -8.25*sin(pi/6)}
physics: {gamma: 1.4}
mesh:
  cells: [1024, 256]
  upper: [4, 1]
  boundary:
    x: [{density: 8, pressure: 116.5, velocity: [u, v, 0]}, outflow]
    y:
      - {where: x < tip, elsewhere: reflect, density: 8, pressure: 116.5, velocity: [u, v, 0]}
      - density: 1.4
        pressure: 1
        regions:
          - {where: x < tip + (y + 20*t)/sqrt(3), density: 8, pressure: 116.5, velocity: [u, v, 0]}
initial:
  density: 1.4
  pressure: 1
  regions:
    - {where: x < tip + y/sqrt(3), density: 8, pressure: 116.5, velocity: [u, v, 0]}
solver: {precision: single}
time: {end: 0.2}
refinement:
  levels: 2
  criteria:
    - {jump: density, refine_above: 0.03}
output:
  snapshots: none
  checkpoints: none
