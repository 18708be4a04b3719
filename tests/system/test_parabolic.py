"""What the parabolic scheme gains. The hard flows and the invariances run under it too."""

import numpy as np
import pytest

import flows
import linear_waves
import reference
from measures import fields, order
from reference import athena_figure, l1_distance, run_case
from results import differing_results

PARABOLIC = {"solver.reconstruction": "parabolic"}


def over_athena(error, case, cells, measure="l1_density"):
    ratio = error / athena_figure(case, cells, measure)
    print(f"{case} on {cells}: {ratio:.3f} of Athena++'s error")
    return ratio


@pytest.mark.parametrize(
    ("case", "cells", "most"),
    [
        ("sod", [256], 0.75),
        ("sod", [512], 0.75),
        ("shu_osher", [256], 0.55),
        ("shu_osher", [512], 0.20),
        ("woodward_colella", [256], 0.72),
        ("woodward_colella", [512], 0.60),
        ("brio_wu", [256], 0.62),
        ("brio_wu", [512], 0.67),
        ("ryu_jones_2a", [256], 0.58),
        ("ryu_jones_2a", [512], 0.58),
    ],
    ids=str,
)
def test_a_shock_tube_is_sharper(run, case, cells, most):
    density = run_case(run, case, cells, PARABOLIC).last.uniform("dens")
    assert over_athena(l1_distance(density, reference.solution(case, "dens")), case, cells) < most


@pytest.mark.parametrize(("case", "most"), [("orszag_tang", 0.55), ("mhd_blast", 0.67)])
def test_a_flow_with_mhd_shocks_is_sharper(run, case, most):
    density = run_case(run, case, [128, 128], PARABOLIC).last.uniform("dens")
    with np.load(reference.FOLDER / "athena_fine_runs.npz") as fine:
        error = l1_distance(density, fine[case])
    assert over_athena(error, case, [128, 128], "l1_density_against_itself") < most


def exact_energy(start):
    """Athena++ gives each cell the wave's exact total energy, though the mean field of its faces is
    not exact. This is the pressure with which the fast wave starts likewise."""
    sine = np.sin(
        2 * np.pi * sum(k * x for k, x in zip(linear_waves.FRAME[0], start.centres(), strict=True))
    )
    energy = 1.5 * start["pres"] + sum(start[f"mag{axis}"] ** 2 for axis in "xyz") / 2
    lack = linear_waves.AMPLITUDE * linear_waves.EIGENVECTORS["fast"][4] - 2 * np.mean(
        energy * sine
    )
    return {"initial.pressure": f"3/5 + (rho + {lack / 1.5})*sin(k*(x + 2*y + 2*z))"}


