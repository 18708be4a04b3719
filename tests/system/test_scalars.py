"""Passive scalars follow the mass, on any mesh."""

import numpy as np
import pytest

import flows
from measures import drift, extremes, fields, mean_size, order
from results import differing_results
from small_problems import blast

SCALARS = {"physics.scalars": ["one", "dye"], "initial.one": 1, "initial.dye": "x + y < 0.36"}


@pytest.mark.parametrize(
    ("dimensions", "equations", "levels"),
    [(1, "hydro", 3), (2, "hydro", 2), (2, "mhd", 2), (3, "mhd", 1)],
)
def test_scalars_keep_their_bounds_and_mass_in_an_adaptive_blast(
    run, dimensions, equations, levels
):
    dye = {"initial.dye": "x < 0.18"} if dimensions == 1 else {}
    outputs = run(blast(dimensions, equations, levels), SCALARS | dye)
    for snapshot in outputs.snapshots:
        assert np.abs(snapshot["one"] - 1).max() < 1e-14
        assert np.abs(snapshot["dye"] - 0.5).max() < 0.501
    assert drift(outputs.history, ["one_mass", "dye_mass"]) < 1e-12


@pytest.mark.parametrize("cells", [[64], [32, 32], [16, 16, 16]])
def test_a_scalar_is_carried_at_second_order(run, cells):
    phase = " + ".join("xyz"[: len(cells)])
    initial = {"density": 2, "pressure": 0.1, "velocity": [1, -1, 1], "dye": f"sin(2*pi*({phase}))"}
    errors = []
    for factor in (1, 2):
        problem = flows.problem_of("hydro", [factor * n for n in cells], initial, 0.25)
        last = run(problem, {"physics.scalars": ["dye"]}).last
        moved = sum(last.centres()[: len(cells)]) - 0.25 * (len(cells) % 2)
        errors.append(mean_size(last, last["dye"] - np.sin(2 * np.pi * moved)))
    assert order(*errors) > 1.7


@pytest.mark.parametrize(
    ("cells", "patch"), [([80, 80], 40), ([48, 48, 48], 24), ([80, 80, 80], 40)]
)
def test_scalars_change_nothing_else_and_no_bit_with_patch_size(run, cells, patch):
    problem = flows.stirred("hydro", cells, 3)
    problem["mesh"]["boundary"] = {"x": ["reflect", "outflow"]}
    small, large = (fields(run(problem, SCALARS | {"mesh.patch": n}).last) for n in (16, patch))
    assert np.array_equal(small, large)
    assert np.abs(small[:5] - fields(run(problem).last)).max() < 1e-13


def test_ranks_change_no_bit_with_scalars_gravity_inflow_and_dual_energy(run):
    problem = blast(2, "mhd", levels=2)
    inflow = {"density": "1 + t", "pressure": 1, "velocity": [1, 0, 0], "magnetic": [0.5, "y", 0]}
    problem["mesh"]["boundary"] = {"x": [inflow | {"one": 1}, "outflow"], "y": "reflect"}
    settings = SCALARS | {"physics.gravity": ["sin(x + t)", -1, 0], "solver.dual_energy": True}
    alone = run(problem, settings)
    assert differing_results(alone.directory, run(problem, settings, ranks=3).directory) == []
    assert np.abs(alone.last["one"] - 1).max() < 1e-14
    assert alone.history["div_b"].max() < 1e-12


def marked_cloud(equations, cells):
    """Of contrast 100, carried along the diagonal."""
    inside = " + ".join(f"({axis} - 0.5)^2" for axis in "xyz"[: len(cells)]) + " < 0.15^2"
    initial = {"density": f"if({inside}, 100, 1)", "pressure": 0.1, "velocity": [10, 10, -10]}
    problem = flows.problem_of(equations, cells, initial | {"cloud": inside}, 0.05)
    problem["physics"] |= {"gamma": 1.4, "scalars": ["cloud"]}
    return problem


@pytest.mark.parametrize(
    ("equations", "cells", "levels", "excess"),
    [
        ("hydro", [64], 0, 1e-6),
        ("hydro", [64, 64], 0, 1e-6),
        ("mhd", [32, 32, 32], 0, 1e-6),
        ("hydro", [32, 32], 2, 1e-3),
    ],
)
def test_the_mark_of_a_dense_cloud_stays_a_fraction(run, equations, cells, levels, excess):
    mesh = flows.following("density", levels) if levels else {}
    outputs = run(marked_cloud(equations, cells) | mesh, {"output.snapshots.every": 0.01})
    for snapshot in outputs.snapshots:
        assert extremes(snapshot["cloud"]) == pytest.approx([0.5, 0.5], abs=0.5 + excess)
    assert outputs.last["cloud"].max() > 0.9
    assert drift(outputs.history, ["cloud_mass"]) < 1e-12


LAYERS = {"initial.a": "x < 0.5", "initial.b": "0.5 <= x and x < 0.53", "initial.c": "x >= 0.53"}
FRACTIONS = LAYERS | {"physics.scalars": ["a", "b", "c"], "physics.fractions": ["a", "b", "c"]}


@pytest.mark.parametrize(
    ("equations", "cells", "mesh"),
    [
        ("hydro", [128], {}),
        ("mhd", [32, 32], flows.following("density", 2, 0.03)),
        ("hydro", [32, 16, 16], flows.refined_box([0] * 3, [0.4] * 3)),
    ],
)
def test_fractions_keep_their_sum_and_each_its_mass(run, equations, cells, mesh):
    outputs = run(flows.stirred(equations, cells, 4 if mesh else 200) | mesh, FRACTIONS)
    last = outputs.last
    assert np.abs(last["a"] + last["b"] + last["c"] - 1).max() < 1e-13
    assert min(last[name].min() for name in "abc") > -1e-3
    assert drift(outputs.history, ["a_mass", "b_mass", "c_mass"]) < 1e-12


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"initial.c": "x > 0.6"}, "do not sum to 1 in"),
        ({"physics.fractions": ["a", "d"]}, "physics.scalars has no such name"),
        ({"physics.fractions": ["a", "a"]}, "in the list twice"),
        ({"mesh.boundary.x": [{"density": 1, "pressure": 1, "a": 0.5}, "outflow"]}, "sum to"),
        ({"mesh.boundary.x": [{"density": 1, "pressure": 1, "a": "1 - t"}, "outflow"]}, "sum to"),
    ],
)
def test_fractions_that_cannot_sum_to_one_are_refused(run, settings, message):
    assert message in run(flows.stirred("hydro", [128], 1), FRACTIONS | settings, status=2).stderr
