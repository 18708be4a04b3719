"""Single precision drops slow change, so it is chosen only where it is enough."""

import numpy as np
import pytest

import flows
from measures import drift, mean_size

AUTO = ["--restart", "auto"]


def without_precision(problem):
    return problem | {"solver": {}, "output": {"history": {"steps": 1000}}}


def deep(equations, initial, end, levels):
    problem = flows.problem_of(equations, [64], initial, end)
    return without_precision(problem | flows.refined_box([0.5], [0.5000001], levels))


def faint_wave(levels):
    initial = {"density": "1 + 1e-3*sin(2*pi*x)", "pressure": 0.1, "velocity": [1, 0, 0]}
    return deep("hydro", initial, 0.05, levels)


def slow_cooling():
    initial = {"density": 1, "pressure": 1, "velocity": [40, 0, 0]}
    problem = without_precision(flows.problem_of("hydro", [256], initial, 5))
    return problem | {"physics": {"cooling": {"rate": 0.015, "floor": 0.01}}}


@pytest.mark.parametrize("levels", [4, 7, 8, 10, 14])
def test_a_faint_wave_moves_beside_a_deep_region(run, levels):
    first, last = run(faint_wave(levels)).snapshots
    exact = 1 + 1e-3 * np.sin(2 * np.pi * (last.centres()[0] - 0.05))
    assert mean_size(last, last["dens"] - exact) < 0.02 * mean_size(last, exact - first["dens"])


def test_heat_spreads_beside_a_deep_region(run):
    first, last = run(deep("heat", {"temperature": "1 + 0.1*sin(2*pi*x)"}, 0.01, 8)).snapshots
    exact = 1 + (first["temp"].astype(float) - 1) * np.exp(-4 * np.pi**2 * 0.01 * 0.01)
    assert mean_size(last, last["temp"] - exact) < 0.02 * mean_size(last, exact - first["temp"])


def test_fast_gas_cools_however_slowly(run):
    outputs = run(slow_cooling())
    assert outputs.last["pres"] == pytest.approx(0.95, abs=0.005)
    assert "chose double precision: under cooling" in outputs.stdout
    assert outputs.warnings == []


@pytest.mark.usefixtures("each_scheme")
@pytest.mark.parametrize(
    ("problem", "name"),
    [(faint_wave(14), "dens"), (slow_cooling(), "pres")],
    ids=["deep", "cooling"],
)
def test_mixed_precision_keeps_slow_change_as_double_does(run, problem, name):
    (first, double), (_, mixed) = (
        run(problem, {"solver.precision": precision}).snapshots for precision in ("double", "mixed")
    )
    error = mean_size(mixed, mixed[name] - double[name]) / mean_size(
        double, double[name] - first[name]
    )
    print("error over the change:", error)
    assert error < 0.01