def wave_error(run, wave, cells):
    case, grid = f"linear_wave_{wave}", [cells, cells // 2, cells // 2]
    start = exact_energy(run_case(run, case, grid, {"time.end": 0}).last) if wave == "fast" else {}
    return np.linalg.norm(
        linear_waves.errors(wave, run_case(run, case, grid, PARABOLIC | start).last)[0]
    )


@pytest.mark.parametrize(
    ("wave", "most"),
    [("sound", 0.04), ("fast", 0.09), ("alfven", 0.20), ("slow", 0.06), ("entropy", 0.04)],
)
def test_a_linear_wave_is_far_more_accurate(run, wave, most):
    error = wave_error(run, wave, 32)
    assert over_athena(error, f"linear_wave_{wave}", [32, 16, 16], "rms_l1") < most


def test_sound_converges_at_third_order(run):
    assert order(wave_error(run, "sound", 32), wave_error(run, "sound", 64)) > 2.8


def vortex(cells, half_width, initial, formulas, end):
    problem = flows.problem_of("hydro", [cells] * 2, initial, end)
    problem["physics"]["gamma"] = 1.4
    problem["mesh"] |= {"lower": [-half_width] * 2, "upper": [half_width] * 2}
    return {"formulas": formulas} | problem


def test_an_isentropic_vortex_crosses_the_box(run):
    formulas = {"swirl": "5/(2*pi)*exp((1 - r^2)/2)", "heat": "1 - swirl^2/7"}
    initial = {
        "density": "heat^2.5",
        "pressure": "heat^3.5",
        "velocity": ["1 - swirl*y", "1 + swirl*x", 0],
    }
    first, last = run(vortex(64, 5, initial, formulas, 10), PARABOLIC).snapshots
    error = np.abs(last["dens"] - first["dens"]).mean()
    print(f"error {error:.3g}")
    # Athena++ errs by 2.2e-4 with PPM and RK3, which is 0.11 of its piecewise-linear error.
    assert error < 0.14 / 0.115 * 2.2e-4


@pytest.mark.parametrize(("mach", "least"), [(0.1, 0.97), (0.01, 0.83)])
def test_greshos_vortex_keeps_its_energy(run, mach, least):
    formulas = {
        "inner": "min(r, 0.4)",
        "spin": "if(r < 0.2, 5, (2 - 5*inner)/r)",
        "well": "12.5*inner^2 + if(r < 0.2, 0, 4*(1 - 5*inner + log(5*inner)))",
    }
    initial = {
        "density": 1,
        "pressure": f"1/(1.4*{mach}^2) - 0.5 + well",
        "velocity": ["-spin*y", "spin*x", 0],
    }
    energy = run(vortex(32, 0.5, initial, formulas, 1), PARABOLIC).history["kinetic_energy"]
    print(f"kept {energy[-1] / energy[0]:.3f}")
    assert least < energy[-1] / energy[0] < 1


def test_a_field_loop_keeps_its_energy(run):
    energy = run_case(run, "field_loop", [128, 64], PARABOLIC).history["magnetic_energy"]
    print(f"kept {energy[-1] / energy[0]:.3f}")
    assert 0.90 < energy[-1] / energy[0] < 1


@pytest.mark.parametrize("precision", ["single", "mixed"])
@pytest.mark.parametrize("cells", [[128], [48, 48], [32, 32, 16]], ids=str)
def test_ranks_and_restarts_change_no_bit(run, cells, precision):
    problem = flows.stirred("mhd", cells, 4) | flows.refined_box(
        [0] * len(cells), [0.1] * len(cells)
    )
    problem["output"] = {"history": {"steps": 1}}
    settings = PARABOLIC | {
        "solver.precision": precision,
        "physics.scalars": ["dye"],
        "initial.dye": "x < 0.4",
        "physics.gravity": ["-x", 0, 0],
        "mesh.boundary.x": ["reflect", "diode"],
    }
    first = run(problem, settings | {"time.max_steps": 2}, ranks=3)
    run(problem, settings, output=first.directory, flags=["--restart", "auto"], ranks=2)
    assert differing_results(run(problem, settings).directory, first.directory) == []


def test_a_restart_may_switch_the_scheme(run):
    problem = (
        flows.stirred("mhd", [32, 32], 5) | flows.following("density", 1, 0.03) | {"output": {}}
    )
    begun = run(problem, {"time.max_steps": 0})
    resumed = run(problem, PARABOLIC, output=begun.directory, flags=["--restart", "auto"])
    assert "changed: solver.reconstruction = parabolic" in resumed.stdout
    assert np.array_equal(fields(resumed.last), fields(run(problem, PARABOLIC).last))
    assert not np.array_equal(fields(resumed.last), fields(run(problem).last))


@pytest.mark.parametrize(
    ("equations", "settings", "cause"),
    [
        ("hydro", PARABOLIC | {"solver.limiter": "minmod"}, "has its own limiter"),
        ("hydro", {"solver.reconstruction": "ppm"}, "parabolic"),
        ("heat", PARABOLIC, "solver.reconstruction"),
        ("heat", {"solver.precision": "mixed"}, "only hydro and MHD"),
    ],
)
def test_bad_input_is_refused(run, equations, settings, cause):
    assert cause in run(flows.stirred(equations, [16], 1), settings, status=2).stderr
