"""Dual energy must mend cold gas, and harm neither contacts nor shocks, in any frame."""

import numpy as np
import pytest

import flows
from measures import extremes, slow_on_cpu

DUAL = {"solver.dual_energy": True}
in_each_setting = pytest.mark.parametrize(
    "setting",
    [
        (slow_on_cpu if name == "3D" else pytest.param)(setting, id=name)
        for name, setting in flows.SETTINGS.items()
    ],
)


@in_each_setting
@pytest.mark.parametrize("speed", [3, 10, 100])
def test_a_contact_keeps_its_pressure(run, setting, speed):
    initial = {
        "density": "if(abs(x - 0.5) < 0.2, 100, 1)",
        "pressure": 1,
        "velocity": [speed, 0, 0],
    }
    last = run(setting(flows.problem_of("hydro", [128], initial, 1 / speed)), DUAL).last
    assert extremes(last["pres"]) == pytest.approx([1, 1], rel=0.01)


@in_each_setting
def test_a_smooth_compression_of_cold_gas_keeps_its_entropy(run, setting):
    initial = {"density": 1, "pressure": 1e-8, "velocity": ["sin(2*pi*x)/(2*pi)", 0, 0]}
    last = run(setting(flows.problem_of("hydro", [64], initial, 0.8)), DUAL).last
    entropy = last["pres"] / last["dens"] ** (5 / 3) / 1e-8
    assert last["dens"].max() > 3
    assert entropy.min() > 1 / 1.5
    assert entropy.max() < 1.5


@in_each_setting
@pytest.mark.parametrize("frame", [0, 40])
def test_colliding_streams_are_shocked_in_any_frame(run, setting, frame):
    initial = {"density": 1, "pressure": 1, "velocity": [f"{frame} + if(x < 0.5, 3, -3)", 0, 0]}
    problem = setting(flows.problem_of("hydro", [512], initial, 0.05))
    last = run(problem, DUAL | {"physics.gamma": 1.4}).last
    distance = np.abs(last.centres()[0] - 0.5) + 0 * last["dens"]
    between = (distance > 0.012) & (distance < 0.04)
    assert np.median(last["dens"][between]) == pytest.approx(4.144, rel=0.05)
    assert np.median(last["pres"][between]) == pytest.approx(12.86, rel=0.05)


def test_a_strong_shock_heats_gas_however_cold(run):
    """Noh's problem in 1D: four times the density, and a third of that as pressure."""
    initial = {"density": 1, "pressure": 1e-10, "velocity": [-1, 0, 0]}
    problem = flows.problem_of("hydro", [128], initial, 0.6)
    last = run(problem, DUAL | {"mesh.boundary.x": ["reflect", "outflow"]}).last
    assert np.median(last.uniform("dens")[5:22]) == pytest.approx(4, rel=0.02)
    assert np.median(last.uniform("pres")[5:22]) == pytest.approx(4 / 3, rel=0.02)
    assert last.uniform("pres")[40:] == pytest.approx(1e-10, rel=1e-3)
