"""Optically thin cooling and heating."""

import numpy as np
import pytest

import flows
from harness import INPUTS
from measures import imbalance, slow_on_cpu
from results import differing_results

# At n = 1/cm^3 and 1e6 K, with a rate of 1e-22 erg cm^3/s.
COOLING_TIME = 1.5 * 1.380649e-16 * 1e6 / 1e-22
ROOT_LAW = {"rate": "1e-22 erg cm^3/s * sqrt(temperature/1e6 K)", "floor": "1e4 K"}


def one_zone(cooling, cooling_times, width="1 kpc", temperature="1e6 K"):
    """The history's column `heat` is the temperature."""
    initial = {"density": "0.6 mp/cm^3", "temperature": temperature}
    problem = flows.problem_of("hydro", [16], initial, f"{cooling_times * COOLING_TIME} s")
    problem["physics"]["cooling"] = cooling
    problem["mesh"]["upper"] = [width]
    problem["output"] = {"history": {"steps": 1, "sums": {"heat": f"temperature / {width}"}}}
    return problem


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize(("width", "steps"), [("1 pc", 200), ("1 kpc", 1)])
def test_one_zone_follows_the_exact_solution_at_any_step(run, width, steps, precision):
    history = run(one_zone(ROOT_LAW, 1, width), {"solver.precision": precision}).history
    exact = 1e6 * (1 - history["time"] / history["time"][-1] / 2) ** 2
    error = np.abs(history["heat"] / exact - 1).max()
    print(f"{history['step'][-1]:.0f} steps in {precision} precision: error {error:.1e}")
    assert error < 1e-5
    assert history["step"][-1] == pytest.approx(steps, rel=0.3)


@pytest.mark.parametrize("start", ["100 K", "1e8 K"])
@pytest.mark.parametrize(("heating", "reached"), [(5e-23, 2.5e5), (1e-24, 1e4)])
def test_stiff_gas_settles_at_its_equilibrium_or_the_floor_in_one_step(
    run, start, heating, reached
):
    problem = one_zone(ROOT_LAW | {"heating": f"{heating} erg/s"}, 1e3, "1e3 Mpc", start)
    history = run(problem).history
    assert history["step"][-1] == 1
    assert history["heat"][-1] == pytest.approx(reached, 2e-5)


def test_heating_and_the_factor_may_vary_with_place_time_and_state(run):
    problem = flows.problem_of(
        "mhd", [16], {"density": 2, "temperature": 5, "magnetic": [1, 3, 0]}, 1
    )
    problem["physics"]["cooling"] = {
        "rate": 100,
        "floor": 1,
        "factor": "magnetic_y * (x < 0.5)",
        "heating": "1e6 * t * density",
    }
    last = run(problem, {"time.max_dt": 1e-4, "time.max_steps": 1}).last
    gain = 2 * 1e6 * 0.5e-4 * 2 - 2**2 * 100 * 3 * (last.centres()[0] < 0.5)
    np.testing.assert_allclose(last["pres"], 10 + 2 / 3 * gain * 1e-4, rtol=1e-12)


def radiative_blast(equations):
    problem = flows.stirred(equations, [32, 32], 6) | flows.following("pressure", 2, 0.2)
    problem["initial"]["regions"] = [{"where": "(x-0.3)^2 + (y-0.4)^2 < 0.01", "pressure": 50}]
    problem["physics"]["cooling"] = {"rate": "20*sqrt(temperature)", "floor": 0.1, "heating": 8}
    return problem | {"output": {"history": {"steps": 1}}}


@pytest.mark.parametrize(
    ("equations", "precision", "tolerance"),
    [("hydro", "double", 1e-14), ("mhd", "double", 1e-14), ("mhd", "single", 1e-6)],
)
def test_the_energy_budget_closes_with_local_steps(run, equations, precision, tolerance):
    history = run(radiative_blast(equations), {"solver.precision": precision}).history
    added = history["cooling_energy"][-1] / history["energy"][0]
    print(f"{added:.2f} added, imbalance {imbalance(history, 'energy'):.1e}")
    assert added < -0.1
    assert imbalance(history, "energy") < tolerance


