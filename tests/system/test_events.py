"""Timed events, from a list or a file."""

import numpy as np
import pytest

import flows
from exact_solutions import Sedov
from measures import imbalance, radii, slow_on_cpu
from results import differing_results


def with_events(cells, end, events, pressure=1e-8, **keys):
    problem = flows.problem_of("hydro", cells, {"density": 1, "pressure": pressure}, end)
    problem["physics"]["sources"] = [
        {"name": "blasts", "events": events, "total": {"energy": 1}} | keys
    ]
    return problem


@pytest.mark.parametrize(
    ("dimensions", "cells", "levels"), [(2, 32, 3), (3, 32, 1), slow_on_cpu(3, 32, 3)]
)
def test_a_point_event_refines_its_place_and_gives_sedovs_radius(run, dimensions, cells, levels):
    """It comes long after the start, in gas so cold that one step leads up to it."""
    events = [{"time": 5, "position": [0] * dimensions}]
    problem = with_events([cells] * dimensions, 5.25, events, total={"energy": 0.5**dimensions})
    problem |= flows.following("pressure", levels, 0.3)
    outputs = run(
        problem,
        {
            "mesh.boundary": "reflect",
            "output.snapshots": {"every": 5},
            "solver.precision": "single",
        },
    )
    _, struck, last = outputs.snapshots
    assert struck.levels.max() == levels
    assert outputs.history["blasts_energy"][-1] == pytest.approx(0.5**dimensions, rel=1e-6)
    # The mean distance by which gas has been moved out grows as the radius to the power n + 1.
    exact = Sedov(dimensions)
    moment = last.integral((last["dens"] - 1) * radii(last)) * 2**dimensions
    radius = (moment / exact.integral((exact.densities - 1) * exact.radii)) ** (
        1 / (dimensions + 1)
    )
    print("radius over the exact one:", radius / exact.shock_radius(0.25))
    assert radius == pytest.approx(exact.shock_radius(0.25), rel=0.02)


def test_an_event_reaches_across_periodic_sides(run):
    corner, middle = (
        run(with_events([64, 64], 0.01, [{"time": 0, "position": [at, at]}], 1, radius=0.1)).last
        for at in (0, 0.5)
    )
    assert corner.uniform("pres") == pytest.approx(
        np.roll(middle.uniform("pres"), (32, 32), (0, 1))
    )


def test_an_event_smaller_than_a_cell_is_still_delivered(run):
    events = [
        {"time": 0.1, "position": [0.25, 0.5], "mass": 0.5},
        {"time": 0.2, "position": [1, 1], "energy": 2},
    ]
    problem = with_events([16, 16], 0.2, events, 1, radius=1e-6, scalars={"dye": 1})
    history = run(problem, {"physics.scalars": ["dye"]}).history
    assert {0.1, 0.2} <= set(history["time"])
    time = history["time"]
    assert history["blasts_energy"] == pytest.approx((time >= 0.1) + 2.0 * (time >= 0.2), abs=1e-13)
    assert history["dye_mass"] == pytest.approx(0.5 * (time >= 0.1), abs=1e-13)


def write_events(path, count, end, header="time,x,y,z,energy"):
    rng = np.random.default_rng(1)
    rows = np.column_stack(
        [rng.uniform(0, end, count), rng.random((count, 3)), rng.uniform(0, 1 / count, count)]
    )
    np.savetxt(path, rows, delimiter=",", header=header, comments="")
    return rows


def test_a_hundred_thousand_events_take_no_step_each(run):
    rows = write_events(run.folder / "events.csv", 100_000, 0.1)
    problem = with_events([64, 64], 0.1, "events.csv", 1, radius=0.02)
    outputs = run(problem)
    assert outputs.history["blasts_energy"][-1] == pytest.approx(rows[:, 4].sum(), rel=1e-12)
    assert imbalance(outputs.history, "energy") < 1e-13
    assert outputs.summary["steps"] < 2 * run(problem, {"physics.sources": "null"}).summary["steps"]
    assert "late" in outputs.stdout


