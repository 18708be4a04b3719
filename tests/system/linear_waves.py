"""The exact oblique linear waves of Gardiner & Stone (2008), which repeat after one period."""

import numpy as np

R2, R5 = np.sqrt(2), np.sqrt(5)
FRAME = np.array([[1, 2, 2], [-2, 1, 0], [-2, -4, 5]]) / np.array([[3], [R5], [3 * R5]])
AMPLITUDE, GAMMA = 1e-6, 5 / 3
# Density, momentum (3), energy and transverse field (2), in the frame of the wave.
EIGENVECTORS = {
    "sound": np.array([1, -1, 0, 0, 1.5, 0, 0]),
    "fast": np.array([6, -12, 4 * R2, 2, 27, 8 * R2, 4]) / (6 * R5),
    "alfven": np.array([0, 0, -1, 2 * R2, 0, -1, 2 * R2]) / 3,
    "slow": np.array([12, -6, -8 * R2, -4, 9, -4 * R2, -2]) / (6 * R5),
    "entropy": np.array([1, 1, 0, 0, 0.5, 0, 0]),
}


def on_grid_axes(u):
    """From (density, momentum, energy, field) in the frame of the wave."""
    return np.concatenate([u[:1], u[1:4] @ FRAME, u[4:5], u[5:] @ FRAME])


def errors(wave, snapshot):
    """The mean absolute error of each conserved variable, and the mean size of its wave."""
    field = np.array([1, R2, 0.5]) * (wave != "sound")
    speed = float(wave == "entropy")
    energy = 0.6 / (GAMMA - 1) + speed**2 / 2 + field @ field / 2
    background = on_grid_axes(np.array([1, speed, 0, 0, energy, *field]))
    eigenvector = on_grid_axes(np.insert(EIGENVECTORS[wave], 5, 0))
    phase = 2 * np.pi * sum(k * x for k, x in zip(FRAME[0], snapshot.centres(), strict=True))

    density = snapshot["dens"]
    velocity = [snapshot[f"vel{axis}"] for axis in "xyz"]
    fields = [snapshot[f"mag{axis}"] for axis in "xyz"] if wave != "sound" else []
    ordered = density * sum(v**2 for v in velocity) + sum(b**2 for b in fields)
    total = snapshot["pres"] / (GAMMA - 1) + ordered / 2
    state = [density, *(density * v for v in velocity), total, *fields]

    def mean(values):
        return snapshot.integral(np.abs(values)) / snapshot.integral(np.ones_like(density))

    waves = [AMPLITUDE * r * np.sin(phase) for r in eigenvector]
    found = [mean(u - u0 - du) for u, u0, du in zip(state, background, waves, strict=False)]
    return np.array(found), np.array([mean(du) for du in waves])
