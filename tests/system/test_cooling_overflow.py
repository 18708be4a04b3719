"""Numbers that are each finite must not add up to an infinite loss."""

import pytest


@pytest.mark.parametrize(
    "cooling",
    [
        {"table": [[1, 1e300], [10, 1]], "particle_weight": 1e-10},
        {"rate": 1, "floor": 1, "particle_weight": 1e-200},
    ],
)
def test_an_infinite_loss_is_refused(run, cooling):
    problem = {
        "physics": {"cooling": cooling},
        "mesh": {"cells": [16]},
        "initial": {"density": 1, "pressure": 2},
        "time": {"end": 1, "max_steps": 1},
    }
    assert "physics.cooling overflows at a temperature of 1" in run(problem, status=2).stderr
