"""What formulas can say of the gas besides its state, and the least and largest of any of it."""

import numpy as np
import pytest

import flows
from measures import order
from results import differing_results

K = 2 * np.pi
AUTO = ["--restart", "auto"]


def eddies(cells, dimensions=3):
    """Each derivative has its own amplitude, so that none can pass for another."""
    z = "2*pi*z" if dimensions == 3 else "0"
    initial = {
        "density": "2 + sin(2*pi*x)",
        "pressure": 3,
        "velocity": ["sin(2*pi*x) + 2*sin(2*pi*y)", f"3*sin({z})", "5*sin(2*pi*x)"],
        "magnetic": [f"0.7*sin({z})", "0.11*sin(2*pi*x)", "0.13*sin(2*pi*y)"],
    }
    problem = flows.problem_of("mhd", [cells] * dimensions, initial, 0)
    names = ["velocity_divergence", *(f"{n}_{a}" for n in ("vorticity", "current") for a in "xyz")]
    return problem | {"output": {"snapshots": {"variables": names}}}


def derivative_errors(snapshot):
    x, y, z = (K * np.cos(K * place) for place in snapshot.centres())
    z = z if snapshot.dimensions == 3 else 0
    exact = {
        "velocity_divergence": x,
        "vorticity_x": -3 * z,
        "vorticity_y": -5 * x,
        "vorticity_z": -2 * y,
    }
    exact |= {"current_x": 0.13 * y, "current_y": 0.7 * z, "current_z": 0.11 * x}
    return np.array([np.abs(snapshot[name] - value).max() for name, value in exact.items()])


@pytest.mark.parametrize("dimensions", [2, 3])
def test_derivatives_are_of_second_order_also_at_walls_and_levels(run, dimensions):
    settings = flows.refined_box([0] * dimensions, [0.1] * dimensions) | {
        "mesh.boundary.x": "outflow"
    }
    coarse, fine = (derivative_errors(run(eddies(n, dimensions), settings).last) for n in (32, 64))
    assert fine.max() < 0.02 * K
    assert order(coarse[coarse > 0], fine[coarse > 0]).min() > 1.9


def test_derivatives_do_not_depend_on_patches_or_ranks(run):
    problem = eddies(96, 2) | {"time": {"end": 1, "max_steps": 3}}
    problem["output"]["history"] = {
        "steps": 1,
        "sums": {"enstrophy": "vorticity_z^2"},
        "max": {"most": "current_z"},
    }
    alone, shared, larger = run(problem), run(problem, ranks=3), run(problem, {"mesh.patch": 32})
    assert differing_results(alone.directory, shared.directory) == []
    assert np.array_equal(alone.last.uniform("vorticity_z"), larger.last.uniform("vorticity_z"))
    assert alone.history["enstrophy"][0] == pytest.approx(2 * K**2, rel=2e-3)


@pytest.mark.parametrize("ranks", [1, 2])
def test_vorticity_refines_and_stops_a_run(run, ranks):
    initial = {"density": 1, "pressure": 1, "velocity": ["0.1*tanh((y - 0.5)/0.02)", 0, 0]}
    problem = flows.problem_of("hydro", [64, 128], initial, 1)
    problem["mesh"]["boundary"] = {"y": "reflect"}
    problem["refinement"] = {
        "levels": 1,
        "criteria": [{"value": "abs(vorticity_z)", "refine_above": 2, "coarsen_below": 1}],
    }
    outputs = run(problem, {"time.stop_when": "t > 0 and vorticity_z < -4"}, ranks=ranks)
    assert outputs.summary["steps"] == 1
    assert set(outputs.last.boxes[outputs.last.levels == 1, 1].flat) == {
        n / 16 for n in range(6, 11)
    }


@pytest.mark.parametrize("gas", [lambda problem: problem, flows.isothermal])
def test_the_speed_of_sound(run, gas):
    problem = gas(flows.problem_of("hydro", [16], {"density": 5, "pressure": 3}, 0))
    history = run(problem, {"output.history.max": {"c": "sound_speed"}}).history
    assert history["c"] == pytest.approx([1])


