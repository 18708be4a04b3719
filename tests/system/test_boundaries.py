"""Each boundary behaves as the larger box that it stands for."""

import numpy as np
import pytest

import flows
from measures import drift, fields

MESHES = [
    pytest.param({}, id="uniform"),
    pytest.param(flows.following("pressure", 2), id="adaptive"),
]


def centred_blast(equations, dimensions, cells, end):
    """In [-0.5, 0.5] along each axis, with any field along x."""
    initial = {"density": 1, "pressure": "1 + 5*exp(-(r/0.08)^2)"}
    if equations == "mhd":
        initial["magnetic"] = [1, 0, 0]
    problem = flows.problem_of(equations, [cells] * dimensions, initial, end)
    problem["mesh"] |= {"lower": [-0.5] * dimensions, "upper": [0.5] * dimensions}
    return problem


@pytest.mark.parametrize("side", [1, -1], ids=["lower-walls", "upper-walls"])
@pytest.mark.parametrize("equations", ["hydro", "mhd"])
@pytest.mark.parametrize(
    ("dimensions", "cells", "levels", "end"),
    [(1, 64, 0, 0.5), (2, 64, 0, 0.4), (2, 64, 2, 0.08), (3, 32, 0, 0.3), (3, 32, 1, 0.02)],
)
def test_a_corner_between_walls_equals_the_whole_box(
    run, dimensions, cells, levels, end, equations, side
):
    whole = centred_blast(equations, dimensions, cells, end)
    if levels:
        whole |= flows.following("pressure", levels)
    walls = {axis: "reflect" for axis in "xyz"[:dimensions]}
    if equations == "mhd":
        walls["x"] = "reflect_normal_field"
    corner = {"mesh.cells": [cells // 2] * dimensions, "mesh.boundary": walls}
    corner["mesh.lower" if side > 0 else "mesh.upper"] = [0] * dimensions

    found, expected = fields(run(whole, corner).last), fields(run(whole).last)
    half = slice(found.shape[-1], None) if side > 0 else slice(found.shape[-1])
    assert np.abs(found - expected[(..., *[half] * dimensions)]).max() < 1e-12


@pytest.mark.parametrize("mesh", MESHES)
@pytest.mark.parametrize("equations", ["hydro", "mhd"])
def test_nothing_passes_a_wall(run, equations, mesh):
    problem = centred_blast(equations, 2, 32, 0.4) | mesh
    problem["initial"]["pressure"] = "1 + 5*exp(-((x - 0.3)^2 + (y + 0.35)^2)/0.08^2)"
    problem["mesh"]["boundary"] = {"x": "reflect_normal_field", "y": "reflect"}
    history = run(problem).history
    assert drift(history, ["mass", "energy"]) < 1e-13
    assert history["div_b"].max() < 1e-12


@pytest.mark.parametrize("equations", ["hydro", "mhd"])
def test_a_periodic_box_has_no_special_place(run, equations):
    def moved_by(cells):
        x, y = f"(x + {cells}/32)", f"(y - {cells}/32)"
        pressure = f"1 + 5*exp(-(sin(pi*{x})^2 + sin(pi*{y})^2)/0.1)"
        problem = centred_blast(equations, 2, 32, 0.3)
        return fields(run(problem, {"initial.pressure": pressure}).last)

    assert np.abs(np.roll(moved_by(5), (-5, 5), axis=(1, 2)) - moved_by(0)).max() < 1e-12


@pytest.mark.parametrize("equations", ["hydro", "mhd"])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_a_uniform_flow_passes_outflow_boundaries_and_levels_unchanged(run, dimensions, equations):
    initial = {"density": 2, "pressure": 3, "velocity": [0.7, -0.4, 0.2]}
    if equations == "mhd":
        initial["magnetic"] = [0.5, -0.3, 0.8]
    problem = flows.problem_of(equations, [32, 16, 16][:dimensions], initial, 0.03)
    problem |= flows.refined_box([0] * dimensions, [0.1] * dimensions)
    first, last = run(problem, {"mesh.boundary": "outflow"}).snapshots
    assert np.abs(fields(last) - fields(first)).max() < 1e-13


@pytest.mark.parametrize("direction", [1, -1])
def test_a_shock_leaves_through_an_outflow_boundary(run, direction):
    """Mach 3, with supersonic gas behind it, so that nothing should come back."""
    behind = {"density": 27 / 7, "pressure": 31 / 3, "velocity": [direction * 2.629369, 0, 0]}
    initial = {"density": 1, "pressure": 1}
    initial["regions"] = [{"where": f"{direction}*(x - 0.5) < 0"} | behind]
    problem = flows.problem_of("hydro", [64], initial, 2)
    last = run(problem, {"physics.gamma": 1.4, "mesh.boundary": "outflow"}).last
    assert np.abs(last["dens"] / behind["density"] - 1).max() < 1e-3


@pytest.mark.parametrize(
    "mesh", [pytest.param({}, id="uniform"), pytest.param({"refinement.levels": 2}, id="adaptive")]
)
def test_a_field_loop_leaves_through_outflow_boundaries(run, mesh):
    settings = {"mesh.cells": [64, 32], "mesh.boundary": "outflow", "time.end": 0.7}
    settings |= {
        "solver.precision": "double",
        "initial.velocity": [2, 1.5, 0],
        "output": flows.QUIET,
    }
    file = "field_loop_amr.yaml" if mesh else "field_loop.yaml"
    outputs = run(file, settings | mesh)
    history = outputs.history
    assert history["magnetic_energy"][-1] < 1e-6 * history["magnetic_energy"][0]
    # The divergence is given as a share of the largest field, which is vanishing.
    inside = history["magnetic_energy"] > 0.01 * history["magnetic_energy"][0]
    assert history["div_b"][inside].max() < 1e-12
    assert np.abs(outputs.last["dens"] - 1).max() < 1e-5


@pytest.mark.parametrize("mesh", MESHES)
def test_an_mhd_blast_leaves_through_outflow_boundaries(run, mesh):
    problem = centred_blast("mhd", 2, 32, 0.8) | mesh
    outputs = run(problem, {"mesh.boundary": "outflow", "initial.magnetic": [0.8, 0.5, 0.3]})
    assert outputs.history["div_b"].max() < 1e-12
    assert np.abs(outputs.last["pres"] - 1).max() < 0.2
