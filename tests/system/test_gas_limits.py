"""`physics.limits` and the ceiling of cooling."""

import numpy as np
import pytest

import flows
from measures import imbalance


@pytest.mark.parametrize("features", ["", "levels dual", "isothermal"])
def test_limits_bound_the_density_and_the_speeds_and_are_recorded(run, features):
    initial = {
        "density": 1,
        "pressure": 0.1,
        "velocity": ["if(x < 0.5, -9, 9)", 0, 0],
        "magnetic": [2, 0, 0],
        "dye": 0.5,
    }
    problem = flows.problem_of("mhd", [128], initial, 0.02)
    problem["physics"] |= {
        "limits": {"least_density": 0.01, "largest_speed": 8},
        "scalars": ["dye"],
    }
    if "levels" in features:
        problem |= flows.following("density", 2)
        problem["solver"]["dual_energy"] = True
    outputs = run(flows.isothermal(problem, 0.3) if "isothermal" in features else problem)
    last, history = outputs.last, outputs.history
    assert np.abs(last["velx"]).max() == pytest.approx(8)
    assert last["dens"].min() == pytest.approx(2**2 / 8**2)
    assert last["dye"] == pytest.approx(0.5)
    assert history["floor_mass"][-1] > 1e-3
    assert imbalance(history, "mass", ["dye"]) < 1e-13
    assert "isothermal" in features or imbalance(history, "energy") < 1e-13
    assert any("physics.limits" in warning for warning in outputs.warnings)


def test_a_void_no_longer_sets_the_step(run):
    problem = flows.problem_of(
        "hydro", [64], {"density": "if(x < 0.5, 1, 1e-8)", "pressure": 1}, 0.05
    )
    outputs = run(problem, {"physics.limits": {"least_density": 0.01}})
    assert outputs.last["dens"].min() == pytest.approx(0.01)
    assert outputs.summary["steps"] < 60


def test_gas_above_the_ceiling_does_not_cool(run):
    problem = flows.problem_of("hydro", [16], {"density": 1, "temperature": 1}, 1)
    problem["physics"]["cooling"] = {"rate": 0.3, "floor": 0.1}
    for ceiling, temperature in ((0.999, 1), (1, 1), (1.05, 0.8)):
        last = run(problem, {"physics.cooling.ceiling": ceiling}).last
        assert last["pres"] == pytest.approx(temperature)