def test_the_cooling_rate_is_what_the_gas_loses(run):
    initial = {"density": "1 + x", "temperature": "0.05 + x^2"}
    problem = flows.problem_of("hydro", [64], initial, 1e-5)
    cooling = {"rate": "sqrt(temperature)", "floor": 0.1, "factor": "1 + x", "particle_weight": 2}
    history = run(
        problem, {"physics.cooling": cooling, "output.history.sums": {"light": "cooling_rate"}}
    ).history
    assert -history["cooling_energy"][-1] / 1e-5 == pytest.approx(history["light"][0], rel=1e-4)


def test_a_users_name_shadows_a_built_in_one(run):
    problem = flows.problem_of("hydro", [16], {"density": 1, "pressure": 1, "vorticity_x": 0.5}, 0)
    settings = {"constants": {"sound_speed": 7}, "physics.scalars": ["vorticity_x"]}
    history = run(
        problem, settings | {"output.history.max": {"sum": "sound_speed + vorticity_x"}}
    ).history
    assert history["sum"] == [7.5]


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_history_has_minima_and_maxima_after_its_other_columns(run, ranks):
    problem = flows.stirred("mhd", [32, 32], 2) | flows.following("density", 1, 0.04)
    extremes = {
        "min": {"thinnest": "density", "negative": "-pressure", "undefined": "log(x - 0.1)"},
        "max": {"fastest": "velocity_y", "under": "-density", "boundary_mass": "0*density"},
    }
    outputs = run(problem, {"output.history": extremes, "mesh.boundary.x": "outflow"}, ranks=ranks)
    row, last = {name: values[-1] for name, values in outputs.history.items()}, outputs.last
    assert list(row)[-7:] == ["boundary_energy", *extremes["min"], *extremes["max"]]
    assert [row["thinnest"], row["under"]] == [last["dens"].min(), -last["dens"].min()]
    assert [row["negative"], row["fastest"]] == pytest.approx(
        [-last["pres"].max(), last["vely"].max()], rel=1e-14
    )
    assert np.isnan(row["undefined"])
    assert row["boundary_mass"] == 0


@pytest.mark.parametrize("steps", [1, 3, 6])
def test_rows_come_at_exact_times_also_across_a_restart(run, steps):
    problem = flows.stirred("hydro", [16], 1) | {
        "time": {"end": 0.35},
        "output": {"history": {"every": 0.1}},
    }
    whole = run(problem)
    assert whole.history["time"].tolist() == [0, 0.1, 2 * 0.1, 3 * 0.1, 0.35]
    at_a_row = {"time.max_steps": int(whole.history["step"][1]) - 3 + steps}
    resumed = run(problem, output=run(problem, at_a_row).directory, flags=AUTO)
    assert differing_results(whole.directory, resumed.directory) == []
    both = run(problem, {"output.history.steps": 1}).history
    assert len(both["time"]) == whole.summary["steps"] + 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"output.history.max": {"mass": "density"}}, "its own column"),
        ({"output.history": {"sums": {"a": "x"}, "min": {"a": "x"}}}, "another of your columns"),
        ({"output.history.min": ["density"]}, "as in {peak: density}"),
        ({"output.history.every": 0}, "every = 0"),
        ({"output.history.max": {"a": "current_z"}}, "`current_z` is not defined"),
        ({"output.history.max": {"a": "cooling_rate"}}, "`cooling_rate` is not defined"),
        ({"physics.viscosity": "abs(vorticity_z)"}, "only between steps"),
        (flows.following("vorticity_z", 1), "Test it as a `value`"),
        ({"output.snapshots.formulas": {"dens": "x"}}, "of that name already"),
        ({"output.snapshots.formulas": {"a/b": "x"}}, "letters, digits and _"),
    ],
)
def test_bad_input_is_refused(run, settings, cause):
    assert cause in run(flows.stirred("hydro", [16], 1), settings, status=2).stderr
