"""The budgets of a box with open sides, and the sides `diode` and `hydrostatic`."""

import numpy as np
import pytest

import flows
from measures import imbalance, order

INFLOW = {"density": 2, "pressure": 1, "velocity": ["1 + sin(9*t)", 0, 0]}
NOZZLE = INFLOW | {"where": "abs(y - 0.5) < 0.2", "elsewhere": "diode"}


@pytest.mark.parametrize("stepping", ["local", "global"])
@pytest.mark.parametrize("levels", [0, 1])
@pytest.mark.parametrize(
    ("equations", "cells"), [("hydro", [32, 32]), ("mhd", [32, 32]), ("mhd", [32, 16, 16])], ids=str
)
def test_the_budgets_of_mass_and_energy_close(run, equations, cells, levels, stepping):
    problem = flows.stirred(equations, cells, 2 if stepping == "local" else 20)
    # A blast near a side, so that steps are cut short and cells fail.
    problem["initial"]["regions"] = [
        {"where": "(x - 0.9)^2 + (y - 0.1)^2 < 0.01", "pressure": 1e3, "density": 1e-2}
    ]
    problem |= flows.following("pressure", levels) if levels else {}
    settings = {
        "mesh.boundary": {"x": [NOZZLE, "outflow"], "y": ["diode", "hydrostatic"]},
        "physics.potential": "y + sin(2*x)",
        "time.stepping": stepping,
    }
    history = run(problem, settings).history
    for name in ("mass", "energy"):
        assert abs(history[f"boundary_{name}"][-1]) > 1e-5
        assert imbalance(history, name) < 1e-13
    assert abs(history["gravity_energy"][-1]) > 1e-6


def test_heat_that_a_side_conducts_is_recorded(run):
    problem = flows.problem_of("heat", [32], {"temperature": 1}, 1)
    history = run(problem, {"mesh.boundary.x": [{"temperature": 2}, "outflow"]}).history
    assert history["boundary_energy"][-1] > 0.05
    assert imbalance(history, "energy") < 1e-14


def test_the_new_columns_follow_the_old_and_give_way_to_a_users(run):
    settings = {
        "mesh.boundary": "outflow",
        "physics.gravity": [1, 0, 0],
        "output.history.sums": {"boundary_mass": 7},
    }
    history = run(flows.stirred("hydro", [16], 2), settings).history
    assert list(history)[-4:] == [
        "boundary_mass",
        "gravity_energy_error",
        "gravity_energy",
        "boundary_energy",
    ]
    assert history["boundary_mass"] == pytest.approx(7)


def atmosphere(top, cells, end, equations="hydro", dimensions=1):
    up = "xyz"[dimensions - 1]
    initial = {"density": f"exp(-3*{up})", "pressure": f"exp(-3*{up})"}
    problem = flows.problem_of(equations, [16] * (dimensions - 1) + [cells], initial, end)
    problem["physics"]["gravity"] = [-3 * (axis == up) for axis in "xyz"]
    problem["mesh"]["boundary"] = {up: ["reflect", top]}
    return problem


@pytest.mark.parametrize("isothermal", [False, True], ids=["adiabatic", "isothermal"])
@pytest.mark.parametrize(("equations", "dimensions"), [("hydro", 1), ("mhd", 2)])
def test_an_atmosphere_with_a_hydrostatic_top_stays_at_rest(run, equations, dimensions, isothermal):
    speeds = []
    for cells in (32, 64):
        problem = atmosphere("hydrostatic", cells, 20, equations, dimensions)
        if equations == "mhd":
            problem["initial"]["magnetic"] = [0, 0.1, 0] if isothermal else [0.1, 0, 0.1]
            problem["mesh"]["boundary"]["y"][0] = (
                "reflect_normal_field" if isothermal else "reflect"
            )
        outputs = run(flows.isothermal(problem) if isothermal else problem)
        history = outputs.history
        speeds.append(np.sqrt(2 * history["kinetic_energy"] / history["mass"]).max())
        assert outputs.warnings == []
    print("rms speed:", speeds[1], "change of mass:", np.ptp(history["mass"]) / history["mass"][0])
    assert speeds[1] < 2e-4
    assert order(*speeds) > 1.8
    assert np.ptp(history["mass"]) < 1e-4 * history["mass"][0]


def test_a_sphere_of_gas_is_held_up_by_hydrostatic_sides_all_round(run):
    state = {"density": "exp(-r^2)", "pressure": "exp(-r^2)"}
    problem = flows.problem_of("hydro", [32, 32], state, 5) | flows.refined_box([0, 0], [1, 1])
    problem["mesh"] |= {"lower": [-1, -1], "upper": [1, 1], "boundary": "hydrostatic"}
    history = run(problem, {"physics.potential": "r^2"}).history
    assert np.sqrt(2 * history["kinetic_energy"] / history["mass"]).max() < 0.01
    assert np.ptp(history["mass"]) < 0.02 * history["mass"][0]


@pytest.mark.parametrize("features", ["", "levels", "field dual scalars", "isothermal levels"])
def test_a_diode_never_lets_mass_in(run, features):
    problem = atmosphere("diode", 32, 3, "mhd" if "field" in features else "hydro", 2)
    problem["initial"]["velocity"] = [0, "sin(2*pi*x)*y", 0]
    problem |= flows.refined_box([0, 0.7], [0.3, 1]) if "levels" in features else {}
    if "scalars" in features:
        problem["physics"]["scalars"] = ["dye"]
        problem["initial"] |= {"dye": 1, "magnetic": [0.1, 0, 0]}
        problem["solver"]["dual_energy"] = True
    outputs = run(flows.isothermal(problem) if "isothermal" in features else problem)
    history = outputs.history
    assert np.diff(history["boundary_mass"]).max() <= 0
    assert history["boundary_mass"][-1] < -1e-3
    assert imbalance(history, "mass", ["dye"]) < 1e-13
    if "scalars" in features:
        assert outputs.last["dye"] == pytest.approx(1, abs=1e-12)


def test_a_diode_lets_gas_out_as_an_outflow_does(run):
    problem = flows.problem_of(
        "hydro",
        [64],
        {"density": "2 + sin(9*x)", "pressure": 1, "velocity": ["4*x - 2", 0, 0]},
        0.1,
    )
    diode, outflow = (run(problem, {"mesh.boundary": side}).last for side in ("diode", "outflow"))
    assert np.array_equal(diode["dens"], outflow["dens"])


def test_only_a_gas_has_such_sides(run):
    problem = flows.problem_of("heat", [16], {"temperature": 1}, 1)
    assert "only a gas" in run(problem, {"mesh.boundary": "diode"}, status=2).stderr
