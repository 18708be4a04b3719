"""Every problem in inputs/ runs."""

import numpy as np
import pytest
import yaml

from harness import INPUTS
from measures import ON_GPU, imbalance


def shortened(problem):
    """What makes a problem take a moment on one core. A GPU keeps its mesh."""
    if ON_GPU:
        return {"time.max_steps": 10 if "self_gravity" in problem.get("physics", {}) else 200}
    cells = problem["mesh"]["cells"]
    if "driving" in problem.get("physics", {}):
        return {"time.max_steps": 10, "mesh.cells": [32] * 3}
    if "self_gravity" in problem.get("physics", {}):
        return {"time.max_steps": 1, "mesh.cells": [16] * 3, "refinement.levels": 1}
    if "refinement" not in problem:
        return {"time.max_steps": 10} if len(cells) > 1 else {}
    if len(cells) == 3:
        # Sources and small clouds need the cells that they have.
        shrinks = not {"sources", "frame"} & set(problem.get("physics", {}))
        return {"time.max_steps": 1} | (
            {"mesh.cells": [16] * 3} if shrinks else {"time.stepping": "global"}
        )
    return {"time.max_steps": 3}


@pytest.mark.parametrize("file", sorted(INPUTS.glob("*.yaml")), ids=lambda file: file.stem)
def test_a_shipped_problem_runs_and_keeps_its_invariants(run, file):
    problem = yaml.safe_load(file.read_text())
    outputs = run(file, shortened(problem) | {"output.checkpoints": "none"})
    # A sum such as `cold_mass` is no term of a budget.
    sums = problem.get("output", {}).get("history", {}).get("sums", {})
    history = {name: column for name, column in outputs.history.items() if name not in sums}
    last = outputs.last
    assert last.time > 0
    assert all(np.isfinite(last[name]).all() for name in last.variables)
    assert history["div_b"].max() < 1e-4
    physics = problem.get("physics", {})
    if "self_gravity" not in physics:  # A collapse needs its levels only late.
        assert last.levels.max() == problem.get("refinement", {}).get("levels", 0)
    if "dens" in last.variables:
        assert imbalance(history, "mass", physics.get("scalars", [])) < 1e-4
    if "sound_speed" not in physics:
        assert imbalance(history, "energy") < 1e-4
