"""The mesh is where criteria and regions ask for it, at any depth."""

import numpy as np
import pytest

import flows
from measures import drift


def resting(cells, density=1, end=0.01):
    return flows.problem_of("hydro", cells, {"density": density, "pressure": 1}, end)


def by(*criteria, levels):
    return {"refinement": {"levels": levels, "criteria": list(criteria)}}


def level_at(snapshot, *point):
    boxes = snapshot.boxes[:, : len(point)]
    (leaf,) = np.flatnonzero(((boxes[..., 0] <= point) & (point < boxes[..., 1])).all(axis=1))
    return snapshot.levels[leaf]


def test_a_value_refines_where_it_is_exceeded_and_not_far_from_there(run):
    criterion = {"value": "density*pressure", "refine_above": 1.5, "coarsen_below": 1.2}
    problem = resting([256], "1 + exp(-((x - 0.3)/0.02)^2)") | by(criterion, levels=3)
    for snapshot in run(problem).snapshots:
        assert set(snapshot.levels[(snapshot["dens"] > 1.5).any(axis=(1, 2, 3))]) == {3}
        assert level_at(snapshot, 0.8) == 0


def test_each_criterion_stops_at_its_own_max_level(run):
    near = {"refine_above": -0.02, "coarsen_below": -0.03}
    criteria = [
        near | {"value": "-abs(x - 0.2)", "max_level": 1},
        near | {"value": "-abs(x - 0.7)"},
    ]
    for snapshot in run(resting([256]) | by(*criteria, levels=3)).snapshots:
        assert [level_at(snapshot, x) for x in (0.2, 0.45, 0.7)] == [1, 0, 3]


@pytest.mark.parametrize(("scale", "level"), [(0, 3), (1, 2), (3, 1), (7, 0)])
def test_a_jump_refines_until_it_is_resolved(run, scale, level):
    """|gradient| dx / (|value| + scale) starts at 1 / (64 (1 + scale)) and halves by level."""
    criterion = {"jump": "density", "scale": scale, "refine_above": 1.5 / 512}
    problem = resting([64], "1 + x") | by(criterion, levels=5)
    first = run(problem, {"mesh.boundary": "outflow", "time.max_steps": 0}).last
    assert level_at(first, 0.001) == level


def test_a_criterion_sees_the_cell_size_and_the_level(run):
    for value, threshold in (("dx", 1.5 / 256), ("2 - level", 0.5)):
        criterion = {"value": value, "refine_above": threshold, "coarsen_below": -1}
        assert set(run(resting([64]) | by(criterion, levels=4)).last.levels) == {2}


def test_a_criterion_may_move_with_time(run):
    criterion = {"value": "-abs(x - 0.2 - t)", "refine_above": -0.02, "coarsen_below": -0.04}
    first, last = run(resting([256], end=0.5) | by(criterion, levels=1)).snapshots
    assert [level_at(first, x) for x in (0.2, 0.7)] == [1, 0]
    assert [level_at(last, x) for x in (0.2, 0.7)] == [0, 1]


@pytest.mark.parametrize("stepping", ["local", "global"])
def test_refinement_travels_with_a_contact(run, stepping):
    problem = resting([256], "if(abs(x - 0.2) < 0.03, 2, 1)", 0.1) | flows.following(
        "density", 2, 0.02
    )
    settings = {"initial.velocity": [5, 0, 0], "time.stepping": stepping}
    snapshots = run(problem, settings | {"output.snapshots": {"every": 0.02}}).snapshots
    for snapshot in snapshots:
        on_slopes = (np.abs(snapshot["dens"] - 1.5) < 0.4).any(axis=(1, 2, 3))
        assert set(snapshot.levels[on_slopes]) <= {2}
    assert [level_at(snapshots[-1], x) for x in (0.2, 0.67, 0.73)] == [0, 2, 2]


def test_regions_keep_their_levels_and_take_no_more_than_balance_needs(run):
    regions = [
        {"lower": [0.25, 0.25], "upper": [0.375, 0.375]},
        {"lower": [0.75, 0.75], "upper": [1, 1], "level": 1},
    ]
    problem = resting([128, 128], end=0.05) | {"refinement": {"levels": 2, "regions": regions}}
    # One root becomes 16 patches; its 8 neighbours, and the 4 of the second region, become 4 each.
    for snapshot in run(problem).snapshots:
        assert list(np.bincount(snapshot.levels)) == [64 - 13, 4 * 12, 16]
        assert [level_at(snapshot, x, x) for x in (0.3, 0.6, 0.9)] == [2, 0, 1]


@pytest.mark.parametrize("stepping", ["local", "global"])
@pytest.mark.parametrize(
    ("equations", "dimensions"), [("hydro", 1), ("heat", 1), ("mhd", 2), ("heat", 2), ("mhd", 3)]
)
def test_twenty_levels_conserve(run, equations, dimensions, stepping):
    if dimensions == 3:
        # In a corner between walls, each level needs the fewest patches.
        place, boundary = 0, "outflow"
    else:
        place, boundary = 0.3, "periodic"
    problem = flows.stirred(equations, [16] * dimensions, 2)
    problem |= flows.refined_box([place] * dimensions, [place + 1e-9] * dimensions, 20)
    outputs = run(problem, {"time.stepping": stepping, "mesh.boundary": boundary})
    assert outputs.last.levels.max() == 20
    assert boundary == "outflow" or drift(outputs.history, ["energy"]) < 1e-12
    assert outputs.history["div_b"].max() < 1e-12


def test_a_thousand_regrids_leak_no_memory(run):
    problem = resting([128], "if(abs(x - 0.5) < 0.05, 2, 1)", 1e3) | flows.following(
        "density", 2, 0.01
    )
    problem["initial"]["velocity"] = [5, 0, 0]
    brief, long = (run(problem, {"time.max_steps": steps}) for steps in (200, 4000))
    assert np.count_nonzero(np.diff(long.history["patches"])) >= 1000
    # Buffers grow by half at a time. A patch lost at each regrid would take far more.
    assert long.summary["peak_memory_bytes"] <= 1.5 * brief.summary["peak_memory_bytes"]
