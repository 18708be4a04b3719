"""An isothermal gas, against exact solutions."""

import numpy as np
import pytest

import flows
from measures import drift, mean_size, order

MASS_AND_MOMENTUM = ("mass", "momentum_x", "momentum_y", "momentum_z")


@pytest.mark.parametrize("equations", ["hydro", "mhd"])
@pytest.mark.parametrize("riemann", [{}, {"solver.riemann": "hll"}], ids=["default", "hll"])
def test_colliding_streams_make_the_exact_shocks(run, equations, riemann):
    """Streams of speed u leave gas at rest with density M^2, where M - 1/M = u/c."""
    initial = {"density": 1, "velocity": ["if(x < 0.5, 3, -3)", 0, 0]}
    problem = flows.isothermal(flows.problem_of(equations, [512], initial, 0.25), sound_speed=2)
    last = run(problem, riemann | {"mesh.boundary": "outflow"}).last
    exact = np.where(np.abs(last.centres()[0] - 0.5) < 0.25, 4, 1)
    assert mean_size(last, last["dens"] - exact) < 0.015


@pytest.mark.parametrize("equations", ["hydro", "mhd"])
def test_a_shear_layer_at_rest_stays_sharp(run, equations):
    initial = {"density": 1, "velocity": [0, "if(x < 0.5, 1, -1)", 0]}
    last = run(flows.isothermal(flows.problem_of(equations, [32], initial, 1))).last
    assert np.abs(np.abs(last["vely"]) - 1).max() < 1e-13


def test_an_alfven_wave_converges_at_second_order(run):
    errors = [
        flows.alfven_wave_error(run(flows.isothermal(flows.alfven_wave(cells, 0.25))).last)
        for cells in (32, 64)
    ]
    assert order(*errors) > 1.8


def test_a_fast_wave_has_its_speed(run):
    """Across the field it travels at sqrt(c^2 + B^2/rho), here 5, and so returns after 0.2."""
    wave = "1e-6*sin(2*pi*x)"
    initial = {"density": f"1 + {wave}", "velocity": [f"5*{wave}", 0, 0]}
    initial["magnetic"] = [0, f"4*(1 + {wave})", 0]
    first, last = run(flows.isothermal(flows.problem_of("mhd", [128], initial, 0.2), 3)).snapshots
    assert mean_size(last, last["dens"] - first["dens"]) < 1e-9


def test_hlld_and_hll_agree_on_a_tube_with_every_wave(run):
    initial = {"density": 1, "magnetic": [2 / 3.545, 4 / 3.545, 2 / 3.545]}
    left = {"density": 1.08, "velocity": [1.2, 0.01, 0.5], "magnetic": [2 / 3.545, 1.016, 0.564]}
    initial["regions"] = [{"where": "x < 0.5"} | left]
    problem = flows.isothermal(flows.problem_of("mhd", [256], initial, 0.2))
    problem["mesh"]["boundary"] = "outflow"
    fine = run(problem, {"mesh.cells": [4096], "solver.riemann": "hll"}).last.uniform("magy")
    hlld, hll = (
        np.abs(
            run(problem, {"solver.riemann": name}).last.uniform("magy")
            - fine.reshape(256, -1).mean(1)
        ).mean()
        for name in ("hlld", "hll")
    )
    assert hlld < hll < 0.004


@pytest.mark.parametrize("equations", ["hydro", "mhd"])
@pytest.mark.parametrize("cells", [[48, 32], [32, 16, 16]])
def test_levels_and_local_steps_conserve(run, cells, equations):
    problem = flows.isothermal(flows.stirred(equations, cells, 2))
    history = run(problem | flows.refined_box([0] * len(cells), [0.1] * len(cells))).history
    assert drift(history, MASS_AND_MOMENTUM) < 1e-12
    assert history["div_b"].max() < 1e-12


@pytest.mark.parametrize("equations", ["hydro", "mhd"])
def test_odd_and_even_rows_stay_together_behind_a_shock(run, equations):
    behind = {"density": 36, "velocity": ["6 - 1/6", 0, 0]}
    initial = {"density": "1 + 1e-6*noise(1)", "regions": [behind | {"where": "x < 10"}]}
    problem = flows.isothermal(flows.problem_of(equations, [400, 16], initial, 370 / 6))
    last = run(problem, {"mesh.upper": [400, 16], "mesh.boundary.x": [behind, "outflow"]}).last
    density = last.uniform("dens")
    assert np.ptp(density, axis=0).max() < 1e-4 * density.max()