def test_each_patch_cools_for_the_length_of_its_own_substeps(run):
    problem = one_zone(ROOT_LAW, 1, "4 pc") | flows.refined_box([0], ["0.5 pc"], 3)
    outputs = run(problem, {"mesh.cells": [64]})
    assert set(outputs.last.levels) == {0, 1, 2, 3}
    assert outputs.history["heat"][-1] == pytest.approx(2.5e5, 1e-4)


def test_ranks_and_restarts_change_no_bit(run):
    problem = radiative_blast("hydro")
    whole = run(problem, {"time.max_steps": 4})
    parts = run(problem, {"time.max_steps": 2}, ranks=2)
    resumed = {"flags": ["--restart", "auto"], "output": parts.directory}
    refused = run(problem, {"physics.cooling": "null"}, status=2, **resumed)
    assert "physics.cooling = off" in refused.stderr
    run(problem, {"time.max_steps": 4}, **resumed)
    assert differing_results(whole.directory, parts.directory) == []


ROWS = [("1e4", "1e-23"), ("1e5", "3.1622776601683795e-23"), ("1e8", "1e-21")]


def saved(separator, rows=ROWS, above="", ending="\n"):
    return above + "".join(separator.join(row) + ending for row in rows)


def test_a_table_reads_the_same_however_it_was_saved(run):
    tables = [
        (saved(" "), {}),
        (saved(",", above='\ufeff"T [K]","Lambda"\r\n', ending="\r\n"), {}),
        (saved("\t", ROWS[::-1], "# From a model.\n\nT\tLambda\n", " # note\n").rstrip(), {}),
        (saved(", ", [row[::-1] for row in ROWS], "# Lambda, T[K]\n"), {}),
        (saved(";", ending=";\r").replace(".", ","), {}),
        (saved("  ").replace("e", "D"), {}),
        (saved(" 7 "), {"columns": [1, 3]}),
        (saved(" 7 ", above="T/Z 0.1 1\n"), {"columns": [1, 3]}),
        (saved(" ", above="The model of 2009\n"), {}),
        (saved(" ", above="Z 1\n#1e3 1e-24\n"), {}),
        (saved(" ", [*ROWS, ROWS[-1]]), {}),
        (saved(" ", above="A curve\n------\n 1- 10 A10 K T\n12- 19 A8 cgs Rate\n------\n"), {}),
        (saved(" ", above="3 2\n1e3 1e-20\n"), {"skip_lines": 2}),
        (saved(" warm "), {"columns": [1, 3]}),
        (saved(" ", [("solar", *row) for row in ROWS], "model T L\n"), {"columns": [2, 3]}),
        ("4 -23\n5 -22.5\n8 -21\n", {"logarithms": "both"}),
    ]
    exact = run(one_zone(ROOT_LAW, 1)).history["heat"][-1]
    for text, keys in tables:
        (run.folder / "curve.txt").write_bytes(text.encode())
        heat = run(one_zone({"table": "curve.txt"} | keys, 1)).history["heat"]
        assert heat[-1] == pytest.approx(exact, 1e-12), text


