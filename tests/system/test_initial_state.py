"""An initial state that cannot be advanced is refused with its place, and a sound one is not."""

import numpy as np
import pytest

import flows

ONE_CELL = "abs(x - 20.5/32) + abs(y - 7.5/32) < 1e-3"


def magnetised(dimensions=2, **initial):
    return flows.problem_of("mhd", [32] * dimensions, {"density": 1, "pressure": 1} | initial, 0.01)


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("density", f"if({ONE_CELL}, 0, 1)"),
        ("density", f"if({ONE_CELL}, -1, 1)"),
        ("density", f"if({ONE_CELL}, 1/(x - x), 1)"),
        ("pressure", f"if({ONE_CELL}, 0, 1)"),
        ("pressure", f"if({ONE_CELL}, -1e-3, 1)"),
        ("pressure", f"if({ONE_CELL}, sqrt(-x), 1)"),
        ("velocity", [0, 0, f"if({ONE_CELL}, log(-x), 0)"]),
        ("magnetic", [0, 0, f"if({ONE_CELL}, log(-x), 0)"]),
    ],
)
def test_one_bad_cell_is_refused_with_its_key_and_place(run, key, value, precision):
    outputs = run(magnetised(**{key: value}), {"solver.precision": precision}, status=2)
    assert f"initial.{key}" in outputs.stderr
    assert "cell (20, 7) of level 0, at x = 0.640625, y = 0.234375" in outputs.stderr
    assert not outputs.directory.exists()


def test_a_pressure_that_is_not_positive_is_refused_whatever_rounding_makes_of_it(run):
    for speed in np.linspace(0.1, 0.9, 9):
        problem = magnetised(pressure=f"if({ONE_CELL}, 0, 1)", velocity=[float(speed), 0.3, 0])
        problem["initial"] |= {"density": 1.3, "magnetic": [0.7, 0.1, 0.3]}
        assert "initial.pressure" in run(problem, status=2).stderr


def test_a_temperature_that_is_not_finite_is_refused(run):
    problem = flows.problem_of("heat", [32, 32], {"temperature": f"if({ONE_CELL}, log(-x), 1)"}, 1)
    assert "cell (20, 7)" in run(problem, status=2).stderr


def test_a_bad_cell_that_only_a_finer_level_samples_is_refused(run):
    problem = magnetised(density="if(abs(x - 0.5/64) + abs(y - 0.5/64) < 1e-3, -1, 1)")
    outputs = run(problem | flows.refined_box([0, 0], [0.1, 0.1]), status=2)
    assert "cell (0, 0) of level 1" in outputs.stderr


def test_a_pressure_that_single_precision_loses_is_refused_with_the_remedy(run):
    problem = magnetised(pressure=1e-10, velocity=[1, 0, 0])
    assert "double" in run(problem, {"solver.precision": "single"}, status=2).stderr
    run(problem)


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize(
    ("dimensions", "initial"),
    [
        (1, {"magnetic": ["1 + 0.1*sin(2*pi*x)", 0, 0]}),
        (2, {"magnetic": [0, "if(y < 0.5, 1, 2)", 0]}),
        (3, {"magnetic": [0, 0, "1 + 0.01*sin(2*pi*z)"]}),
    ],
)
def test_a_field_with_divergence_is_refused(run, dimensions, initial, precision):
    outputs = run(magnetised(dimensions, **initial), {"solver.precision": precision}, status=2)
    assert "vector_potential" in outputs.stderr
    assert not outputs.directory.exists()


@pytest.mark.parametrize(
    "initial",
    [
        {"magnetic": ["x", "-y", 0]},
        {"vector_potential": [0, 0, "x*x*y"]},
        {"vector_potential": [0, 0, "100*x*x*y"]},
    ],
    ids=["field", "potential", "outweighing the pressure"],
)
def test_a_field_that_jumps_across_a_periodic_boundary_is_refused(run, initial):
    assert "periodic" in run(magnetised(**initial), status=2).stderr
    run(magnetised(**initial), {"mesh.boundary": "outflow"})


@pytest.mark.parametrize(
    ("dimensions", "levels"), [(2, 1), (2, 4), (2, 7), (2, 12), (3, 2), (3, 5)]
)
@pytest.mark.parametrize("key", ["magnetic", "vector_potential"])
def test_a_varying_field_starts_without_divergence_on_every_level(run, key, dimensions, levels):
    z = "z" if dimensions == 3 else "0.1"
    vector = [f"0.1*sin(2*pi*(y + {z}))", f"0.1*cos(2*pi*x)*cos(2*pi*{z})", "0.1*sin(2*pi*(x - y))"]
    problem = magnetised(dimensions, **{key: vector})
    problem |= flows.refined_box([0] * dimensions, [1e-6] * dimensions, levels)
    settings = {"mesh": {"cells": [16] * dimensions, "boundary": "outflow"}, "time.max_steps": 0}
    outputs = run(problem, settings)
    assert outputs.history["div_b"].max() < 1e-12
    if key == "magnetic":
        last = outputs.last
        _, y, z = last.centres()
        exact = 0.1 * np.sin(2 * np.pi * (y + (z if dimensions == 3 else 0.1)))
        errors = np.abs(last["magx"] - exact).max(axis=(1, 2, 3))
        # A face holds a mean, which differs from the central value by (k dx)^2 / 24 for each axis.
        assert (errors < 0.1 * (2 * np.pi / 16 / 2.0 ** np.minimum(last.levels, 4)) ** 2 / 10).all()


@pytest.mark.parametrize("levels", [15, 20])
def test_a_vector_potential_starts_on_the_deepest_mesh(run, levels):
    potential = [
        "sin(z + 1) + cos(y + x + 2)",
        "sin(x + 3) + cos(z + y + 4)",
        "sin(y + 5) + cos(x + z)",
    ]
    problem = flows.problem_of(
        "mhd", [16] * 3, {"density": 1, "pressure": 1, "vector_potential": potential}, 0
    )
    problem |= flows.refined_box([0] * 3, [1e-9] * 3, levels)
    outputs = run(problem, {"mesh.boundary": "outflow", "output.snapshots": "none"})
    assert len(outputs.summary["patches_per_level"]) == levels + 1
    assert outputs.history["div_b"][0] < 1e-12
