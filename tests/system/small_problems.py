"""Problems that run in a moment, for tests of files, ranks and restarts rather than of physics."""

from typing import Any


def blast(dimensions: int = 2, equations: str = "hydro", levels: int = 0) -> dict[str, Any]:
    """An off-centre blast that drifts, with four snapshots. Its mesh changes if it has levels."""
    cells = {1: [128], 2: [64, 48], 3: [48, 32, 32]}[dimensions]
    distance = " + ".join(f"({axis} - 0.16)^2" for axis in "xyz"[:dimensions])
    end = {1: 0.06, 2: 0.03, 3: 0.006}[dimensions]
    problem: dict[str, Any] = {
        "physics": {"equations": equations},
        "mesh": {"cells": cells},
        "initial": {
            "density": "1 + 0.1*sin(2*pi*x)",
            "pressure": f"1 + 5*exp(-({distance})/0.04^2)",
            "velocity": [1, 0.5, 0.25],
        },
        "solver": {"precision": "double"},
        "time": {"end": end},
        "output": {"snapshots": {"every": end / 3}, "history": {"steps": 2}},
    }
    if equations == "mhd":
        problem["initial"]["magnetic"] = [0.5, 0.3, 0.1]
    if levels > 0:
        criterion = {"jump": "pressure", "refine_above": 0.1, "coarsen_below": 0.025}
        problem["refinement"] = {"levels": levels, "criteria": [criterion]}
    return problem


def endless() -> dict[str, Any]:
    """Runs until it is stopped, and writes little."""
    return blast(1) | {"time": {"end": 1e9}, "output": {"history": {"steps": 5}}}