def test_the_run_keeps_its_table(run):
    (run.folder / "curve.txt").write_text(saved(" 7 "))
    first = run(one_zone({"table": "curve.txt", "columns": [1, 3]}, 1, "10 pc"))
    (run.folder / "curve.txt").unlink()
    again = run(first.directory / "problem.yaml", {"time.max_steps": 5})
    run(first.directory / "problem.yaml", flags=["--restart", "auto"], output=again.directory)
    assert differing_results(first.directory, again.directory) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("T L\n1e4 1e-23\n1e6 1e-22\n1e5 1e-22\n", "curve.txt:4: physics.cooling.table[2]"),
        ("1e4 1e-23\n1e4 1e-22\n", "not sorted"),
        ("1e4 1e-23\n1e6 1e-22\n1e4 2e-23\n1e6 2e-22\n", "Tables in density"),
        ("1e4 1e23\n1e6 1e22\n", "minus the logarithm"),
        ("# T L\n1e4 1e-23\n", "2 or more rows of numbers, and that has 1"),
        ("1e4 1e-23\n1e5\n", "curve.txt:2: this row has 1 values"),
        ("1e4x 1e-23\n1e5 1e-22\n1e6 1e-22\n", "curve.txt:1: `1e4x` is not a number"),
        ("T,L\nn/a,1e-23\n1e5,1e-22\n1e6,1e-22\n", "curve.txt:2: `n/a` is not a number"),
        ("NaN 1e-23\n\n1e5 1e-22\n1e6 1e-22\n", "curve.txt:1: `NaN` is not a number"),
        ("about 1e4;1,5e-23\n1e5;1e-22\n1e6;1e-22\n", "curve.txt:1: `about` is not a number"),
        ("#REF!,1e-23\n1e5,1e-22\n1e6,1e-22\n", "curve.txt:1: `#REF!` is a spreadsheet's error"),
        ("1e4,1e-23\n#N/A,1e-22\n1e6,1e-22\n", "curve.txt:2: `#N/A` is a spreadsheet's error"),
        ("1e4,,1e-23\n1e5,,1e-22\n", "curve.txt:1: a value is missing"),
        ("1e4 1e-23\n1e5 nan\n", "curve.txt:2: column 2 is nan"),
        ("nan 1e-23\n# Warm.\n1e5 1e-22\n1e6 1e-22\n", "curve.txt:1: column 1 is nan"),
        ("1e4 1 1e-23\n1e5 1 1e-22\n", "physics.cooling.columns"),
        ("4 1e-23\n8 1e-22\n", "physics.cooling.logarithms"),
        ("".join(f"{n + 100} 1\n" for n in range(10001)), "curve.txt:10001: a table may have"),
        (None, "No such file"),
    ],
    ids=lambda value: "" if value is None or "\n" in value else value,
)
def test_a_bad_table_is_refused_with_its_place_and_cause(run, text, message):
    if text is not None:
        (run.folder / "curve.txt").write_text(text)
    outputs = run(one_zone({"table": "curve.txt"}, 1), status=2)
    assert message in outputs.stderr
    assert not outputs.directory.exists()


@pytest.mark.parametrize("file", [slow_on_cpu("supernova.yaml")])
def test_a_remnant_radiates_most_of_its_energy_and_accounts_for_it(run, file):
    history = run(INPUTS / file, {"output.snapshots": "none"}).history
    radiated = -history["cooling_energy"][-1] / history["energy"][0]
    momentum = 8 * history["radial_momentum"][-1] * 977.8  # From pc/kyr to km/s.
    print(f"radiated {radiated:.3f}, imbalance {imbalance(history, 'energy'):.1e}")
    print(f"{momentum:.3g} Msun km/s")
    assert radiated > 0.5
    assert imbalance(history, "energy") < 1e-5
    assert 1.5e5 < momentum < 4e5


def test_dual_energy_lets_cold_fast_gas_cool_in_single_precision(run):
    """Its heat is 1e-4 of its kinetic energy, so the total keeps only three digits of it."""
    initial = {"density": 2, "temperature": 1, "velocity": [100, 0, 0]}
    problem = flows.problem_of("hydro", [16], initial, 0.05)
    problem["physics"]["cooling"] = {"rate": "15 * sqrt(temperature)", "floor": 0.01}
    last = run(problem, {"solver": {"dual_energy": True}}).last
    np.testing.assert_allclose(last["pres"], 2 / 4, rtol=2e-3)


@pytest.mark.parametrize(
    ("radius", "least", "most"), [slow_on_cpu("50 pc", 1.5, np.inf), slow_on_cpu("0.1 pc", 0, 0.05)]
)
def test_a_large_cloud_grows_in_a_wind_and_a_small_one_dies(run, radius, least, most):
    output = {"output.snapshots": "none", "output.checkpoints": "none"}
    history = run("cloud_wind.yaml", {"constants.radius": radius} | output).history
    times = np.linspace(0, history["time"][-1], 5)
    cold = np.interp(times, history["time"], history["cold_mass"] / history["cold_mass"][0])
    print(f"cold mass {cold.round(2)}, imbalance {imbalance(history, 'energy'):.1e}")
    assert least <= cold[-1] <= most
    assert imbalance(history, "energy") < 1e-4
