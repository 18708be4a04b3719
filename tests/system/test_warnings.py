"""A result that is in doubt says so: at once, again at the end, and in summary.json."""

import h5py
import numpy as np
import pytest

import flows
from harness import INPUTS, set_flags

GAS = {"density": 1, "pressure": 1}
WIND = GAS | {"velocity": [4, 0, 0]}
BASE = flows.problem_of("hydro", [32, 32], GAS, 0.05)
MHD = {"physics.equations": "mhd"}
STEP = "1.5 + 0.5*tanh((abs(x - 0.5) - 0.2)/0.01)"


def flipping(value):
    criterion = {"value": value, "refine_above": 0.004, "coarsen_below": 0.003}
    return {"mesh.cells": [64], "initial.density": STEP, "time.end": 1} | {
        "refinement": {"levels": 4, "criteria": [criterion]}
    }


# The settings, and words of the warning that give its place, size and remedy.
FORESEEN = {
    "empty region": (
        {"initial.regions": [{"where": "r < 0.01", "pressure": 2000}]}
        | flows.following("pressure", 10),
        ["initial.regions[0].where", "sets no cell", "0.0312", "refinement.regions"],
    ),
    "covered region": (
        {
            "initial.regions": [
                {"where": "x < 0.2", "density": 2},
                {"where": "x < 0.5", "density": 3},
            ]
        },
        ["initial.regions[0].where", "later regions cover it"],
    ),
    "empty nozzle": (
        {"mesh.boundary.x": [WIND | {"where": "abs(y - 0.5) < 0.01"}, "outflow"]},
        ["mesh.boundary.x[0].where", "no gas enters", "Widen it"],
    ),
    "normal field": (
        MHD | {"mesh.boundary.x": [WIND | {"magnetic": [0.5, 0.5, 0]}, "outflow"]},
        ["mesh.boundary.x[0].magnetic[0]", "has no effect", "0.5", "under `initial`"],
    ),
    "later normal field": (
        MHD | {"mesh.boundary.x": [WIND | {"magnetic": ["tanh(t)", 0, 0]}, "outflow"]},
        ["mesh.boundary.x[0].magnetic[0]", "has no effect", "under `initial`"],
    ),
    "empty region of an inflow": (
        {"mesh.boundary.x": [GAS | {"regions": [{"where": "y < 0.01", "density": 2}]}, "outflow"]},
        ["mesh.boundary.x[0].regions[0].where", "holds in no cell", "Widen it"],
    ),
    "negative factor": (
        {"physics.cooling": {"rate": 1, "floor": 0.1, "factor": "0.02 - t"}},
        ["physics.cooling.factor", "turns cooling into heating", "max(0"],
    ),
    "field through a wall": (
        MHD | {"mesh.boundary.y": ["reflect", "outflow"], "initial.magnetic": [1, 0.5, 0]},
        ["lower side of mesh.boundary.y", "0.5", "reflect_normal_field"],
    ),
    "flips": (flipping("density*dx"), ["criteria[0].value", "flip back and forth", "under 0.002"]),
    "precision": (
        {"solver.precision": "single", "time.max_steps": 1}
        | flows.refined_box([0, 0], [1e-9, 1e-9], 10),
        ["solver.precision", "10 levels", "mixed"],
    ),
    "intake": (
        {"physics.gravity": [0, -1, 0], "mesh.boundary.y": ["reflect", "outflow"], "time.end": 0.3},
        ["upper side of mesh.boundary.y", "of the mass", "`reflect`"],
    ),
}
FOUND_LATER = {
    "floors": (
        {
            "initial": {
                "density": 1,
                "pressure": 1e-6,
                "velocity": ["sin(2*pi*x)", "30*sin(2*pi*x)", 0],
            }
        }
        | {"solver.dual_energy": True, "time.end": 0.1},
        ["of the energy so far", "floor_energy", "the patch", "finer"],
    ),
    "flips": (
        flipping("density*dx + 1e-9*x"),
        ["flips back and forth", "refine_above = 0.004", "lower coarsen_below"],
    ),
    "criterion": (
        {"refinement": {"levels": 1, "criteria": [{"jump": "sqrt(0.01 - t)", "refine_above": 0.1}]}}
        | {"time.stepping": "global", "time.end": 0.2},
        ["criteria[0].jump", "gives NaN", "Guard the formula"],
    ),
}


