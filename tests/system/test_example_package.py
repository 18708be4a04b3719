"""The package of docs/adding-a-solver.md, in a copy of the program that lists it."""

import numpy as np
import pytest

import harness

WIND = {
    "physics": {"stopping_time": 0.01},
    "mesh": {"cells": [32, 32]},
    "initial": {"density": 2, "pressure": 1e-2, "velocity": [0.3, 0.4, 0]},
    "solver": {"precision": "double"},
    "time": {"end": 0.02},
    "output": {"history": {"steps": 1}},
}


@pytest.fixture(autouse=True)
def _program_with_drag(monkeypatch):
    program = harness.PROGRAM.parent / "tests" / "dispatch_with_drag"
    monkeypatch.setattr(harness, "PROGRAM", program)


def test_its_key_its_limit_on_the_step_and_its_column_work(run):
    history = run(WIND).history
    assert np.diff(history["time"]) == pytest.approx(0.001)
    assert history["momentum_x"][-1] == pytest.approx(0.6 * np.exp(-2), rel=1e-12)
    assert history["drag_energy"][-1] == pytest.approx(0.25 * (np.exp(-4) - 1), rel=1e-12)
    assert "physics.stopping_time" in run.program(["keys"]).stdout
    assert "physics.stopping_time" in run(WIND, {"physics.stopping_time": -1}, status=2).stderr


def test_its_state_survives_a_restart_with_levels_and_other_ranks(run):
    refined = {
        "refinement": {"levels": 1, "regions": [{"lower": [0, 0], "upper": [0.4, 0.4], "level": 1}]}
    }
    whole = run(WIND, refined)
    half = run(WIND, refined | {"time.max_steps": 7})
    rest = run(WIND, refined, ranks=2, output=half.directory, flags=["--restart", "auto"])
    assert list(rest.history["drag_energy"]) == list(whole.history["drag_energy"])
    assert whole.history["energy"] - whole.history["drag_energy"] == pytest.approx(0.265, rel=1e-13)
