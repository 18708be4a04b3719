"""Sources that add, remove or hold gas in a region."""

import numpy as np
import pytest

import flows
from measures import imbalance, radii, slow_on_cpu
from results import differing_results


def with_sources(problem, *sources):
    return problem | {"physics": problem["physics"] | {"sources": list(sources)}}


def at_rest(cells, end, *sources):
    initial = {"density": 1, "pressure": 1}
    return with_sources(flows.problem_of("hydro", cells, initial, end), *sources)


def octant(problem, size, outer="outflow"):
    sides = dict.fromkeys("xyz", ["reflect", outer])
    return problem | {"mesh": problem["mesh"] | {"upper": [size] * 3, "boundary": sides}}


@pytest.mark.parametrize("levels", [0, slow_on_cpu(1)])
def test_a_uniform_wind_is_that_of_chevalier_and_clegg(run, levels):
    wind = {"name": "wind", "where": "r < 1", "total_rates": {"mass": 1 / 8, "energy": 1 / 8}}
    problem = flows.problem_of("hydro", [32] * 3, {"density": 0.01, "pressure": 1e-3}, 8)
    problem = octant(with_sources(problem, wind), 1.5) | {"solver": {}}
    outputs = run(problem | (flows.refined_box([0] * 3, [0.5] * 3) if levels else {}))
    last, r = outputs.last, radii(outputs.last)
    speed = np.sqrt(sum(last[f"vel{axis}"] ** 2 for axis in "xyz"))
    mach = speed / np.sqrt(5 / 3 * last["pres"] / last["dens"])
    centre = r == r.min()
    sonic_radius = np.cbrt(6 / np.pi * last.integral(mach < 1))
    found = last["dens"][centre][0], last["pres"][centre][0], sonic_radius
    print("density, pressure and sonic radius:", found)
    assert found == pytest.approx((0.296, 0.118, 1), rel=0.03)
    assert outputs.history["wind_mass"][-1] == pytest.approx(1, rel=1e-6)
    assert outputs.warnings == []


def test_a_held_region_accretes_at_bondis_rate(run):
    hole = {"name": "hole", "where": "r < 0.25", "hold": {"density": 1, "velocity": [0, 0, 0]}}
    # The far field: density = exp(1/r - v^2/2) and v = rate / (4 pi r^2 density).
    speed = "1.12*exp(-1/r)/r^2"
    far = {
        "density": f"exp(1/r - ({speed})^2/2)",
        "velocity": [f"-{speed}*{axis}/r" for axis in "xyz"],
    }
    problem = flows.problem_of("hydro", [32] * 3, {"density": "exp(1/(r + 0.5))"}, 12)
    problem = octant(with_sources(flows.isothermal(problem), hole), 3, far) | {"solver": {}}
    problem["physics"]["potential"] = "-1/max(r, 0.1)"
    history = run(problem | flows.refined_box([0] * 3, [1] * 3)).history
    late = history["time"] > 10
    rate = -8 * np.polyfit(history["time"][late], history["hole_mass"][late], 1)[0]
    print("rate:", rate)
    assert rate == pytest.approx(14.08, rel=0.05)
    assert imbalance(history, "mass") < 1e-5


REGIONS = {
    "fixed": "(x - 0.45)^2 + (y - 0.5)^2 < 0.1^2",
    "moving": "(x - 0.2 - 3*t)^2 + (y - 0.5)^2 < 0.05^2",
    "of the state": "density > 1.15",
}


@pytest.mark.parametrize("where", REGIONS)
@pytest.mark.parametrize("stepping", ["local", "global"])
def test_totals_are_delivered_exactly_on_a_changing_mesh(run, where, stepping):
    rates = {"mass": 0.3, "momentum": [0.1, 0, -0.2], "energy": "4*t"}
    star = {"name": "star", "where": REGIONS[where], "total_rates": rates, "scalars": {"dye": 0.5}}
    problem = with_sources(flows.stirred("mhd", [48, 32], 1), star) | flows.following(
        "density", 2, 0.04
    )
    settings = {"time": {"end": 0.1, "stepping": stepping}, "physics.scalars": ["dye"]}
    history = run(problem, settings).history
    assert len(set(history["patches"])) > 1
    time = history["time"]
    expected = {
        "mass": 0.3 * time,
        "dye_mass": 0.15 * time,
        "momentum_x": 0.1 * time,
        "momentum_z": -0.2 * time,
        "energy": 2 * time**2,
    }
    for name, gain in expected.items():
        assert history[name] - history[name][0] == pytest.approx(gain, abs=1e-13), name
    assert history["star_mass"] == pytest.approx(expected["mass"], abs=1e-13)
    assert history["star_energy"] == pytest.approx(expected["energy"], abs=1e-13)


def test_rates_are_per_volume_and_a_force_does_not_heat(run):
    feed = {"name": "feed", "rates": {"mass": 2, "energy": 3}}
    push = {"name": "push", "rates": {"momentum": [0, "4*density", 0]}}
    last = run(at_rest([16], 0.5, feed)).last
    assert (last["dens"], last["pres"]) == (pytest.approx(2), pytest.approx(2))
    last = run(at_rest([16], 0.5, push)).last
    assert (last["vely"], last["pres"]) == (pytest.approx(2), pytest.approx(1))


