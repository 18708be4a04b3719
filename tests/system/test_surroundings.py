"""Gravity and inflow."""

import numpy as np
import pytest

import flows
from measures import drift, mean_size, order


@pytest.mark.parametrize("isothermal", [False, True], ids=["adiabatic", "isothermal"])
@pytest.mark.parametrize(("equations", "dimensions"), [("hydro", 1), ("mhd", 2), ("hydro", 3)])
def test_an_atmosphere_between_walls_stays_quiet(run, equations, dimensions, isothermal):
    up = "xyz"[dimensions - 1]
    speeds = []
    for cells in (32, 64):
        initial = {"density": f"exp(-2*{up})", "pressure": f"exp(-2*{up})"}
        problem = flows.problem_of(equations, [16] * (dimensions - 1) + [cells], initial, 1)
        settings = {
            "physics.gravity": [-2 * (axis == up) for axis in "xyz"],
            "mesh.boundary": {up: "reflect"},
        }
        outputs = run(flows.isothermal(problem) if isothermal else problem, settings)
        assert drift(outputs.history, ["mass"]) < 1e-14
        speeds.append(np.abs(outputs.last[f"vel{up}"]).max())
    assert speeds[1] < 1e-4
    assert order(*speeds) > 1.8


@pytest.mark.parametrize(
    "mesh", [{}, flows.refined_box([0.3], [0.5], 2)], ids=["uniform", "adaptive"]
)
def test_gas_falls_freely_at_second_order_without_heating(run, mesh):
    """With g = cos t, it has moved by 1 - cos t."""
    errors = []
    for cells in (256, 512):
        problem = flows.problem_of(
            "hydro", [cells], {"density": "2 + sin(2*pi*x)", "pressure": 1}, 1
        )
        last = run(problem | mesh, {"physics.gravity": ["cos(t)", 0, 0]}).last
        exact = 2 + np.sin(2 * np.pi * (last.centres()[0] - 1 + np.cos(1)))
        errors.append(
            [mean_size(last, error) for error in (last["dens"] - exact, last["velx"] - np.sin(1))]
        )
        assert np.abs(last["pres"] - 1).max() < 1e-4
    assert order(*np.array(errors)).min() > 1.8


def test_energy_is_exchanged_exactly_with_a_uniform_potential(run):
    initial = {"density": "1 + exp(-((x - 0.4)^2 + (y - 0.6)^2)/0.01)", "pressure": 1}
    problem = flows.problem_of("hydro", [32, 32], initial, 0.5)
    outputs = run(problem, {"physics.gravity": [0, -1, 0], "mesh.boundary": "reflect"})
    potential = [s.integral(s["dens"] * s.centres()[1]) for s in outputs.snapshots]
    total = outputs.history["energy"][[0, -1]] + potential
    assert potential[0] - potential[1] > 0.01
    assert total[1] == pytest.approx(total[0], rel=1e-13)


def rayleigh_growth_rate(gravity, wavenumber, width, points=600):
    """The largest s for which s^2 (k^2 rho w - (rho w')') = g k^2 rho' w, between walls."""
    y, dy = np.linspace(-0.75, 0.75, points + 1, retstep=True)
    density = 1.5 + 0.5 * np.tanh((y[:-1] + dy / 2) / width)
    slope = np.diff(np.eye(points + 1)[:, 1:-1], axis=0) / dy
    inertia = slope.T @ (density[:, None] * slope) + np.diag(
        wavenumber**2 * (density[1:] + density[:-1]) / 2
    )
    buoyancy = np.diag(gravity * wavenumber**2 * np.diff(density) / dy)
    return np.sqrt(np.linalg.eigvals(np.linalg.solve(inertia, buoyancy)).real.max())


def test_the_rayleigh_taylor_ripple_grows_at_the_linear_rate(run):
    settings = {"constants.ripple": 1e-7, "solver.precision": "double", "time.end": 14}
    settings |= {"mesh.cells": [32, 96], "output": {"snapshots": {"every": 2}}}
    settings |= dict.fromkeys(["refinement", "physics.scalars", "initial.heavy"], "null")
    snapshots = run("rayleigh_taylor.yaml", settings).snapshots
    early, late = (
        s.integral(s["vely"] * np.cos(4 * np.pi * s.centres()[0])) for s in snapshots[-2:]
    )
    rate, exact = np.log(late / early) / 2, rayleigh_growth_rate(0.1, 4 * np.pi, 0.02)
    print(f"growth rate {rate:.4f}, linear theory {exact:.4f}")
    assert rate == pytest.approx(exact, rel=0.03)


@pytest.mark.parametrize(
    "mesh", [{}, flows.refined_box([0, 0], [0.1, 0.1])], ids=["uniform", "adaptive"]
)
def test_a_supersonic_inflow_brings_its_pattern_and_field(run, mesh):
    """Everything is a function of x - 5t and y, in pressure balance."""
    pattern = "sin(2*pi*(x - 5*t + y))"
    gas = {"density": f"2 + {pattern}", "velocity": [5, 0, 0], "dye": pattern}
    gas |= {"pressure": f"1 - (0.3*{pattern})^2/2", "magnetic": [0, 0, f"0.3*{pattern}"]}
    errors = []
    for cells in (32, 64):
        problem = flows.problem_of(
            "mhd", [cells, cells], {"density": 1, "pressure": 1, "velocity": [5, 0, 0]}, 0.5
        )
        last = run(
            problem | mesh, {"physics.scalars": ["dye"], "mesh.boundary": {"x": [gas, "outflow"]}}
        ).last
        x, y, _ = last.centres()
        exact = np.sin(2 * np.pi * (x - 2.5 + y))
        errors.append(
            [
                mean_size(last, e - exact)
                for e in (last["dens"] - 2, last["dye"], last["magz"] / 0.3)
            ]
        )
    assert order(*np.array(errors)).min() > 1.6


def test_the_first_step_allows_for_a_wind_that_has_yet_to_enter(run):
    problem = flows.problem_of("hydro", [64], {"density": 1, "pressure": 1e-4}, 0.005)
    wind = {"density": 1, "pressure": 1e-4, "velocity": [100, 0, 0]}
    history = run(problem, {"mesh.boundary": {"x": [wind, "outflow"]}}).history
    assert history["dt"][1] < 1 / 64 / 100
    assert history["mass"][-1] == pytest.approx(1.5, rel=0.01)


def test_the_double_mach_shock_keeps_pace_with_its_upper_boundary(run):
    last = run("double_mach.yaml", {"refinement": "null", "output": flows.QUIET}).last
    density = last.uniform("dens")
    assert np.flatnonzero(density[-1] > 4.7)[-1] / 64 == pytest.approx(
        1 / 6 + 5 / np.sqrt(3), abs=0.03
    )
    assert np.abs(density[:, :8] - 8).max() < 0.1
    assert density[0].max() > 15  # The wall, beyond the ramp's tip, has reflected the shock.
