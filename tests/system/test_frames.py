"""A frame that rotates, and one that follows the gas."""

import numpy as np
import pytest

import flows
from measures import imbalance, mean_size, order, radii
from results import differing_results


@pytest.mark.parametrize(
    ("cells", "frame"),
    [([16], {"centrifugal": False}), ([16, 16], {"centrifugal": False}), ([16, 16], {})],
    ids=str,
)
def test_an_epicycle_keeps_its_amplitude_for_a_hundred_periods(run, cells, frame):
    initial = {"density": 1, "pressure": 1e-3, "velocity": [0.01, 0, 0]}
    problem = flows.problem_of("hydro", cells, initial, 100 * np.pi) | {"solver": {}}
    problem["physics"] |= {"frame": {"rotation": [0, 0, 1]} | frame}
    if not frame:
        problem["physics"]["potential"] = "r^2/2"
    outputs = run(problem)
    history = outputs.history
    velocity = history["momentum_x"] + 1j * history["momentum_y"]
    print("amplitude:", np.abs(velocity[-1]) / 0.01)
    assert np.abs(velocity) == pytest.approx(0.01, rel=1e-3)
    assert np.unwrap(np.angle(velocity))[-1] == pytest.approx(-200 * np.pi, rel=1e-3)
    assert outputs.last["pres"] == pytest.approx(1e-3, rel=1e-3)


def test_a_tilted_axis_turns_the_velocity_about_it(run):
    initial = {"density": 1, "pressure": 1, "velocity": [1, 0, 0]}
    problem = flows.problem_of("hydro", [16] * 3, initial, np.pi / 3 / 3**0.5)
    last = run(problem, {"physics.frame": {"rotation": [-1, -1, -1], "centrifugal": False}}).last
    assert [last[f"vel{axis}"].mean() for axis in "xyz"] == pytest.approx([0, 1, 0], abs=1e-3)


@pytest.mark.parametrize("levels", [0, 1])
def test_gas_at_rest_stays_so_at_second_order_when_seen_from_a_rotating_frame(run, levels):
    """Its pattern turns backwards, and its pressure stays even."""
    errors = []
    for cells in (32, 64):
        state = {
            "density": "1 + exp(-((x - 0.3)^2 + y^2)/0.04)",
            "pressure": 1,
            "velocity": ["y", "-x", 0],
        }
        problem = flows.problem_of("hydro", [cells] * 2, state, 0.5)
        problem["mesh"] |= {
            "lower": [-1, -1],
            "upper": [1, 1],
            "boundary": dict.fromkeys("xy", state),
        }
        problem |= flows.refined_box([0, -1], [1, 0]) if levels else {}
        outputs = run(problem, {"physics.frame": {"rotation": [0, 0, 1]}})
        last = outputs.last
        x, y, _ = last.centres()
        exact = 1 + np.exp(-((x - 0.3 * np.cos(0.5)) ** 2 + (y + 0.3 * np.sin(0.5)) ** 2) / 0.04)
        inner = radii(last) < 0.8
        errors.append(
            [mean_size(last, inner * e) for e in (last["dens"] - exact, last["velx"] - y)]
        )
        assert imbalance(outputs.history, "energy") < 1e-13
    print(errors)
    assert order(*np.array(errors)).min() > 1.7


def test_no_mass_crosses_the_walls_of_a_rotating_box(run):
    settings = {"physics.frame": {"rotation": [0, 0, 3]}, "mesh.boundary": "reflect"}
    history = run(
        flows.stirred("hydro", [32, 32], 5) | flows.following("density", 1, 0.05), settings
    ).history
    assert np.ptp(history["mass"]) < 1e-14
    assert imbalance(history, "energy") < 1e-13


def cloud_in_wind(end):
    wind = {"density": 1, "pressure": 1, "velocity": [1, 0, 0]}
    cloud = {"where": "(x - 0.5)^2 + y^2 < 0.1^2", "density": 5, "velocity": [0, 0, 0], "cloud": 1}
    problem = flows.problem_of("hydro", [64, 16], wind | {"regions": [cloud]}, end)
    problem["mesh"] |= {"upper": [2, 0.5], "boundary": {"x": [wind, "outflow"], "y": "reflect"}}
    problem["physics"] |= {"scalars": ["cloud"], "frame": {"follow": "density*cloud"}}
    problem["output"] = {"history": {"steps": 1, "sums": {"drift": "density*cloud*velocity_x"}}}
    return problem | flows.following("density", 1)


def test_a_following_frame_keeps_a_cloud_in_its_box_and_slows_the_inflow(run):
    outputs = run(cloud_in_wind(4))
    history = outputs.history
    speed = history["frame_velocity_x"][-1]
    assert 0.7 < speed < 1
    assert not history["frame_velocity_y"].any()
    assert np.abs(history["drift"]).max() < 1e-15
    assert history["cloud_mass"][-1] > 0.99 * history["cloud_mass"][0]
    assert outputs.last.uniform("velx")[:, 0].mean() == pytest.approx(1 - speed, abs=0.03)
    assert max(imbalance(history, name, ["cloud"]) for name in ("mass", "energy")) < 1e-13
    fixed = run(cloud_in_wind(4), {"physics.frame": "null"}).history
    assert fixed["cloud_mass"][-1] < 0.3 * fixed["cloud_mass"][0]


def test_a_restart_keeps_the_frames_velocity(run):
    problem = cloud_in_wind(0.5)
    whole = run(problem)
    half = run(problem, {"time.max_steps": 3}, ranks=2)
    dropped = run(
        problem,
        {"physics.frame": "null"},
        output=half.directory,
        flags=["--restart", "auto"],
        status=2,
    )
    assert "physics.frame.follow" in dropped.stderr
    run(problem, output=half.directory, flags=["--restart", "auto"])
    assert differing_results(whole.directory, half.directory) == []


def test_gravity_that_would_move_with_the_box_is_warned_of(run):
    outputs = run(cloud_in_wind(0), {"physics.potential": "x^2"})
    assert any("moves the box" in warning for warning in outputs.warnings)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ({"rotation": [0, 0, 1], "follow": "density"}, "either `rotation` or `follow`"),
        ({"rotation": [1, 0, 1]}, "points along z, which the mesh lacks"),
        ({"follow": "sqrt(-density)"}, "is not finite in some cell"),
    ],
)
def test_a_bad_frame_is_refused(run, frame, cause):
    assert cause in run(cloud_in_wind(1), {"physics.frame": frame}, status=2).stderr
