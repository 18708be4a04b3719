"""Gravity on gas whose pressure bears little of its weight, and gravity's energy."""

import numpy as np
import pytest

import flows
from measures import extremes, radii, slow_on_cpu

FALL = {"physics.gravity": [-1, 0, 0]}
in_each_setting = pytest.mark.parametrize(
    "setting",
    [
        (slow_on_cpu if name == "3D" else pytest.param)(setting, id=name)
        for name, setting in flows.SETTINGS.items()
    ],
)


@in_each_setting
def test_a_sound_wave_in_falling_gas_does_not_grow(run, setting):
    wave = "0.01*sin(2*pi*x)"
    initial = {"density": f"1 + {wave}", "velocity": [f"0.05*{wave}", 0, 0]}
    problem = flows.isothermal(flows.problem_of("hydro", [64], initial, 2), 0.05)
    assert 0.008 < np.abs(run(setting(problem), FALL).last["dens"] - 1).max() < 0.012


@in_each_setting
@pytest.mark.parametrize("dual_energy", [False, True])
def test_a_falling_slab_keeps_its_pressure(run, setting, dual_energy):
    initial = {"density": "if(abs(x - 0.5) < 0.1, 10, 1)", "pressure": 0.01}
    problem = setting(flows.problem_of("hydro", [128], initial, 2))
    last = run(problem, FALL | {"solver.dual_energy": dual_energy}).last
    assert extremes(last["pres"]) == pytest.approx([0.01, 0.01], rel=0.15)
    assert extremes(last["velx"]) == pytest.approx([-2, -2], rel=0.01)


@pytest.mark.parametrize(("stepping", "error"), [("global", 1e-10), ("local", 0.01)])
def test_uniform_gas_falls_through_a_refined_region(run, stepping, error):
    problem = flows.problem_of("hydro", [128], {"density": 1, "pressure": 0.003}, 2)
    last = run(flows.refined_slab(problem, 0.3, 0.45), FALL | {"time.stepping": stepping}).last
    assert extremes(last["pres"]) == pytest.approx([0.003, 0.003], rel=error)


@pytest.mark.parametrize("cells", [128, 2048])
def test_very_cold_gas_starts_to_fall_through_levels_with_local_steps(run, cells):
    problem = flows.problem_of("hydro", [cells], {"density": 1, "pressure": 1e-6}, 1)
    outputs = run(problem | flows.refined_box([0.4], [0.6], 2), FALL | {"solver.dual_energy": True})
    assert outputs.summary["saved_updates"] > 0
    assert extremes(outputs.last["dens"]) == pytest.approx([1, 1], abs=0.005)
    assert extremes(outputs.last["pres"]) == pytest.approx([1e-6, 1e-6], rel=0.05)


def orbiting(initial, angular_speed, pull):
    """For one orbit at r = 1. `pull` is the inward acceleration over r."""
    velocity = {"velocity": [f"-y*{angular_speed}", f"x*{angular_speed}", 0]}
    problem = flows.problem_of("hydro", [128, 128], initial | velocity, "2*pi")
    problem["mesh"] |= {"lower": [-2, -2], "upper": [2, 2]}
    problem["physics"]["gravity"] = [f"-x*{pull}", f"-y*{pull}", 0]
    problem["output"] = {"history": {"sums": {"spin": "density*(x*velocity_y - y*velocity_x)"}}}
    return problem


def test_a_cold_disc_in_balance_stays_so(run):
    angular_speed = "(max(0, min(1, (1.9 - r)/0.4))/(r^2 + 0.04)^0.75)"
    last = run(orbiting({"density": 1, "pressure": 0.01}, angular_speed, f"{angular_speed}^2")).last
    annulus = (radii(last) > 0.8) & (radii(last) < 1.3)
    assert extremes(last["dens"][annulus]) == pytest.approx([1, 1], rel=0.15)


@pytest.mark.parametrize(
    "mesh",
    [{}, slow_on_cpu(flows.refined_box([-0.9, -0.9], [0.9, 0.9]))],
    ids=["uniform", "levels"],
)
def test_a_keplerian_ring_keeps_its_angular_momentum(run, mesh):
    """H/R is 0.05 at r = 1. The thin gas around it is at rest by the box's sides."""
    taper = "max(0, min(1, (1.9 - r)/0.2))"
    angular_speed = f"({taper}/(r^2 + 0.01)^0.75)"
    ring = {"density": "1e-4 + exp(-((r - 1)/0.2)^2)"}
    problem = flows.isothermal(orbiting(ring, angular_speed, f"{angular_speed}^2"), 0.05)
    spin = run(problem | mesh).history["spin"]
    print(f"the angular momentum changes by {np.ptp(spin) / spin[0]:.2g} in an orbit")
    assert np.ptp(spin) < 0.01 * spin[0]


def energy_imbalance(history):
    total = history["energy"] + history["potential"] - history["floor_energy"]
    return np.ptp(total - history["gravity_energy_error"]) / total[0]


def sinking_blob(equations, pressure):
    initial = {"density": "1 + exp(-((x - 0.4)^2 + (y - 0.6)^2)/0.01)", "pressure": pressure}
    initial |= {"magnetic": [0.1, 0, 0]} if equations == "mhd" else {}
    problem = flows.problem_of(equations, [32, 32], initial, 0.5)
    problem["physics"]["gravity"] = [0, -1, 0]
    problem["mesh"]["boundary"] = {"y": "reflect"}
    return problem | {"output": {"history": {"sums": {"potential": "density*y"}}}}


MESHES = {
    "fixed": flows.refined_box([0, 0], [0.4, 0.4]),
    "moving": flows.following("density", 2, 0.05),
}


@pytest.mark.parametrize("stepping", ["global", "local"])
@pytest.mark.parametrize("mesh", MESHES.values(), ids=MESHES)
@pytest.mark.parametrize("equations", ["hydro", "mhd"])
def test_warm_gas_exchanges_energy_exactly_across_levels(run, equations, mesh, stepping):
    history = run(sinking_blob(equations, 3) | mesh, {"time.stepping": stepping}).history
    assert not history["gravity_energy_error"].any()
    assert energy_imbalance(history) < 1e-12


@pytest.mark.parametrize("mesh", [{}, *MESHES.values()], ids=["uniform", *MESHES])
def test_what_cold_gas_gains_is_recorded_apart_from_floors(run, mesh):
    history = run(sinking_blob("hydro", 0.01) | mesh, ranks=2).history
    assert abs(history["gravity_energy_error"][-1]) > 1e-6
    assert abs(history["floor_energy"][-1]) < 1e-3 * history["energy"][-1]
    assert energy_imbalance(history) < 1e-12


def test_a_users_sum_keeps_the_name_of_the_error(run):
    sums = {"output.history.sums": {"gravity_energy_error": "2"}, "time.end": 0.01}
    assert run(sinking_blob("hydro", 0.01), sums).history["gravity_energy_error"][-1] == 2
