"""Gas that moves under its own gravity."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from gravitating import EVERY_STEP, ISOTHERMAL, UNIT_G, around, ball, box, polytrope, still
from measures import DOUBLE, drift, imbalance, order, radii, slow_on_cpu
from results import differing_results


def jeans_wave(cells, four_pi_g, stepping="global"):
    return {
        "physics": ISOTHERMAL | {"self_gravity": {"G": four_pi_g / (4 * np.pi)}},
        "mesh": {"cells": cells, "upper": [count / cells[0] for count in cells]},
        "initial": {"density": "1 + 1e-6*cos(2*pi*x)"},
        "time": {"stepping": stepping},
        "output": {"history": {"steps": 1, "sums": {"mode": "(density - 1)*cos(2*pi*x)"}}},
    }


@pytest.mark.parametrize(
    ("across", "stepping"), [([], "global"), ([16], "local"), slow_on_cpu([16, 16], "global")]
)
@pytest.mark.parametrize(
    ("four_pi_g", "shape", "rate", "end"),
    [(np.pi**2, np.cos, 5.441398, 2), (16 * np.pi**2, np.cosh, 10.882796, 0.5)],
    ids=["stable", "unstable"],
)
def test_a_jeans_wave_has_its_rate(run, across, stepping, four_pi_g, shape, rate, end):
    def error(cells):
        changes = {"time.end": end} | ({"time.max_dt": 0.2 / cells} if stepping == "global" else {})
        history = run(jeans_wave([cells, *across], four_pi_g, stepping), changes).history
        amplitude = history["mode"] / history["mode"][0]
        found = curve_fit(lambda t, w: shape(w * t), history["time"], amplitude, rate)[0][0]
        return abs(found / rate - 1)

    errors = [error(64), error(128)]
    print("errors:", errors)
    assert errors[0] < 3e-3
    assert order(*errors) > 1.8 or stepping == "local"


@pytest.mark.parametrize(("cells", "levels"), [(64, 0), slow_on_cpu(64, 2)])
def test_a_cold_sphere_falls_freely(run, cells, levels):
    problem = still(box(cells), f"1e-6 + {ball(np.pi * 0.8**3 * 4 / 3, 0.8, dx=1 / cells)}")
    problem["physics"]["sound_speed"] = 1e-3
    problem["time"] = {"end": 0.444098}
    if levels:
        criterion = {"value": "density*dx^2", "refine_above": 1.5e-3, "coarsen_below": 1e-4}
        problem["refinement"] = {"levels": levels, "criteria": [criterion]}
    outputs = run(problem)
    centre = outputs.last["dens"][radii(outputs.last) < 0.2]
    print("central density:", centre.mean(), "from", centre.min(), "to", centre.max())
    assert centre.mean() == pytest.approx(8, rel=0.01)
    assert any("Jeans length has only" in warning for warning in outputs.warnings)


def total_energy(history):
    return history["energy"] + history["potential_energy"] - history["boundary_energy"]


@pytest.mark.parametrize(
    ("cells", "periods", "slack"), [(8, 1, 16), slow_on_cpu(32, 5, 1)], ids=str
)
def test_a_polytrope_stays_and_rings_at_its_period(run, cells, periods, slack):
    problem = polytrope(cells)
    problem["initial"]["velocity"] = [f"2e-3*{axis}*(r < 1)" for axis in "xyz"]
    core = "(r < 0.15)"
    problem["output"] = {"history": {"steps": 1, "sums": {"core": f"density*{core}"}}}
    history = run(problem, {"time.end": periods * 3.81967}).history
    time, energy = history["time"], history["potential_energy"]
    assert energy[0] == pytest.approx(-6 / 7, rel=1e-3 * slack)
    change = np.abs(history["core"] / history["core"][0] - 1).max()
    print("central density changes by", change)
    assert change < 0.02 * slack
    if periods == 1:
        return

    def ringing(t, period, cosine, sine, level, slope):
        phase = 2 * np.pi * t / period
        return cosine * np.cos(phase) + sine * np.sin(phase) + level + slope * t

    period = curve_fit(ringing, time, energy, [3.8, 0, 1e-3, energy[0], 0])[0][0]
    print("period", period)
    assert period == pytest.approx(3.81967, rel=0.01)


@pytest.mark.parametrize(("cells", "slack"), [(8, 8), slow_on_cpu(32, 1)])
def test_a_polytrope_crosses_a_level_unchanged(run, cells, slack):
    problem = polytrope(cells, velocity=1)
    problem["mesh"] |= {"cells": [8 * cells, 4 * cells, 4 * cells], "upper": [6, 2, 2]}
    region = {"lower": [4.01 if cells < 32 else 2.51, -1, -1], "upper": [6, 1, 1]}
    problem["refinement"] = {"levels": 1, "regions": [region]}
    outputs = run(problem, {"time.end": 4})
    history, (first, last) = outputs.history, outputs.snapshots
    found = [
        history["momentum_x"][-1] / history["mass"][-1] - 1,
        last["dens"].max() / first["dens"].max() - 1,
        np.ptp(total_energy(history)) / (6 / 7),
    ]
    print("changes of speed, central density and energy:", found)
    assert outputs.summary["saved_updates"] > 0
    assert np.all(np.abs(found) < slack * np.array([2e-3, 0.03, 0.01]))
    assert imbalance(history, "mass") < 1e-6


@pytest.mark.parametrize("levels", [slow_on_cpu(10)])
def test_an_isothermal_collapse_approaches_larson_and_penstons(run, levels):
    # Any cloud gets there, but slowly. This one's envelope is near to that of the limit.
    problem = still(box(64, 4), "1.5/(1 + r^2)*(r < 3.5) + 1e-3")
    problem["refinement"] = {"levels": levels, "criteria": [{"jeans": 16}]}
    finest = 8 / 64 / 2**levels
    problem["time"] = {"end": 10, "stop_when": f"density > {np.pi / (16 * finest) ** 2}"}
    problem["output"] = {"history": {"steps": 1, "max": {"peak": "density"}}, "checkpoints": "none"}
    outputs = run(problem, {"solver.precision": "single"})
    history, last = outputs.history, outputs.last
    assert last.levels.max() == levels
    assert "stop_when" in outputs.summary["message"]
    peak = history["peak"]
    late = peak > peak[-1] / 100
    slope = np.polyfit(history["time"][late], (4 * np.pi * peak[late]) ** -0.5, 1)[0]
    print("4 pi G rho (t0 - t)^2:", slope**-2)
    assert slope**-2 == pytest.approx(1.66582, rel=0.1)
    assert imbalance(history, "mass") < 1e-5


@pytest.mark.parametrize(
    ("cells", "side"),
    [([256], "hydrostatic"), ([16, 256], "diode"), slow_on_cpu([16, 16, 256], "hydrostatic")],
    ids=str,
)
def test_an_isothermal_slab_stays_at_rest(run, cells, side):
    up, across = "xyz"[len(cells) - 1], len(cells) - 1
    mesh = {"cells": cells, "lower": [0] * across + [-2], "upper": [0.25] * across + [2]}
    problem = still(mesh | {"boundary": {up: side}}, f"cosh({up}/0.398942)^-2")
    last = run(problem, {"time.end": 4}).last
    density, potential = (last.uniform(name).reshape(256, -1)[:, 0] for name in ("dens", "gpot"))
    height = (np.arange(256) + 0.5) / 64 - 2
    assert np.abs(density - np.cosh(height / 0.398942) ** -2).max() < 5e-3
    assert (potential[-1] - potential[-2]) * 64 == pytest.approx(5.013257, rel=5e-3)
    if side == "hydrostatic":
        assert np.abs(last[f"vel{up}"]).max() < 0.01


def clumps(cells, boundary, equations="hydro"):
    """They move, collapse and take levels along."""
    axes = "xyz"[: len(cells)]
    clump = "exp(-(" + " + ".join(f"({axis} - 0.4)^2" for axis in axes) + ")/0.01)"
    initial = {"density": f"1 + 30*{clump}", "pressure": f"0.5 + 15*{clump}", "velocity": [2, 0, 0]}
    return {
        "physics": UNIT_G | {"equations": equations},
        "mesh": {"cells": cells, "boundary": boundary},
        "initial": initial | ({"magnetic": [0.5, 0.3, 0]} if equations == "mhd" else {}),
        "time": {"end": 1, "max_steps": 8} | ({"max_dt": 0.004} if len(cells) == 3 else {}),
        "refinement": {
            "levels": 2 if len(cells) < 3 else 1,
            "criteria": [{"jeans": 40 if len(cells) < 3 else 15}],
        },
        "output": {"history": {"steps": 1}},
    }


@pytest.mark.parametrize(
    "problem",
    [
        clumps([64], "diode"),
        clumps([64, 64], "periodic", "mhd"),
        clumps([80, 80], {"y": "hydrostatic"}),
        clumps([48, 48, 48], "diode"),
    ],
    ids=lambda problem: str(problem["mesh"]["cells"]),
)
def test_ranks_threads_and_restarts_change_no_bit(run, problem):
    steps = {"time.max_steps": 3} if len(problem["mesh"]["cells"]) == 3 else {}
    whole = run(problem, steps, threads=2)
    assert len(set(whole.last.levels)) > 1
    assert differing_results(whole.directory, run(problem, steps, ranks=5).directory) == []
    first = run(problem, {"time.max_steps": 2}, ranks=2)
    run(problem, steps, output=first.directory, flags=["--restart", "auto"], ranks=3)
    assert differing_results(whole.directory, first.directory) == []


@pytest.mark.parametrize("boundary", ["mesh", "isolated"])
@pytest.mark.parametrize("equations", ["hydro", "mhd"])
def test_mass_and_the_field_are_kept_to_round_off_on_a_moving_mesh(run, equations, boundary):
    problem = clumps([64, 64], "periodic", equations)
    changes = DOUBLE | {"time": {"end": 0.4}, "physics.self_gravity.boundary": boundary}
    history = run(problem, changes).history
    assert drift(history, ["mass"]) < 1e-13
    assert history["div_b"].max() < 1e-13
    assert np.ptp(history["energy"] - history["gravity_energy"]) < 1e-12 * history["energy"][0]
    if boundary == "mesh":
        assert drift(history, ["momentum_x", "momentum_y"]) < 1e-3
        assert np.ptp(history["energy"] + history["potential_energy"]) < 0.01 * np.ptp(
            history["energy"]
        )


def test_gas_that_is_uniform_but_for_rounding_converges(run):
    changes = {"time.end": 1, "solver.precision": "single"}
    assert run(jeans_wave([64, 16], np.pi**2, "local"), changes).summary["time"] == 1


def test_the_patch_size_and_a_mirror_change_no_more_than_the_solves_error(run):
    problem = clumps([96, 96], "diode") | {"time": {"end": 0.1}}
    problem["initial"] |= {
        "density": "1 + 30*exp(-((x - 0.4)^2 + (y - 0.5)^2)/0.01)",
        "pressure": 1,
    }
    del problem["refinement"]
    small, large = (run(problem, {"mesh.patch": n}).last.uniform("dens") for n in (16, 24))
    assert np.abs(small - large).max() < 1e-3 * small.max()
    assert np.abs(small - small[::-1]).max() < 1e-3 * small.max()


def test_it_adds_to_external_gravity(run):
    """Together they fall as the clump alone stays."""
    problem = clumps([512], "periodic") | {"time": {"end": 0.25}}
    problem["initial"]["velocity"] = [0, 0, 0]
    del problem["refinement"]
    resting, falling = (
        run(problem, {"physics.gravity": [g, 0, 0]}).last.uniform("dens") for g in (0, 4)
    )
    assert np.abs(np.roll(resting, 64) - falling).mean() < 0.02 * resting.mean()


def test_a_restart_may_switch_it_on_and_off_and_a_checkpoint_may_start_a_run(run):
    problem = clumps([64, 64], "periodic") | {
        "refinement": {"levels": 1, "regions": [around(0.1, (0.4, 0.4))]}
    }
    off = {"physics.self_gravity": False}
    again = {
        "output": run(problem, off | {"time.max_steps": 0}).directory,
        "flags": ["--restart", "auto"],
    }
    resumed, direct = (
        run(problem, {"time.max_steps": 2}, **again),
        run(problem, {"time.max_steps": 2}),
    )
    assert resumed.last["dens"] == pytest.approx(direct.last["dens"], rel=1e-5)
    assert resumed.history["potential_energy"][-1] < 0
    start = {"initial": {"file": str(direct.checkpoints[-1])}, "time.end": 0}
    assert run(problem, start).history["mass"][0] == pytest.approx(direct.history["mass"][-1])
    assert "gpot" not in run(problem, off | {"time.max_steps": 3}, **again).last.variables


def test_a_solve_that_does_not_converge_saves_the_run(run):
    problem = clumps([64, 64], "diode")
    failed = run(problem, {"physics.self_gravity.tolerance": 1e-15}, status=3)
    assert "has not converged" in failed.stderr
    assert len(failed.checkpoints) == 1
    resumed = run(problem, output=failed.directory, flags=["--restart", "auto"])
    assert resumed.summary["steps"] > 0
    assert "self-gravity has taken" in resumed.stdout
    stepless = run(problem, {"physics.self_gravity.tolerance": 1e-15, "time.end": 0})
    assert "has not converged" in stepless.warnings[0]


@pytest.mark.parametrize("gas", [{"gamma": 4 / 3}, ISOTHERMAL], ids=str)
def test_the_first_mesh_resolves_the_jeans_length_or_the_run_says_so(run, gas):
    problem = still(box(32, dimensions=2), "1 + 3000*exp(-r^2/0.01)")
    problem["physics"] = UNIT_G | gas
    if "gamma" in gas:
        problem["initial"]["pressure"] = "0.75 + 2250*exp(-r^2/0.01)"
    problem["refinement"] = {"levels": 8, "criteria": [{"jeans": 12}]}
    outputs = run(problem, {"solver.precision": "double"})
    last = outputs.last
    cells = np.sqrt(np.pi / last["dens"]) * 16 * 2.0 ** last.levels[:, None, None, None]
    assert 12 <= cells.min() < 24
    assert outputs.warnings == []
    assert "Jeans length has only 1.1 cells" in run(problem, {"refinement.levels": 1}).warnings[0]


def test_the_mesh_keeps_up_with_a_runaway_collapse(run):
    problem = still(box(32, dimensions=2), "1 + 100*exp(-r^2/0.1)")
    problem["refinement"] = {"levels": 9, "criteria": [{"jeans": 12}]}
    problem["time"] = {"end": 1, "stop_when": "density > 1e6"}
    least = {"cells": "sqrt(pi/density)/dx"}
    problem["output"] = {"history": {"steps": 1, "min": least}, "checkpoints": "none"}
    outputs = run(problem)
    print("cells in the Jeans length:", outputs.history["cells"].min())
    assert outputs.last["dens"].max() > 1e6
    assert outputs.history["cells"].min() > 0.6 * 12


def test_a_run_stops_when_its_condition_holds_and_stays_stopped(run):
    problem = jeans_wave([64], 16 * np.pi**2) | {"output": EVERY_STEP | {"checkpoints": {}}}
    changes = {"time.end": 10, "time.stop_when": "density > 1.01"}
    outputs = run(problem, changes, ranks=2)
    assert 1.01 < outputs.last["dens"].max() < 1.011
    steps = outputs.summary["steps"]
    again = {"output": outputs.directory, "flags": ["--restart", "auto"]}
    assert run(problem, changes, **again).summary["steps"] == steps
    assert run(problem, changes | {"time.stop_when": "density > 2"}, **again).last["dens"].max() > 2


def test_with_units_it_takes_newtons_constant(run):
    mesh = {"cells": [32] * 3, "lower": ["-1 pc"] * 3, "upper": ["1 pc"] * 3, "boundary": "diode"}
    problem = still(mesh, "1e-20 g/cm^3*exp(-(r/0.2 pc)^2) + 1e-30 g/cm^3")
    problem["physics"] = {"sound_speed": "1 km/s", "self_gravity": True}
    last = run(problem).last
    r = radii(last)
    exact = -6.6743e-8 * last.integral(last["dens"].astype(float)) / r
    assert last["gpot"][r > 2.5e18] == pytest.approx(exact[r > 2.5e18], rel=2e-3)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"physics.self_gravity": True}, "without units must give the constant"),
        ({"physics.self_gravity.G": 0}, "G = 0"),
        ({"physics.self_gravity": 3}, "self_gravity = 3"),
        ({"mesh.boundary": {"x": ["reflect", "outflow"]}}, "mirrored mass"),
        ({"mesh.boundary": {"x": "outflow", "y": "outflow"}}, "none, two or all"),
        ({"mesh.upper": [1, 1, 3]}, "2 times as long"),
        ({"mesh": {"cells": [16 * 2001]}}, "factors of two"),
        ({"physics.self_gravity.gas": False}, "nothing attracts"),
        ({"physics.viscosity": "abs(potential)"}, "no `potential`"),
        ({"time.stop_when": "sinks > 0"}, "no physics.sinks"),
        ({"time.stop_when": "1 > 0"}, "never changes"),
        (
            {
                "physics.self_gravity": False,
                "refinement": {"levels": 1, "criteria": [{"jeans": 8}]},
            },
            "Jeans length only if",
        ),
    ],
)
def test_bad_input_is_refused(run, changes, cause):
    assert cause in run(still(box(16), 1), changes, status=2).stderr
