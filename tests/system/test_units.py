"""Problems in physical units, and the sums that a user asks for."""

import numpy as np
import pytest
import yaml

import flows
from results import differing_results

PARSEC, MYR, SUN, PROTON, BOLTZMANN = (
    3.0856775814913674e18,
    3.15576e13,
    1.98841e33,
    1.67262192369e-24,
    1.380649e-16,
)


def test_a_magnetised_box_has_its_cgs_values_in_single_precision(run):
    initial = {
        "density": "1e-24 g/cm^3",
        "temperature": "1e4 K",
        "velocity": ["10 km/s", 0, 0],
        "magnetic": [0, "1 µG", 0],
    }
    problem = flows.problem_of("mhd", [16], initial, "1 Myr")
    outputs = run(problem, {"mesh.upper": ["10 pc"], "solver.precision": "single"})
    resolved = yaml.safe_load((outputs.directory / "problem.yaml").read_text())
    assert resolved["units"] == {"length": "1 pc", "time": "1 Myr", "mass": "1 Msun"}
    assert "in units of pc, Myr, Msun" in outputs.stdout
    history, last = outputs.history, outputs.last
    assert (history["time"][-1], last.time) == (1, MYR)
    assert history["magnetic_energy"][-1] / 10 * SUN / PARSEC / MYR**2 == pytest.approx(
        3.979e-14, 1e-4, 0
    )
    np.testing.assert_allclose(last["magy"], 1e-6, rtol=1e-6)
    np.testing.assert_allclose(last["pres"], 1e-20 * BOLTZMANN / (0.6 * PROTON), 1e-5)
    np.testing.assert_allclose(last["velx"], 1e6, rtol=1e-6)


def test_a_restart_refuses_other_scalars_columns_or_gas_by_name(run):
    problem = flows.stirred("hydro", [16], 1) | {"output": {}}
    problem["physics"]["scalars"] = ["dye"]
    resumed = {"flags": ["--restart", "auto"], "output": run(problem).directory, "status": 2}
    for overrides, message in [
        ({"physics.scalars": ["ink"]}, "physics.scalars = [ink], but"),
        ({"initial.dye": 1}, "initial.dye, with its regions"),
        ({"solver.dual_energy": True}, "solver.dual_energy = true, but"),
        ({"output.history.sums": {"more": 1}}, "output.history.sums = {more}, but"),
        ({"physics.sound_speed": 1, "initial.pressure": "null"}, "has physics.gamma = 1.66"),
    ]:
        assert message in run(problem, overrides, **resumed).stderr


def test_the_choice_of_units_changes_no_physical_value(run):
    shortened = {
        "mesh.cells": [16] * 3,
        "refinement": "null",
        "time.end": "40 kyr",
        "constants.width": "8 pc",
        "solver.precision": "double",
    }
    one = run("supernova.yaml", shortened).history
    other = run(
        "supernova.yaml", shortened | {"units": "{length: 2 pc, time: 8 kyr, mass: 5 Msun}"}
    ).history
    assert one["cooling_energy"][-1] < -1e-3 * one["energy"][0]
    np.testing.assert_allclose(other["time"] * 8, one["time"], rtol=1e-10)
    for column, unit in [("cooling_energy", 5 / 16), ("radial_momentum", 5 / 4)]:
        np.testing.assert_allclose(other[column] * unit, one[column], rtol=1e-8)


@pytest.mark.parametrize("precision", ["single", "double"])
def test_the_users_sums_are_integrals_and_the_same_on_any_ranks(run, precision):
    problem = flows.stirred("mhd", [32, 32], 3) | flows.refined_box([0, 0], [0.4, 0.4])
    sums = {"dense": "density * (density > 1.1)", "moment": "x * pressure", "finest": "level == 1"}
    overrides = {"output.history.sums": sums, "solver.precision": precision}
    outputs = run(problem, overrides)
    history, last = outputs.history, outputs.last
    assert list(history)[-3:] == list(sums)
    density = last["dens"].astype(float)
    assert history["dense"][-1] == pytest.approx(last.integral(density * (density > 1.1)), 1e-12)
    assert history["moment"][-1] == pytest.approx(
        last.integral(last.centres()[0] * last["pres"]), 1e-6
    )
    assert history["finest"][-1] == 0.25
    assert differing_results(outputs.directory, run(problem, overrides, ranks=3).directory) == []