def warning_lines(done):
    return [line for line in done.stderr.splitlines() if line.startswith("warning:")]


def assert_one_warning(outputs, words):
    (warning,) = outputs.warnings
    assert warning_lines(outputs) == [warning, warning]
    assert [word for word in words if word not in warning] == [], warning


@pytest.mark.parametrize(("settings", "words"), FORESEEN.values(), ids=FORESEEN)
def test_a_doubt_that_can_be_foreseen_is_given_by_run_and_by_check(run, settings, words):
    assert_one_warning(run(BASE, settings), words)
    (warning,) = warning_lines(run.program(["check", run.problem_file(BASE), *set_flags(settings)]))
    assert [word for word in words if word not in warning] == [], warning


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(("settings", "words"), FOUND_LATER.values(), ids=FOUND_LATER)
def test_a_doubt_that_arises_in_the_run_is_given_once(run, settings, words, ranks):
    assert_one_warning(
        run(BASE, settings, ranks=ranks, flags=["--device", "cpu"] * (ranks > 1)), words
    )


def test_the_last_size_of_a_doubt_is_given_too(run):
    settings, _ = FOUND_LATER["floors"]
    outputs = run(BASE, settings)
    energy, added = (outputs.history[name][-1] for name in ("energy", "floor_energy"))
    assert f"In the end, floor_energy is {added / energy:.2g} of the energy." in outputs.stdout


def test_a_constant_that_was_meant_for_a_key_is_named(run):
    outputs = run(BASE | {"constants": {"gamma": 1.4}})
    assert_one_warning(outputs, ["constants.gamma", "no effect", "physics.gamma"])


def test_a_doubt_outlasts_a_restart(run):
    settings, words = FORESEEN["empty region"]
    begun = run(BASE, settings | {"time.max_steps": 1, "output.checkpoints": {"steps": 1}})
    assert_one_warning(
        run(BASE, settings, output=begun.directory, flags=["--restart", "auto"]), words
    )


def test_datasets_that_are_not_read_are_named(run, tmp_path):
    with h5py.File(tmp_path / "start.h5", "w") as file:
        for name in ("density", "pressure", "velx", "vy", "momentum_z", "Bx"):
            file[name] = np.ones((32, 32))
    settings = MHD | {"initial": {"file": "start.h5"}}
    words = ["initial.file", "`velx`", "`vy`", "`momentum_z`", "`Bx`", "velocity_x"]
    assert_one_warning(run(BASE, settings), words)
    (warning,) = warning_lines(run.program(["check", run.problem_file(BASE), *set_flags(settings)]))
    assert "`velx`" in warning


@pytest.mark.parametrize("file", sorted(INPUTS.glob("*.yaml")), ids=lambda file: file.stem)
def test_a_shipped_problem_gives_none(run, file):
    assert warning_lines(run.program(["check", file])) == []


@pytest.mark.parametrize(
    ("settings", "place"),
    [
        ({"initial.dye": "sqrt(0.5 - x)"}, "initial.dye"),
        ({"mesh.boundary.x": [WIND | {"dye": "sqrt(0.5 - y)"}, "outflow"]}, "x[0].dye"),
        ({"mesh.boundary.x": [WIND | {"dye": "sqrt(0.02 - t)"}, "outflow"]}, "x[0].dye"),
        (flows.following("sqrt(0.5 - x)", 1), "criteria[0].jump"),
        ({"physics.gravity": ["sqrt(0.02 - t)", 0, 0]}, "physics.gravity[0]"),
    ],
)
def test_a_formula_that_gives_nan_is_blamed(run, settings, place):
    message = run(BASE, {"physics.scalars": ["dye"]} | settings, status=2).stderr
    assert place in message
    assert " nan " in message.lower()
    assert "solver.cfl" not in message