@pytest.mark.usefixtures("each_scheme")
@pytest.mark.parametrize("cells", [[64], [32, 32], [32, 16, 16]], ids=str)
@pytest.mark.parametrize("equations", ["hydro", "mhd"])
def test_mixed_precision_conserves_as_double_does_on_a_moving_mesh(run, equations, cells):
    problem = flows.stirred(equations, cells, 12 // len(cells))
    criterion = {"value": "density", "refine_above": 1.27, "coarsen_below": 1.25}
    problem["refinement"] = {"levels": 1 if len(cells) == 3 else 3, "criteria": [criterion]}
    dyed = {"physics.scalars": ["dye"], "initial.dye": 0.3}
    mixed, double = (
        run(problem, dyed | {"solver.precision": name}) for name in ("mixed", "double")
    )
    assert mixed.snapshots[0].leaves != mixed.last.leaves or len(cells) == 3
    assert drift(mixed.history) < 1e-13
    assert mixed.history["div_b"].max() < 1e-13
    assert mixed.last["dye"] == pytest.approx(0.3, rel=1e-13)
    assert 1e-12 < mean_size(mixed.last, mixed.last["dens"] - double.last["dens"]) < 1e-5


def test_a_deep_mesh_gets_mixed_precision_where_that_is_enough(run):
    short = {"time.max_steps": 1}
    assert "chose mixed precision: with 14 levels" in run(faint_wave(14), short).stdout
    fainter = short | {"initial.density": "1 + 1e-6*sin(2*pi*x)"}
    assert "chose double precision: the initial state" in run(faint_wave(14), fainter).stdout
    (warning,) = run(faint_wave(14), fainter | {"solver.precision": "mixed"}).warnings
    assert "solver.precision: double" in warning


def test_a_restart_may_go_from_double_to_mixed_but_only_if_asked(run):
    begun = run(faint_wave(14), {"time.max_steps": 1, "solver.precision": "double"})
    again = {"output": begun.directory, "flags": AUTO}
    assert "keeping the run's double" in run(faint_wave(14), {"time.max_steps": 2}, **again).stdout
    switched = run(faint_wave(14), {"time.max_steps": 3, "solver.precision": "mixed"}, **again)
    assert "changed: solver.precision = mixed" in switched.stdout


def test_dual_energy_knows_that_mixed_precision_rounds_its_fluxes(run):
    initial = {"density": "2 + sin(2*pi*x)", "pressure": 1e-8, "velocity": [1, 0, 0]}
    solver = {"solver": {"precision": "mixed", "dual_energy": True}}
    last = run(flows.problem_of("hydro", [64], initial, 1), solver).last
    assert last["pres"] == pytest.approx(1e-8, rel=0.01)


@pytest.mark.parametrize(
    ("problem", "enough"),
    [(faint_wave(14), "mixed"), (slow_cooling(), "double")],
    ids=["deep", "cooling"],
)
def test_single_precision_that_is_asked_for_gets_a_warning(run, problem, enough):
    outputs = run(problem, {"solver.precision": "single", "time.max_steps": 2})
    assert outputs.last["dens"].dtype == np.float32
    (warning,) = outputs.warnings
    assert "cannot hold the change in a step" in warning
    assert f"solver.precision: {enough}" in warning


def test_cooling_that_is_lost_later_gets_a_warning(run):
    """At rest, single precision holds it. Then gravity makes the gas fast."""
    settings = {"initial.velocity": [0, 0, 0], "physics.gravity": ["400*(t < 0.1)", 0, 0]}
    outputs = run(slow_cooling(), settings | {"time.end": 1})
    assert outputs.last["dens"].dtype == np.float32
    assert "rounding has dropped physics.cooling" in outputs.warnings[0]


@pytest.mark.parametrize(("speed", "settings"), [(0.1, {"time.max_dt": 1e-4}), (1e-3, {})])
def test_a_faint_pattern_drifts_in_steps_that_are_short_for_it(run, speed, settings):
    initial = {"density": "1 + 1e-3*sin(2*pi*x)", "pressure": 1, "velocity": [speed, 0, 0]}
    problem = without_precision(flows.problem_of("hydro", [64], initial, 0.03 / speed))
    last = run(problem, settings).last
    exact = 1 + 1e-3 * np.sin(2 * np.pi * (last.centres()[0] - 0.03))
    assert mean_size(last, last["dens"] - exact) < 3e-6


def test_heat_that_a_fall_would_hide_is_kept_or_warned_of(run):
    problem = without_precision(
        flows.problem_of("hydro", [64], {"density": 1, "pressure": 1e-8}, 1)
    )
    fall = {"physics.gravity": [-1, 0, 0]}
    kept = run(problem, fall | {"solver.dual_energy": True})
    assert kept.last["pres"] == pytest.approx(1e-8, rel=1e-3)
    assert "single precision cannot hold the pressure" in run(problem, fall).warnings[0]


def test_an_ordinary_problem_stays_in_single_precision(run):
    problem = without_precision(flows.stirred("mhd", [32, 32], 1)) | flows.following("density", 3)
    assert run(problem).last["dens"].dtype == np.float32


def test_a_restart_keeps_its_checkpoints_precision(run):
    begun = run(faint_wave(2), {"time.max_steps": 1})
    resumed = run(faint_wave(12), {"time.max_steps": 2}, output=begun.directory, flags=AUTO)
    assert resumed.last["dens"].dtype == np.float32
    assert "cannot hold the change in a step" in resumed.warnings[0]
