"""Problems with self-gravity whose answers are known. G is 1 unless a problem says otherwise."""

import numpy as np
from scipy.integrate import solve_ivp

UNIT_G = {"self_gravity": {"G": 1}}
ISOTHERMAL = {"sound_speed": 1}
EVERY_STEP = {"history": {"steps": 1}, "checkpoints": "none"}
AMBIENT = 1e-9


def box(cells, half=1, boundary="diode", dimensions=3):
    """A cube around the origin."""
    return {
        "cells": [cells] * dimensions,
        "lower": [-half] * dimensions,
        "upper": [half] * dimensions,
        "boundary": boundary,
    }


def around(half, centre=(0, 0, 0), **more):
    """A region of refinement."""
    return {"lower": [c - half for c in centre], "upper": [c + half for c in centre]} | more


def ball(mass, radius, centre=(0, 0, 0), dx=0):
    """The density of a uniform sphere whose edge is spread over one cell, without gaining mass."""
    distance = "sqrt(" + " + ".join(f"({n} - {c})^2" for n, c in zip("xyz", centre, strict=True))
    volume = 4 / 3 * np.pi * radius * (radius**2 + dx**2 / 4)
    return f"{mass / volume}*max(0, min(1, 0.5 + ({radius} - {distance}))/{dx}))"


def still(mesh, density, refinement=None, physics=UNIT_G):
    """For the potential of a density alone."""
    problem = {
        "physics": ISOTHERMAL | physics,
        "mesh": mesh,
        "initial": {"density": density},
        "time": {"end": 0},
        "output": {"checkpoints": "none"},
    }
    return problem | ({"refinement": refinement} if refinement else {})


def accelerations(snapshot):
    """Minus the gradient of gpot within each patch, as (axis, leaf, z, y, x)."""
    potential = snapshot["gpot"].astype(float)
    sizes = (snapshot.boxes[:, :, 1] - snapshot.boxes[:, :, 0]) / snapshot.patch_cells
    return np.array(
        [
            -np.gradient(potential, axis=3 - axis, edge_order=2) / sizes[:, axis, None, None, None]
            for axis in range(snapshot.dimensions)
        ]
    )


def polytrope(cells_per_radius, velocity=0):
    """n = 1.5, with a mass and a radius of 1, in an atmosphere too thin to matter."""
    xi = np.linspace(1e-6, 3.653754, 400)
    theta = solve_ivp(
        lambda x, y: [y[1], -(max(y[0], 0) ** 1.5) - 2 * y[1] / x],
        (xi[0], xi[-1]),
        [1, 0],
        t_eval=xi,
        rtol=1e-10,
        atol=1e-12,
    ).y[0]
    rows = np.column_stack([xi / xi[-1], np.maximum(theta, 0)]).tolist()
    return {
        "tables": {"theta": {"rows": rows}},
        "formulas": {"star": "1.430175*theta(r)^1.5"},
        "physics": UNIT_G | {"gamma": 5 / 3},
        "mesh": box(4 * cells_per_radius, 2),
        "initial": {
            "density": "star + 1e-6",
            "pressure": "0.424217*star^(5/3) + 1e-6",
            "velocity": [velocity, 0, 0],
        },
        "output": EVERY_STEP,
    }


def sink_rows(outputs):
    """sinks.csv, as a structured array."""
    return np.atleast_1d(np.genfromtxt(outputs.directory / "sinks.csv", delimiter=",", names=True))


def vectors(rows, prefix=""):
    return np.column_stack([rows[prefix + axis] for axis in "xyz"])
