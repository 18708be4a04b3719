"""Flows on the unit box whose behaviour is known, for tests of physics and refinement."""

import numpy as np

from measures import mean_size

QUIET = {"history": {"steps": 1}, "checkpoints": "none"}
# An Alfven wave of any size is an exact solution if it is circularly polarised (Toth 2000).
ALFVEN_AMPLITUDE = 0.1


def problem_of(equations, cells, initial, end):
    return {
        "physics": {"equations": equations}
        | ({"diffusivity": 0.01} if equations == "heat" else {}),
        "mesh": {"cells": list(cells)},
        "initial": initial,
        "solver": {"precision": "double"},
        "time": {"end": end},
        "output": QUIET,
    }


def stirred(equations, cells, steps):
    """A smooth periodic flow without symmetry, in which every variable varies along every axis."""
    x, y, z = (f"2*pi*{axis}" if n < len(cells) else "1" for n, axis in enumerate("xyz"))
    initial = {
        "density": f"1 + 0.3*sin({x} + 1)*cos({y} + {z})",
        "pressure": f"1 + 0.4*cos({x} - {y})*sin({z} + 2)",
        "velocity": [
            f"0.3 + 0.5*sin({x} + {y})",
            f"0.4*cos({x} - {z})",
            f"0.2*sin({y} + {z} - {x})",
        ],
    }
    if equations == "mhd":
        initial["magnetic"] = [0.5, 0.3, -0.2]
        initial["vector_potential"] = [
            f"0.03*sin({y} + {z})" if len(cells) > 1 else 0,
            f"0.04*cos({x} + {z})",
            f"0.05*sin({x} - {y})",
        ]
    if equations == "heat":
        initial = {"temperature": initial["density"]}
    return problem_of(equations, cells, initial, 100) | {"time": {"end": 100, "max_steps": steps}}


def alfven_wave(cells, end):
    """In 2D, along (1, 1) at unit speed."""
    phase, a = "2*pi*(x + y)", ALFVEN_AMPLITUDE
    initial = {
        "density": 1,
        "pressure": 0.5,
        "velocity": [
            f"{a}*sin({phase})/sqrt(2)",
            f"-{a}*sin({phase})/sqrt(2)",
            f"-{a}*cos({phase})",
        ],
        "magnetic": ["1/sqrt(2)", "1/sqrt(2)", f"{a}*cos({phase})"],
        "vector_potential": [0, 0, f"{a}*cos({phase})/(2*pi*sqrt(2))"],
    }
    return problem_of("mhd", [cells, cells], initial, end)


def alfven_wave_error(snapshot):
    x, y, _ = snapshot.centres()
    phase = 2 * np.pi * (x + y - np.sqrt(2) * snapshot.time)
    along_y = (1 + ALFVEN_AMPLITUDE * np.sin(phase)) / np.sqrt(2)
    along_z = ALFVEN_AMPLITUDE * np.cos(phase)
    return mean_size(snapshot, np.hypot(snapshot["magy"] - along_y, snapshot["magz"] - along_z))


def standing_sound(cells, end):
    """In 2D between walls, with unit speed of sound and so small that it is linear."""
    mode = "1e-6*cos(2*pi*x)*cos(pi*y)"
    initial = {"density": f"1 + {mode}", "pressure": f"3/5 + {mode}"}
    problem = problem_of("hydro", [cells, cells], initial, end)
    problem["mesh"]["boundary"] = "reflect"
    return problem


def standing_sound_errors(snapshot):
    """In each cell, over the amplitude."""
    x, y, _ = snapshot.centres()
    phase = np.pi * np.sqrt(5) * snapshot.time
    density = np.cos(2 * np.pi * x) * np.cos(np.pi * y) * np.cos(phase)
    speed = 2 / np.sqrt(5) * np.sin(2 * np.pi * x) * np.cos(np.pi * y) * np.sin(phase)
    return np.hypot(1e6 * (snapshot["dens"] - 1) - density, 1e6 * snapshot["velx"] - speed)


def sedov(dimensions, cells, width, end):
    """The part with positive coordinates of an explosion of unit energy, between walls."""
    pressure = f"1e-5 + 2/3*exp(-(r/{width})^2)/(sqrt(pi)*{width})^{dimensions}"
    problem = problem_of("hydro", [cells] * dimensions, {"density": 1, "pressure": pressure}, end)
    problem["mesh"]["boundary"] = "reflect"
    return problem


def refined_box(lower, upper, levels=1):
    """The `refinement` section for one fixed region."""
    return {"refinement": {"levels": levels, "regions": [{"lower": lower, "upper": upper}]}}


def following(variable, levels, threshold=0.1):
    """The `refinement` section that follows jumps."""
    criterion = {"jump": variable, "refine_above": threshold}
    return {"refinement": {"levels": levels, "criteria": [criterion]}}


def isothermal(problem, sound_speed=1):
    initial = {key: value for key, value in problem["initial"].items() if key != "pressure"}
    return problem | {
        "physics": problem["physics"] | {"sound_speed": sound_speed},
        "initial": initial,
    }


def magnetised(problem, field):
    return problem | {
        "physics": problem["physics"] | {"equations": "mhd"},
        "initial": problem["initial"] | {"magnetic": field},
    }


def widened(problem, dimensions):
    """A 1D problem on one patch of cubic cells across each further axis."""
    cells, across = problem["mesh"]["cells"][0], dimensions - 1
    mesh = {"cells": [cells] + [16] * across, "upper": [1] + [16 / cells] * across}
    return problem | {"mesh": problem["mesh"] | mesh}


def refined_slab(problem, lower, upper):
    """With one more level between two places along x."""
    across = len(problem["mesh"]["cells"]) - 1
    return problem | refined_box([lower] + [0] * across, [upper] + [1] * across)


# Ways to run a 1D problem of hydro that must not change its answer.
SETTINGS = {
    "1D": lambda problem: problem,
    "levels": lambda problem: refined_slab(problem, 0.3, 0.45),
    "2D-MHD": lambda problem: magnetised(widened(problem, 2), [1e-3, 0, 0]),
    "3D": lambda problem: widened(problem, 3),
}
