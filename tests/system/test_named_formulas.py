"""Named formulas, tables, the constants of nature and potentials."""

import numpy as np
import pytest

import flows
from results import differing_results


def line(density, **sections):
    return flows.problem_of("hydro", [32], {"density": density, "pressure": 1}, 0) | sections


def test_a_named_formula_serves_wherever_its_names_have_a_meaning(run):
    formulas = {"ring": "exp(-(R - 0.5)^2)", "R": "abs(x)", "heat": "1.5*pressure"}
    problem = line("1 + ring", formulas=formulas)
    outputs = run(problem, {"output.history.sums": {"internal": "heat"}})
    x = outputs.last.centres()[0]
    assert outputs.last["dens"] == pytest.approx(1 + np.exp(-((x - 0.5) ** 2)))
    assert outputs.history["internal"] == pytest.approx(1.5)
    error = run(problem, {"initial.density": "heat"}, status=2).stderr
    assert "of formulas.heat at" in error
    assert "`pressure` is not defined" in error


def test_formulas_that_name_each_other_in_a_circle_are_refused(run):
    error = run(line(1, formulas={"a": "b + 1", "b": "2*c", "c": "a"}), status=2).stderr
    assert "case.yaml:" in error
    assert "in a circle: b uses c uses a uses b" in error


def test_formulas_that_double_again_and_again_are_refused_quickly(run):
    formulas = {"f0": "x"} | {f"f{n + 1}": f"f{n}*f{n} + 1" for n in range(50)}
    assert "operations" in run(line(1, formulas=formulas), status=2).stderr


@pytest.mark.parametrize(
    "text", ["0,9,1\n0.25,9,2\n0.75,9,4\n", "\ufeffr;a;b\r\n0,75;9;4\r\n2,5e-1;9;2\r\n0;9;1\r\n"]
)
def test_a_table_interpolates_in_any_formula_and_is_copied_into_the_run(run, text):
    file = run.folder / "profile.csv"
    file.write_bytes(text.encode())
    problem = line("profile(x)", tables={"profile": {"file": "profile.csv", "columns": [1, 3]}})
    outputs = run(problem, {"output.history.sums": {"again": "profile(x)"}})
    expected = np.interp(outputs.last.centres()[0], [0, 0.25, 0.75], [1, 2, 4])
    assert outputs.last["dens"] == pytest.approx(expected)
    assert outputs.history["again"] == pytest.approx(expected.mean())
    file.unlink()
    again = run(outputs.directory / "problem.yaml")
    assert differing_results(outputs.directory, again.directory) == []


def test_a_table_has_units_and_may_join_its_rows_by_power_laws(run):
    table = {
        "rows": [[0.01, 1e4], [10, 0.01]],
        "units": ["1 kpc", "1 mp/cm^3"],
        "interpolation": "power_law",
    }
    problem = {
        "tables": {"profile": table},
        "mesh": {"cells": [16], "upper": ["1 kpc"]},
        "initial": {"density": "profile(x)", "temperature": "1e4 K"},
        "time": {"end": 0},
    }
    last = run(problem).last
    assert last["dens"] / 1.67262e-24 == pytest.approx(
        (last.centres()[0] / 3.08568e21) ** -2, rel=1e-5
    )
    assert "needs a length" in run(problem, {"initial.density": "profile(2)"}, status=2).stderr


def test_a_restart_notices_a_change_through_formulas_and_tables(run):
    problem = line(1, formulas={"pull": "depth(x)"}, tables={"depth": {"rows": [[0, 0], [1, 1]]}})
    problem |= {"output": {}, "time": {"end": 0.01}}
    problem["physics"]["potential"] = "pull"
    first = run(problem)
    settings = {"tables.depth.rows[1][1]": 2, "time.end": 0.02}
    later = run(problem, settings, output=first.directory, flags=["--restart", "auto"])
    assert "physics.potential = pull, through formulas.pull" in later.stdout
    assert later.history["momentum_x"][-1] == pytest.approx(-0.03)


def test_the_constants_of_nature_work_in_any_formula(run):
    problem = {
        "constants": {"c": "sqrt(kB*1e4 K/(mu*mp))"},
        "physics": {"mean_molecular_weight": 2.3},
        "mesh": {"cells": [16], "upper": ["1 pc"]},
        "initial": {
            "density": "1 mp/cm^3",
            "temperature": "1e4 K",
            "velocity": ["c", "sqrt(2*G*0.5 Msun/1 au)", 0],
        },
        "time": {"end": 0},
        "output": {"history": {"sums": {"one": "density*kB*temperature/(mu*mp)/pressure"}}},
    }
    outputs = run(problem)
    assert outputs.last["velx"] == pytest.approx(5.9907e5, rel=1e-4)
    assert outputs.last["vely"] == pytest.approx(2.9785e6, rel=1e-4)
    assert outputs.history["one"] == pytest.approx(1, rel=1e-5)
    isothermal = {"physics.sound_speed": "c", "initial.temperature": "null", "output": "null"}
    assert run(problem, isothermal).last["velx"] == pytest.approx(5.9907e5, rel=1e-4)


def test_the_users_names_shadow_the_new_ones(run):
    problem = line("mu*G + floor + 2*kB", constants={"mu": 2, "G": 3, "floor": 4})
    assert run(problem).last["dens"] == pytest.approx(12)


def test_a_potential_gives_what_its_gradient_gives(run):
    problem = flows.stirred("hydro", [32, 32], 10)
    given = run(
        problem,
        {"physics.gravity": [f"{n} - {x}/(r^2 + 0.1)^1.5" for n, x in ((1, "x"), (0, "y"))] + [0]},
    )
    derived = run(
        problem, {"physics.gravity": [1, 0, 0], "physics.potential": "-1/sqrt(r^2 + 0.1)"}
    )
    assert derived.last["dens"] == pytest.approx(given.last["dens"], rel=1e-12)
