"""Changes of level and of substep cost no order of accuracy, and lose no signal."""

import numpy as np
import pytest

import flows
import linear_waves
from exact_solutions import Sedov, sod_density
from measures import drift, mean_size, order, radii, slow_on_cpu

STEPPINGS = ["local", "global"]


@pytest.mark.parametrize("stepping", STEPPINGS)
def test_an_alfven_wave_converges_across_levels(run, stepping):
    mesh = flows.refined_box([0.25, 0.25], [0.75, 0.5])
    runs = [
        run(flows.alfven_wave(cells, 0.35) | mesh, {"time.stepping": stepping})
        for cells in (64, 128)
    ]
    assert (runs[1].summary["saved_updates"] > 0) == (stepping == "local")
    assert order(*(flows.alfven_wave_error(outputs.last) for outputs in runs)) > 1.8


@pytest.mark.parametrize(
    ("wave", "cells"),
    [("sound", 32), ("fast", 32), *(slow_on_cpu(w, 64) for w in ("sound", "fast"))],
)
def test_an_oblique_wave_converges_across_levels_in_3d(run, wave, cells):
    errors = []
    for count in (cells, 2 * cells):
        settings = {"mesh.cells": [count, count // 2, count // 2], "output.checkpoints": "none"}
        settings |= flows.refined_box([0, 0, 0], [1.5, 1.5, 1.5])
        last = run(f"linear_wave_{wave}.yaml", settings).last
        errors.append(np.linalg.norm(linear_waves.errors(wave, last)[0]))
    assert order(*errors) > 1.8


def test_a_wave_converges_across_substeps_on_one_level(run):
    """A light layer, in which sound is fast, is carried once round the box."""
    errors = []
    for cells in (256, 512):
        initial = {"density": "exp(-2*(1 + cos(2*pi*x)))", "pressure": 1, "velocity": [1, 0, 0]}
        outputs = run(flows.problem_of("hydro", [cells], initial, 1), {"time.stepping": "local"})
        assert outputs.summary["saved_updates"] > 0
        first, last = outputs.snapshots
        errors.append(mean_size(last, last["dens"] - first["dens"]))
    assert order(*errors) > 1.8


@pytest.mark.parametrize("stepping", STEPPINGS)
@pytest.mark.parametrize(
    "lower", [[0, 0], [0.75, 0.75], [0.25, 0.5]], ids=["low", "high", "inside"]
)
def test_a_refined_corner_between_walls_converges_like_the_inside(run, lower, stepping):
    mesh = flows.refined_box(lower, [x + 0.25 for x in lower])
    everywhere, refined = [], []
    for cells in (64, 128):
        last = run(flows.standing_sound(cells, 0.3) | mesh, {"time.stepping": stepping}).last
        errors = flows.standing_sound_errors(last)
        everywhere.append(mean_size(last, errors))
        refined.append(errors[last.levels == 1].mean())
    assert order(*everywhere) > 1.8
    assert order(*refined) > 1.8


def test_adaptive_sod_is_nearly_as_accurate_as_its_finest_grid(run):
    def error(settings):
        last = run("sod.yaml", settings).last
        return mean_size(last, last["dens"] - sod_density(last.centres()[0], last.time))

    assert error(flows.following("density", 3, 0.005)) < 1.5 * error({"mesh.cells": [2048]})


@pytest.mark.parametrize(
    ("dimensions", "cells", "end"), [(2, 64, 0.2), slow_on_cpu(3, 32, 0.2)], ids=["2d", "3d"]
)
def test_adaptive_sedov_is_nearly_as_accurate_as_its_finest_grid(run, dimensions, cells, end):
    width, exact = 2 / (4 * cells), Sedov(dimensions)
    uniform = run(flows.sedov(dimensions, 4 * cells, width, end))
    adaptive = run(flows.sedov(dimensions, cells, width, end) | flows.following("pressure", 2, 0.5))
    errors = [
        mean_size(last, last["dens"] - exact.density(radii(last), end))
        for last in (adaptive.last, uniform.last)
    ]
    assert errors[0] < 1.5 * errors[1]
    assert adaptive.summary["cell_updates"] < 0.5 * uniform.summary["cell_updates"]


@pytest.mark.parametrize(
    ("dimensions", "cells", "levels"),
    [(1, 512, 0), (1, 128, 3), (2, 128, 0), (2, 32, 2), slow_on_cpu(3, 32, 2)],
)
def test_a_violent_blast_wakes_the_patches_that_it_reaches(run, dimensions, cells, levels):
    initial = {"density": 1, "pressure": "if(r < 0.05, 1e8, 1)"}
    end = {1: 1.5e-4, 2: 3e-4, 3: 6e-4}[dimensions]
    problem = flows.problem_of("hydro", [cells] * dimensions, initial, end)
    problem["mesh"]["boundary"] = "reflect"
    if levels:
        problem |= flows.following("pressure", levels)
    local, together = (run(problem, {"time.stepping": stepping}) for stepping in STEPPINGS)
    shocks = [radii(last)[last["dens"] > 2].max() for last in (local.last, together.last)]
    assert 0.4 < shocks[1] < 0.95
    assert shocks[0] == pytest.approx(shocks[1], abs=1.001 / (cells << levels))
    assert local.summary["saved_updates"] > 0
    assert drift(local.history, ["mass", "energy"]) < 1e-12
