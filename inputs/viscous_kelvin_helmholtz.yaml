# A shear flow that viscosity and conduction make converge. See docs/viscous-kelvin-helmholtz.md.
constants: {width: 0.05, reach: 0.2, reynolds: 1e4, diffusivity: 2/reynolds}
formulas:
  inner: (tanh((y - 0.5)/width) - tanh((y - 1.5)/width))/2  # 1 between the two layers.
  near: exp(-((y - 0.5)/reach)^2) + exp(-((y - 1.5)/reach)^2)
physics:
  scalars: [dye]
  viscosity: diffusivity
  scalar_diffusivity: diffusivity
  conduction: {conductivity: 1.5*density*diffusivity}
mesh:
  cells: [512, 1024]
  upper: [1, 2]
initial:
  density: 1 + inner
  pressure: 10
  velocity: [2*inner - 1, 0.01*sin(2*pi*x)*near, 0]
  dye: 1 - inner
time: {end: 4}
output:
  snapshots: {every: 2}
  images:
    - {slice: dye, upper: [1, 1], range: [0, 1], pixels: 512}
  history:
    sums:
      dye_entropy: -density*dye*log(max(dye, 1e-30))
