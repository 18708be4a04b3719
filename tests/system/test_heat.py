"""Heat diffusion against the decay of a Gaussian."""

import numpy as np
import pytest

import flows
from exact_solutions import spreading_gaussian
from measures import drift, mean_size, order, radii

WIDTH, END = 0.06, 0.1


def hot_spot(dimensions, cells):
    """A Gaussian in the corner of an insulated box of side 1/2."""
    initial = {"temperature": f"1 + exp(-r^2/(2*{WIDTH}^2))"}
    problem = flows.problem_of("heat", [cells] * dimensions, initial, END)
    problem["mesh"] |= {"upper": [0.5] * dimensions, "boundary": "reflect"}
    return problem


def error(snapshot, width=WIDTH):
    """Over the heat in the spot."""
    exact = spreading_gaussian(radii(snapshot), snapshot.time, snapshot.dimensions, width, 0.01)
    return mean_size(snapshot, snapshot["temp"] - 1 - exact) / mean_size(snapshot, exact)


def test_the_shipped_gaussian_decays_as_it_should(run):
    assert error(run("heat_gaussian.yaml").last, width=0.05) < 2e-3


@pytest.mark.parametrize(("dimensions", "cells"), [(1, 32), (2, 32), (3, 16)])
def test_a_gaussian_converges_at_second_order(run, dimensions, cells):
    runs = [run(hot_spot(dimensions, count)) for count in (cells, 2 * cells)]
    assert order(*(error(outputs.last) for outputs in runs)) > 1.8
    assert drift(runs[1].history, ["energy"]) < 1e-13


@pytest.mark.parametrize("stepping", ["local", "global"])
@pytest.mark.parametrize("dimensions", [1, 2])
def test_a_gaussian_converges_at_second_order_across_levels(run, dimensions, stepping):
    mesh = flows.refined_box([0] * dimensions, [0.125] * dimensions)
    runs = [run(hot_spot(dimensions, n) | mesh, {"time.stepping": stepping}) for n in (64, 128)]
    assert order(*(error(outputs.last) for outputs in runs)) > 1.8
    assert drift(runs[1].history, ["energy"]) < 1e-12


@pytest.mark.parametrize(("dimensions", "levels"), [(1, 3), (2, 2), (3, 1)])
def test_a_mesh_that_follows_the_heat_conserves_it_and_beats_its_root_grid(run, dimensions, levels):
    criterion = {"value": "temperature", "refine_above": 1.002, "coarsen_below": 1.001}
    problem = hot_spot(dimensions, 32)
    outputs = run(problem | {"refinement": {"levels": levels, "criteria": [criterion]}})
    assert len(set(outputs.history["patches"])) > 1
    assert drift(outputs.history, ["energy"]) < 1e-12
    assert error(outputs.last) < 0.5 * error(run(problem).last)


@pytest.mark.parametrize("dimensions", [1, 2])
def test_heat_makes_no_new_extremes_across_levels(run, dimensions):
    problem = hot_spot(dimensions, 32) | flows.refined_box([0] * dimensions, [0.1] * dimensions, 2)
    temperature = run(problem, {"initial.temperature": "noise(1)", "time.end": 0.02}).last["temp"]
    assert np.abs(temperature).max() < 1
