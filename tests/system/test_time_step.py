"""dt must respect what happens during a step. Cold gas at rest has no speed to warn of that."""

import numpy as np
import pytest

import flows
from measures import drift, floor_share

COLD = {"density": 1, "pressure": 1e-5}
in_each_setting = pytest.mark.parametrize("setting", flows.SETTINGS.values(), ids=flows.SETTINGS)


def per_mass(history, column):
    """At the end, over the first mass. So the width of the box drops out."""
    return history[column][-1] / history["mass"][0]


@in_each_setting
@pytest.mark.parametrize(("pressure", "energy"), [(2e-3, 10.5), (1e-6, 10.5)])
def test_cold_gas_that_falls_onto_a_wall_keeps_its_mass(run, setting, pressure, energy):
    problem = setting(flows.problem_of("hydro", [64], {"density": 1, "pressure": pressure}, 0.25))
    history = run(problem, {"physics.gravity": [-24, 0, 0], "mesh.boundary.x": "reflect"}).history
    assert drift(history, ["mass"]) < 1e-4
    assert per_mass(history, "energy") == pytest.approx(energy, rel=0.05)


@in_each_setting
def test_heated_gas_starts_to_move(run, setting):
    cooling = {"rate": "1e-9*temperature", "floor": 1e-7, "heating": "10*(abs(x - 0.5) < 0.1)"}
    problem = setting(flows.problem_of("hydro", [64], COLD, 0.2))
    history = run(problem, {"physics.cooling": cooling}).history
    assert per_mass(history, "kinetic_energy") == pytest.approx(0.049, rel=0.1)


@pytest.mark.parametrize("stepping", ["global", "local"])
def test_driven_gas_dissipates_as_with_short_steps(run, stepping):
    problem = flows.problem_of("hydro", [32, 32], COLD, 1)
    driving = {"band": [1, 2], "correlation_time": 0.5, "power": 1}
    history = run(problem, {"physics.driving": driving, "time.stepping": stepping}).history
    assert history["kinetic_energy"][-1] == pytest.approx(0.74, rel=0.1)


@in_each_setting
@pytest.mark.parametrize(
    ("speed", "entered"),
    [("2*tanh(t)", 2 * np.log(np.cosh(0.7))), ("2*(t > 0.5)", 0.4)],
    ids=["ramp", "late"],
)
def test_an_inflow_that_starts_later_enters(run, setting, speed, entered):
    problem = setting(flows.problem_of("hydro", [64], COLD, 0.7))
    inflow = COLD | {"velocity": [speed, 0, 0]}
    history = run(problem, {"mesh.boundary.x": [inflow, "outflow"]}).history
    assert per_mass(history, "mass") - 1 == pytest.approx(entered, rel=0.05)


def test_a_pulse_of_gravity_is_not_stepped_over(run):
    problem = flows.problem_of("hydro", [64], COLD, 1)
    pulse = "exp(-((t - 0.5)/0.1)^2)/(0.1*sqrt(pi))"
    history = run(problem, {"physics.gravity": [pulse, 0, 0]}).history
    assert history["momentum_x"][-1] == pytest.approx(1, rel=0.05)


def heated(heating):
    return {"physics.cooling": {"rate": 1e-30, "floor": 1e-9, "heating": heating}}


DRIFT = COLD | {"velocity": [0.01, 0, 0]}
DYED = {"physics.scalars": ["dye"], "initial": DRIFT}
# Too gentle to shorten the steps by what they do to the speeds: settings, a column, its last value.
GENTLE = {
    "swing": ({"physics.gravity": ["0.1*sin(20.5*pi*t)", 0, 0]}, "momentum_x", 0.2 / 20.5 / np.pi),
    "decay": ({"physics.gravity": ["0.1*exp(-t/0.05)", 0, 0]}, "momentum_x", 5e-3),
    "flare": (heated("1e-4*exp(-((t - 1)/0.1)^2)"), "cooling_energy", 1e-5 * np.sqrt(np.pi)),
    "switch": (heated("1e-5*(t < 0.55)"), "cooling_energy", 5.5e-6),
    "spot": (heated("1e-5*(abs(t - 1.1) < 0.005)*(x < 0.125)"), "cooling_energy", 1.25e-8),
    "dye": (
        DYED | {"mesh.boundary.x": [DRIFT | {"dye": "t > 1.1 and t < 1.4"}, "outflow"]},
        "dye_mass",
        3e-3,
    ),
}


