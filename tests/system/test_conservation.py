"""Mass, momentum and energy change only by rounding, and the field has no divergence."""

import numpy as np
import pytest

import flows
from measures import DOUBLE, drift, slow_on_cpu
from small_problems import blast

EVERY_STEP = {"output": flows.QUIET}


@pytest.mark.parametrize("riemann", [{}, {"solver.riemann": "hll"}], ids=["default", "hll"])
@pytest.mark.parametrize("equations", ["hydro", "mhd"])
@pytest.mark.parametrize(("cells", "steps"), [([64], 500), ([48, 32], 200), ([32, 16, 16], 50)])
def test_a_uniform_mesh_conserves(run, cells, steps, equations, riemann):
    history = run(flows.stirred(equations, cells, steps), riemann).history
    assert drift(history) < 1e-13
    assert history["div_b"].max() < 1e-12


def test_shocks_conserve(run):
    history = run("orszag_tang.yaml", DOUBLE | {"mesh.cells": [64, 64]}).history
    assert drift(history) < 1e-13
    assert history["div_b"].max() < 1e-12


def test_single_precision_conserves_to_its_own_rounding(run):
    history = run("orszag_tang.yaml", {"mesh.cells": [64, 64]}).history
    assert drift(history) < 10 * np.finfo(np.float32).eps
    assert history["div_b"].max() < 100 * np.finfo(np.float32).eps


@pytest.mark.parametrize("stepping", ["local", "global"])
@pytest.mark.parametrize("equations", ["hydro", "mhd"])
@pytest.mark.parametrize(
    ("dimensions", "levels", "end"),
    [(1, 4, 0.3), (2, 2, 0.15), (3, 1, 0.03), slow_on_cpu(3, 2, 0.1)],
)
def test_a_moving_mesh_conserves(run, dimensions, levels, end, equations, stepping):
    settings = EVERY_STEP | {"time": {"end": end, "stepping": stepping}}
    history = run(blast(dimensions, equations, levels), settings).history
    assert len(set(history["patches"])) > 1
    assert drift(history) < 1e-12
    assert history["div_b"].max() < 1e-12


@pytest.mark.parametrize("precision", ["double", "single"])
def test_a_mesh_that_follows_the_field_loop_keeps_it_free_of_divergence(run, precision):
    settings = {"solver.precision": precision, "mesh.cells": [64, 32], "time.end": 0.25}
    outputs = run("field_loop_amr.yaml", EVERY_STEP | settings)
    history = outputs.history
    changes = np.diff(history["patches"])
    assert changes.min() < 0 < changes.max()
    assert history["div_b"].max() < {"double": 1e-12, "single": 1e-4}[precision]
    assert 0.95 < history["magnetic_energy"][-1] / history["magnetic_energy"][0] < 1
    # A divergence would feed the third component.
    assert not outputs.last["magz"].any()


@pytest.mark.parametrize("equations", ["hydro", "mhd"])
def test_local_steps_on_an_unrefined_mesh_conserve_and_save_updates(run, equations):
    problem = blast(2, equations) | {"mesh": {"cells": [128, 128]}} | EVERY_STEP
    problem["initial"]["density"] = "1 - 0.99*exp(-((x - 0.2)^2 + (y - 0.2)^2)/0.1^2)"
    problem["initial"]["pressure"] = "1 + 0.1*sin(2*pi*y)"
    local, together = (run(problem, {"time.stepping": mode}) for mode in ("local", "global"))
    assert drift(local.history) < 1e-12
    assert local.history["div_b"].max() < 1e-12
    assert local.summary["cell_updates"] < 0.7 * together.summary["cell_updates"]
    assert np.abs(local.last["dens"] - together.last["dens"]).mean() < 1e-4
