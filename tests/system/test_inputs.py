"""Every problem in inputs/ runs."""

import numpy as np
import pytest
import yaml

from harness import INPUTS
from measures import ON_GPU, drift


def shortened(problem):
    """What makes a problem take a moment on one core. A GPU runs it as it is."""
    if ON_GPU:
        return {}
    cells = problem["mesh"]["cells"]
    if "driving" in problem.get("physics", {}):
        return {"time.max_steps": 10, "mesh.cells": [32] * 3}
    if "refinement" not in problem:
        return {"time.max_steps": 10} if len(cells) > 1 else {}
    if len(cells) == 3:
        return {"time.max_steps": 1, "mesh.cells": [16] * 3}
    return {"time.max_steps": 3}


@pytest.mark.parametrize("file", sorted(INPUTS.glob("*.yaml")), ids=lambda file: file.stem)
def test_a_shipped_problem_runs_and_keeps_its_invariants(run, file):
    problem = yaml.safe_load(file.read_text())
    outputs = run(file, shortened(problem) | {"output.checkpoints": "none"})
    history, last = outputs.history, outputs.last
    assert last.time > 0
    assert all(np.isfinite(last[name]).all() for name in last.variables)
    assert history["div_b"].max() < 1e-4
    assert last.levels.max() == problem.get("refinement", {}).get("levels", 0)
    for source in ("cooling_energy", "driving_energy"):
        history["energy"] -= history.get(source, 0)
    if "outflow" not in str(problem["mesh"].get("boundary")):
        keeps_no_energy = {"sound_speed", "gravity"} & set(problem.get("physics", {}))
        assert drift(history, ["mass" if keeps_no_energy else "energy"]) < 1e-4