def test_gas_that_leaves_takes_its_momentum_heat_and_scalars(run):
    problem = at_rest([16], 0.5, {"name": "drain", "rates": {"mass": -1}})
    settings = {"initial.velocity": [3, 0, 0], "physics.scalars": ["dye"], "initial.dye": 0.25}
    outputs = run(problem, settings)
    for name, value in {"dens": 0.5, "velx": 3, "pres": 0.5, "dye": 0.25}.items():
        assert outputs.last[name] == pytest.approx(value, rel=1e-12)
    assert outputs.warnings == []


@pytest.mark.parametrize("dual_energy", [False, True])
def test_a_state_is_relaxed_towards_at_its_timescale(run, dual_energy):
    hold = {"velocity": [1, 0, 0], "temperature": 3, "dye": 1}
    problem = at_rest([16], 0.4, {"name": "damp", "hold": hold, "timescale": 0.2})
    outputs = run(problem, {"physics.scalars": ["dye"], "solver.dual_energy": dual_energy})
    share = 1 - np.exp(-2)
    for name, value in {"dens": 1, "velx": share, "pres": 1 + 2 * share, "dye": share}.items():
        assert outputs.last[name] == pytest.approx(value, rel=1e-12)
    assert imbalance(outputs.history, "energy") < 1e-14


def test_a_held_pressure_makes_gas_barotropic(run):
    law = {"name": "law", "hold": {"pressure": "density^1.2"}}
    outputs = run(with_sources(flows.stirred("mhd", [32, 32], 10), law))
    assert outputs.last["pres"] == pytest.approx(outputs.last["dens"] ** 1.2, rel=1e-12)
    assert imbalance(outputs.history, "energy") < 1e-13


@pytest.mark.parametrize("where", ["abs(x - 0.5) < 0.1", 1])
@pytest.mark.parametrize(
    "rates", [{"mass": -100}, {"mass": -100, "energy": 0}, {"energy": -1e3}], ids=str
)
def test_a_source_that_empties_a_cell_is_limited_recorded_and_warned_of(run, rates, where):
    problem = at_rest([64], 0.3, {"name": "drain", "where": where, "rates": rates})
    outputs = run(problem, {"solver.precision": "single"})
    history = outputs.history
    assert min(outputs.last["dens"].min(), outputs.last["pres"].min()) > 0
    assert max(imbalance(history, "mass"), imbalance(history, "energy")) < 1e-5
    assert history["fallback_cells"][-1] > 0
    assert any("`drain` has been limited" in warning for warning in outputs.warnings)


def test_a_source_that_starts_late_in_cold_gas_is_followed_from_its_start(run):
    def heated(start):
        rates = {"energy": f"t > {start}"}
        source = {"name": "lamp", "where": "abs(x - 0.5) < 0.02", "total_rates": rates}
        return run(at_rest([256], start + 0.2, source), {"initial.pressure": 1e-12}).last["dens"]

    assert np.abs(heated(5) - heated(0)).mean() < 5e-3


@pytest.mark.parametrize("stepping", ["global", "local"])
@pytest.mark.parametrize("kind", ["rates", "total_rates"])
@pytest.mark.parametrize(
    ("rates", "name", "expected"),
    [
        ({"energy": "-1.5e3*(pressure - 0.5)"}, "pres", 0.5 + 0.5 * np.exp(-2)),
        ({"momentum": ["-1e3*density*velocity_x", 0, 0]}, "velx", 0.1 * np.exp(-2)),
        ({"mass": "-1e3*density"}, "dens", np.exp(-2)),
        ({"momentum": ["1e3*velocity_y", "-1e3*velocity_x", 0]}, "vely", -0.1 * np.sin(2)),
    ],
    ids=["thermostat", "drag", "drain", "gyration"],
)
def test_the_step_follows_rates_that_answer_faster_than_the_flow(
    run, rates, name, expected, kind, stepping
):
    problem = at_rest([32], 2e-3, {"name": "stiff", kind: rates})
    outputs = run(problem, {"initial.velocity": [0.1, 0, 0], "time.stepping": stepping})
    assert outputs.last[name] == pytest.approx(expected, rel=0.05)


def test_rates_that_answer_only_to_what_they_leave_alone_do_not_shorten_the_step(run):
    def steps(energy):
        problem = at_rest([32], 0.1, {"name": "lamp", "rates": {"energy": energy}})
        return run(problem).history["step"][-1]

    assert steps("1e3*(density - 1)") == steps(0)