def test_ranks_and_restarts_change_no_bit(run):
    write_events(run.folder / "events.csv", 40, 0.05)
    problem = with_events([48, 32], 0.05, "events.csv", 0.1) | flows.following("pressure", 2, 0.3)
    problem["output"] = {"history": {"steps": 1}}
    whole = run(problem)
    half = run(problem, {"time.max_steps": whole.summary["steps"] // 2}, ranks=3)
    run(problem, output=half.directory, flags=["--restart", "auto"], ranks=2)
    assert differing_results(whole.directory, half.directory) == []


def test_a_restart_may_bring_events_and_leaves_out_the_past_ones(run):
    events = [{"time": time, "position": [0.5]} for time in (0.05, 0.1, 0.15)]
    problem = with_events([32], 0.2, events, 1) | {"output": {}}
    first = run(problem, {"physics.sources": "null", "time.end": 0.1})
    later = run(problem, output=first.directory, flags=["--restart", "auto"])
    assert later.history["blasts_energy"][-1] == pytest.approx(2)


@pytest.mark.parametrize(
    "text",
    [
        "\ufefftime,x,y,z\r\n1e-2,0.5,.25,0\r\n",
        "# Time X Y\n0.01 0.5 0.25\n",
        "y;x;time\n0,25;0,5;0,01\n",
        "0.01,0.5,0.25,0\n",
    ],
)
def test_a_file_as_people_save_it_gives_what_a_list_gives(run, text):
    (run.folder / "events.csv").write_bytes(text.encode())
    listed, filed = (
        run(with_events([32, 32], 0.02, events, 1))
        for events in ([{"time": 0.01, "position": [0.5, 0.25]}], "events.csv")
    )
    assert differing_results(listed.directory, filed.directory) == []


BAD_FILES = {
    "events.csv:3: this event of `blasts` lies outside the box": "time,x,y\n0,0,0\n1,0.5,1.5\n",
    "events.csv:2: an event's time must be": "time,x,y\n-1,0,0\n",
    "events.csv:2: an event's energy must be": "time,x,y,energy\n1,0,0,nan\n",
    "Did you mean `energy`?": "time,x,y,enrgy\n1,0,0,1\n",
    "the column `y` is missing": "time,x,z\n1,0,0\n",
    "holds no event": "time,x,y\n",
    "may have 100000 rows": "0,0,0\n" * 100_001,
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_with_its_line_and_cause(run, cause):
    (run.folder / "events.csv").write_text(BAD_FILES[cause])
    assert cause in run(with_events([16, 16], 1, "events.csv"), status=2).stderr


def test_an_event_outside_the_box_is_refused(run):
    problem = with_events([16], 1, [{"time": 0, "position": [2, 0, 0]}])
    assert "lies outside the box" in run(problem, status=2).stderr


def test_a_file_needs_units_where_the_run_chooses_its_own(run):
    (run.folder / "events.csv").write_text("time,x,y,z,energy\n0.5,3,4,5,1e30\n")
    problem = {
        "physics": {"sources": [{"name": "blasts", "events": "events.csv"}]},
        "mesh": {"cells": [16] * 3, "upper": ["10 pc"] * 3},
        "initial": {"density": "1 mp/cm^3", "temperature": "1e4 K"},
        "solver": {"precision": "double"},
        "time": {"end": "1 kyr"},
    }
    assert "the unit of its `time` is not known" in run(problem, status=2).stderr
    units = {"time": "1 kyr", "length": "1 pc", "energy": "1e18 erg"}
    history = run(problem, {"physics.sources[0].units": units}).history
    heat = 1.5 / 0.6 * 1.3806e-12 * 3.0857e19**3
    assert history["blasts_energy"][-1] / history["energy"][0] == pytest.approx(
        1e48 / heat, rel=1e-3
    )
