"""Solutions in closed form, against which runs are measured."""

import numpy as np


def sod_density(x, time, gamma=1.4):
    """Gas at rest, (density, pressure) = (1, 1) left of x = 0.5 and (0.125, 0.1) right of it."""
    rho_r, p_r, c_l = 0.125, 0.1, np.sqrt(gamma)
    mu = (gamma - 1) / (gamma + 1)

    def speed_behind_fan(p):
        return 2 * c_l / (gamma - 1) * (1 - p ** ((gamma - 1) / (2 * gamma)))

    def speed_behind_shock(p):
        return (p - p_r) * np.sqrt((1 - mu) / (rho_r * (p + mu * p_r)))

    low, high = p_r, 1.0
    for _ in range(60):
        p = (low + high) / 2
        low, high = (p, high) if speed_behind_fan(p) > speed_behind_shock(p) else (low, p)
    contact = speed_behind_shock(p)
    shocked = rho_r * (p + mu * p_r) / (p_r + mu * p)
    shock = contact * shocked / (shocked - rho_r)

    speed = (x - 0.5) / time
    in_fan = np.clip(1 - mu - mu * speed / c_l, p ** ((gamma - 1) / (2 * gamma)), 1)
    return np.select(
        [speed < contact, speed < shock], [in_fan ** (2 / (gamma - 1)), shocked], rho_r
    )


class Sedov:
    """Unit energy released at a point in cold gas of unit density (Kamm & Timmes 2007)."""

    def __init__(self, dimensions, gamma=5 / 3):
        n, g = dimensions, gamma
        self.dimensions = n
        # The similarity variable, from the centre to the shock. The profile starts steeply.
        centre, shock = 2 / ((n + 2) * g), 4 / ((n + 2) * (g + 1))
        v = centre + (shock - centre) * np.linspace(0.02, 1, 20000) ** 8
        e = 1 + n * (g - 1) / 2
        x1 = v / shock
        x2 = (v - centre) / (shock - centre)
        x3 = (1 - e * v) / (1 - e * shock)
        x4 = (1 - (n + 2) * v / 2) / (1 - (n + 2) * shock / 2)
        a0, a2, a5 = 2 / (n + 2), (1 - g) / (2 * (g - 1) + n), -2 / (2 - g)
        a1 = (n + 2) * g / (2 * e) * (2 * n * (2 - g) / (g * (n + 2) ** 2) - a2)
        a3, a4 = n / (2 * (g - 1) + n), (n + 2) / (2 - g) * a1

        # For a shock of unit radius and unit speed.
        self.radii = x1**-a0 * x2**-a2 * x3**-a1
        self.densities = (g + 1) / (g - 1) * x2**a3 * x3**a4 * x4**a5
        speeds = 2 / (g + 1) * x1 * self.radii
        pressures = 2 / (g + 1) * x1 ** (a0 * n) * x3 ** (a4 - 2 * a1) * x4 ** (1 + a5)
        self.energy = self.integral(self.densities * speeds**2 / 2 + pressures / (g - 1))

    def integral(self, values):
        """Over the ball within the shock."""
        volumes = {2: np.pi, 3: 4 * np.pi / 3}[self.dimensions] * self.radii**self.dimensions
        return values[0] * volumes[0] + (np.diff(volumes) * (values[1:] + values[:-1]) / 2).sum()

    def shock_radius(self, time):
        power = 2 / (self.dimensions + 2)
        return (time / power / np.sqrt(self.energy)) ** power

    def density(self, radius, time):
        return np.interp(radius / self.shock_radius(time), self.radii, self.densities, right=1)


def spreading_gaussian(radius, time, dimensions, width, diffusivity):
    """What becomes of exp(-radius^2 / (2 width^2))."""
    variance = width**2 + 2 * diffusivity * time
    return (width**2 / variance) ** (dimensions / 2) * np.exp(-(radius**2) / (2 * variance))