@pytest.mark.parametrize("kind", ["rates", "total_rates"])
@pytest.mark.parametrize(("amount", "variable"), [("mass", "density"), ("energy", "energy")])
def test_a_source_too_slow_for_single_precision_gets_double(run, kind, amount, variable):
    problem = at_rest([64], 1e4, {"name": "drip", kind: {amount: 1e-6}}) | {"solver": {}}
    outputs = run(problem, {"time.max_steps": 20})
    history = outputs.history
    assert f"chose double precision: under sources, the {variable} at" in outputs.stdout
    assert history[f"drip_{amount}"][-1] == pytest.approx(1e-6 * history["time"][-1], rel=1e-6)


@pytest.mark.parametrize(
    "source",
    [
        {"total_rates": {"energy": "1e30 erg/s"}},
        {"total": {"energy": "1e40 erg"}, "events": [{"time": 0, "position": [0, 0]}]},
    ],
    ids=["rates", "events"],
)
def test_a_total_in_2d_needs_a_unit_of_length(run, source):
    problem = {
        "physics": {"sources": [{"name": "star"} | source]},
        "mesh": {"cells": [16, 16], "upper": ["8 pc"] * 2},
        "initial": {"density": "1 mp/cm^3", "temperature": "1e4 K"},
        "time": {"end": "1 kyr"},
    }
    assert "one unit of length deep" in run(problem, status=2).stderr
    run(problem, {"units": {"length": "1 pc", "time": "1 kyr", "mass": "1 Msun"}})


def test_fractions_keep_their_sum(run):
    given = {"name": "given", "where": "x < 0.3", "rates": {"mass": 1}, "scalars": {"b": 1}}
    silent = {"name": "silent", "where": "x > 0.6", "rates": {"mass": 1}}
    settings = {"physics.scalars": ["a", "b"], "physics.fractions": ["a", "b"], "initial.a": 1}
    last = run(at_rest([64], 0.2, given, silent), settings).last
    assert last["b"].max() > 0.1
    assert last["a"] + last["b"] == pytest.approx(1, abs=1e-13)


def test_physical_units_reach_a_source(run):
    star = {
        "name": "star",
        "where": "r < 1 pc",
        "total_rates": {"mass": "1e-3 Msun/kyr", "energy": "1e30 erg/s"},
    }
    problem = {
        "units": {"length": "1 pc", "time": "1 kyr", "mass": "1 Msun"},
        "physics": {"sources": [star]},
        "mesh": {"cells": [16] * 3, "upper": ["8 pc"] * 3},
        "initial": {"density": "1 mp/cm^3", "temperature": "1e4 K"},
        "solver": {"precision": "double"},
        "time": {"end": "10 kyr"},
    }
    history = run(problem).history
    assert history["star_mass"][-1] == pytest.approx(0.01, rel=1e-10)
    assert history["star_energy"][-1] * 1.901e49 == pytest.approx(1e30 * 3.156e11, rel=1e-3)


def test_ranks_and_restarts_change_no_bit(run):
    sources = [
        {"name": name, "where": where, "total_rates": {"mass": 0.3, "energy": 1}}
        for name, where in zip("abc", REGIONS.values(), strict=True)
    ]
    problem = with_sources(flows.stirred("hydro", [48, 32], 6), *sources)
    problem |= flows.following("density", 1, 0.04) | {"output": {"history": {"steps": 1}}}
    whole = run(problem)
    half = run(problem, {"time.max_steps": 3}, ranks=3)
    run(problem, output=half.directory, flags=["--restart", "auto"], ranks=2)
    assert set(differing_results(whole.directory, half.directory)) <= {"case.hdf.series"}


FEED = {"name": "feed", "rates": {"mass": 1}}
BAD_SOURCES = {
    "holds no cell": FEED | {"where": "abs(x - 0.5) < 1e-3"},
    "gives NaN": FEED | {"where": "sqrt(x - 0.5) > 0"},
    "exactly one of": FEED | {"hold": {"density": 1}},
    "no effect on a source with `rates`": FEED | {"radius": 1},
    "column floor_mass": FEED | {"name": "floor"},
    "column dye_mass": FEED | {"name": "dye"},
    "physics.scalars has no such name": FEED | {"scalars": {"die": 1}},
    "greater than 0": {"name": "hole", "hold": {"density": 0}},
    "holds no variable": {"name": "hole", "hold": {"timescale": 1}},
    "`magnetic` is an unknown key": {"name": "hole", "hold": {"magnetic": [0, 0, 0]}},
}


@pytest.mark.parametrize("cause", BAD_SOURCES)
def test_a_bad_source_is_refused_with_its_line_and_cause(run, cause):
    problem = at_rest([16], 1, BAD_SOURCES[cause])
    problem["physics"]["scalars"] = ["dye"]
    outputs = run(problem, status=2)
    assert cause in outputs.stderr
    assert "case.yaml:" in outputs.stderr
    assert not outputs.directory.exists()
    assert cause in run.program(["check", run.problem_file(problem)], status=2).stderr


def test_a_total_that_finds_no_cell_is_warned_of(run):
    star = {"name": "star", "where": "abs(x - t) < 1e-4", "total_rates": {"mass": 1}}
    assert "delivers nothing" in run(at_rest([16], 0.5, star)).warnings[0]