@pytest.mark.parametrize(
    "stepping", [{}, {"output.snapshots.every": 0.25}, {"time.stepping": "local"}], ids=str
)
@pytest.mark.parametrize(("settings", "column", "expected"), GENTLE.values(), ids=GENTLE)
def test_a_formula_of_t_is_followed_in_cold_gas(run, settings, column, expected, stepping):
    history = run(flows.problem_of("hydro", [64], COLD, 2), settings | stepping).history
    assert history[column][-1] == pytest.approx(expected, rel=0.02)


def test_noise_in_time_does_not_shorten_the_steps(run):
    problem = flows.problem_of("hydro", [64], COLD, 2)
    assert run(problem, {"physics.gravity": ["1e-3*noise(t)", 0, 0]}).history["step"][-1] < 10


def test_the_alfven_speed_of_a_light_inflow_counts(run):
    initial = {"density": 1, "pressure": 0.01, "magnetic": [3, 0.3, 0]}
    inflow = {"density": 1e-3, "pressure": 0.01, "velocity": [2, 0.5, 0]}
    problem = flows.problem_of("mhd", [64], initial, 0.02)
    history = run(problem, {"mesh.boundary.x": [inflow, "outflow"]}).history
    assert history["dt"][1] < 1 / 64 / (3 / np.sqrt(1e-3))
    assert floor_share(history) == 0


@pytest.mark.parametrize("mesh", [{}, flows.refined_box([0.3], [0.45], 2)], ids=["global", "local"])
def test_no_step_is_longer_than_max_dt(run, mesh):
    problem = flows.problem_of("hydro", [64], COLD, 1) | mesh
    history = run(problem, {"time.max_dt": 0.03, "output.snapshots.every": 0.5}).history
    assert history["dt"].max() <= 0.03
    assert history["step"][-1] <= 36
    assert history["time"][-1] == 1


@pytest.mark.parametrize("value", [0, -1, "1e-300", "soon"])
def test_a_max_dt_that_cannot_be_kept_is_refused(run, value):
    outputs = run(flows.problem_of("hydro", [64], COLD, 1), {"time.max_dt": value}, status=2)
    assert "time.max_dt" in outputs.stderr


def test_a_dt_that_sinks_slowly_ends_the_run(run):
    """The box drains, so dt falls as 1/sqrt(t), and stays at two thirds of its own mean."""
    initial = {"density": 1, "pressure": 1e-4, "velocity": ["2*x - 1", 0, 0]}
    problem = flows.magnetised(flows.problem_of("hydro", [32], initial, 100), [1, 0, 0])
    outputs = run(problem, {"mesh.boundary": "outflow", "time.least_step": 0.3}, status=3)
    assert "no refinement, source, inflow or gravity explains" in outputs.stderr
    assert "Alfven waves" in outputs.stderr
    assert outputs.checkpoints


def test_driving_that_heats_the_gas_without_bound_is_blamed(run):
    problem = flows.problem_of("hydro", [32, 32], {"density": 1, "pressure": 1}, 5)
    driving = {"band": [1, 3], "correlation_time": 0.1, "mach": 5}
    outputs = run(problem, {"physics.driving": driving, "time.least_step": 0.1}, status=3)
    assert "physics.driving.mach heats" in outputs.stderr


@pytest.mark.parametrize(
    "cause",
    [
        {"physics.gravity": [30, 0, 0]},
        {"physics.cooling": {"rate": "1e-9*temperature", "floor": 1e-7, "heating": "100*t^2"}},
        {"mesh.boundary.x": [COLD | {"velocity": ["10*t^2", 0, 0]}, "outflow"]},
    ],
    ids=["gravity", "heating", "inflow"],
)
def test_a_dt_that_sinks_for_a_known_cause_goes_on(run, cause):
    problem = flows.problem_of("hydro", [64], COLD, 1)
    dt = run(problem, cause | {"time.least_step": 0.05}).history["dt"]
    assert dt[-2] < 0.1 * dt[1]
