# The driven turbulence of ../turbulence.yaml, on 256^3 cells, for one turnover.
constants:
  mach: 10
  beta: 20  # Of the mean field.
  turnover: 1 / (2*mach)  # Half the box over the rms speed.
physics:
  equations: mhd
  sound_speed: 1
  driving: {band: [1, 3], correlation_time: turnover, solenoidal_fraction: 1, mach: mach, seed: 1}
mesh: {cells: [256, 256, 256]}
initial:
  density: 1
  magnetic: [0, 0, sqrt(2/beta)]
solver: {precision: single}
time: {end: turnover}
output:
  snapshots: none
  checkpoints: none
  history:
    sums:  # The box has unit volume, so these are means.
      log_density: log(density)
      log_density_squared: log(density)^2
      speed_squared: velocity_x^2 + velocity_y^2 + velocity_z^2
