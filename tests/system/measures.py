"""Numbers that tests of physics take from a run."""

import numpy as np
import pytest

from harness import DEVICE

ON_GPU = DEVICE == "gpu"
CONSERVED = ("mass", "momentum_x", "momentum_y", "momentum_z", "energy")
DOUBLE = {"solver.precision": "double"}


def slow_on_cpu(*values, **options):
    """A case that always runs on a GPU, and on the CPU only with -m large."""
    return pytest.param(*values, marks=() if ON_GPU else pytest.mark.large, **options)


def mean_size(snapshot, values):
    """The mean of |values| over the box."""
    return snapshot.integral(np.abs(values)) / snapshot.integral(np.ones_like(values))


def radii(snapshot):
    """The distance of each cell from the origin."""
    return np.sqrt(sum(x**2 for x in snapshot.centres()[: snapshot.dimensions]))


def order(coarse_error, fine_error):
    """Of convergence, when the cells were halved."""
    return np.log2(coarse_error / fine_error)


def drift(history, columns=CONSERVED):
    """The largest change of any total, over the total. Momenta count against sqrt(mass energy)."""
    momentum = np.sqrt(history["mass"][0] * history["energy"][0]) or 1
    changes = [
        np.abs(history[name] - history[name][0]).max()
        / abs(momentum if name.startswith("momentum") else history[name][0])
        for name in columns
    ]
    return np.max(changes)  # Python's own max would lose a NaN.


def extremes(values):
    return [values.min(), values.max()]


def floor_share(history):
    """The larger of the shares of mass and of energy that floors have added."""
    return np.max([abs(history[f"floor_{n}"][-1]) / history[n][-1] for n in ("mass", "energy")])


def fields(snapshot):
    """All variables on the finest grid, as one array."""
    return np.array([snapshot.uniform(name) for name in snapshot.variables])


def block_mean(values, cells):
    """Averaged down to `cells` along every axis."""
    shape = [size for count in values.shape for size in (cells, count // cells)]
    return values.reshape(shape).mean(axis=tuple(range(1, len(shape), 2)))


def imbalance(history, total, scalars=()):
    """The largest change of the mass or the energy that no column accounts for, over that total."""
    parts = {f"{name}_mass" for name in scalars} | {"kinetic_energy", "magnetic_energy"}
    parts |= {"potential_energy"}
    signs = {name: -1 if name == "sink_mass" else 1 for name in history if name not in parts}
    added = [sign * history[name] for name, sign in signs.items() if name.endswith(f"_{total}")]
    return np.ptp(history[total] - sum(added)) / np.abs(history[total]).max()
