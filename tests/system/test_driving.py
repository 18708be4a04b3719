"""The random force that drives turbulence."""

import numpy as np
import pytest

import flows
from measures import imbalance, slow_on_cpu
from results import differing_results

DRIVING = {"band": [1, 3], "correlation_time": 0.1, "power": 2}


def driven(problem, **driving):
    problem["physics"]["driving"] = DRIVING | driving
    return problem | {"output": {"history": {"steps": 1}}}


def first_impulse(run, cells, overrides=None, **driving):
    """Of gas at rest, after one short step."""
    problem = flows.problem_of("hydro", cells, {"density": 1, "pressure": 1}, 1e-4)
    return run(driven(problem, **driving), overrides).last


def velocity(snapshot):
    return np.array([snapshot.uniform(f"vel{axis}") for axis in "xyz"])


@pytest.mark.parametrize("fraction", [0, 1])
@pytest.mark.parametrize(
    ("cells", "upper"), [([48, 32], [2, 1]), ([16, 32, 32], [1, 1, 1.5])], ids=["2D", "3D"]
)
def test_the_force_fills_its_band_and_has_no_curl_or_no_divergence(run, cells, upper, fraction):
    overrides = {"mesh.upper": upper}
    snapshot = first_impulse(run, cells, overrides, band=[2, 3], solenoidal_fraction=fraction)
    modes = np.array([np.fft.fftn(component.T) for component in velocity(snapshot)])
    waves = [np.fft.fftfreq(count, side / count) for count, side in zip(cells, upper, strict=True)]
    k = np.array(np.meshgrid(*waves, indexing="ij"))
    size, power = np.linalg.norm(k, axis=0), (np.abs(modes) ** 2).sum(axis=0)
    assert np.array_equal(power > 1e-16 * power.max(), (size > 1.999) & (size < 3.001))
    compressive = np.abs((k * modes[: len(cells)]).sum(axis=0)) ** 2 / np.maximum(size, 1) ** 2
    assert compressive.sum() / power.sum() == pytest.approx(1 - fraction, abs=1e-12)


def test_the_force_is_the_same_at_any_resolution_patch_size_and_level(run):
    def modes(snapshot):
        """The amplitudes of the band, for positions counted from the corner of the box."""
        x, y, z = snapshot.centres()
        waves = [(1, 0, 0), (-2, 1, 1), (0, 2, -2), (0, 0, 3)]
        phases = [np.exp(-2j * np.pi * (i * x + j * y + k * z)) for i, j, k in waves]
        weights = snapshot.cell_volumes() * (snapshot["velx"] + snapshot["vely"] - snapshot["velz"])
        return np.array([(weights * phase).sum() for phase in phases])

    coarse = modes(first_impulse(run, [16] * 3))
    np.testing.assert_allclose(
        modes(first_impulse(run, [48] * 3, {"mesh.patch": 24})), coarse, 1e-12
    )
    adaptive = first_impulse(run, [32] * 3, flows.refined_box([0.5, 0, 0], [1, 0.5, 0.5]))
    assert np.abs(modes(adaptive) - coarse).max() < 0.01 * np.abs(coarse).max()
    assert (
        np.abs(modes(first_impulse(run, [16] * 3, seed=1)) - coarse).min()
        > 0.01 * np.abs(coarse).max()
    )


@pytest.mark.parametrize(
    ("equations", "cells", "precision", "tolerance"),
    [
        ("hydro", [32, 32], "double", 1e-14),
        ("mhd", [32, 16, 16], "double", 1e-14),
        ("mhd", [32, 32], "single", 1e-6),
    ],
)
def test_it_adds_its_power_and_no_momentum_on_an_adaptive_mesh(
    run, equations, cells, precision, tolerance
):
    corner = flows.refined_box([0] * len(cells), [0.3] * len(cells))
    problem = driven(flows.stirred(equations, cells, 4) | corner, solenoidal_fraction=0.5)
    history = run(problem, {"solver.precision": precision}).history
    wanted = DRIVING["power"] * history["mass"][0] * history["time"]
    np.testing.assert_allclose(history["driving_energy"], wanted, rtol=100 * tolerance)
    assert imbalance(history, "energy") < tolerance
    for axis in "xyz":
        assert np.ptp(history[f"momentum_{axis}"]) < tolerance


def test_ranks_and_restarts_change_no_bit(run):
    problem = driven(flows.stirred("mhd", [32, 32], 8) | flows.following("density", 1, 0.04))
    problem["solver"]["precision"] = "single"
    whole = run(problem)
    parts = run(problem, {"time.max_steps": 3}, ranks=5)
    resumed = {"flags": ["--restart", "auto"], "output": parts.directory}
    refused = run(problem, {"physics.driving.seed": 1}, status=2, **resumed)
    assert "physics.driving.seed = 1" in refused.stderr
    run(problem, ranks=2, **resumed)
    assert differing_results(whole.directory, parts.directory) == []


HYDRO = {"physics.equations": "hydro", "initial.magnetic": "null"}


@pytest.mark.parametrize(
    ("equations", "cells", "mach"),
    [
        ("hydro", 32, 5),
        *(slow_on_cpu("hydro", 128, mach) for mach in (5, 10, 20)),
        slow_on_cpu("mhd", 128, 5),
        slow_on_cpu("mhd", 256, 20),
    ],
)
def test_the_log_density_has_its_published_width(run, equations, cells, mach):
    """Price, Federrath & Brunt (2011): a variance of ln(1 + M^2 / 9), and less with a field."""
    overrides = {
        "mesh.cells": [cells] * 3,
        "constants.mach": mach,
        "output.snapshots": "none",
        "output.checkpoints": "none",
    }
    outputs = run("turbulence.yaml", overrides | (HYDRO if equations == "hydro" else {}))
    history = outputs.history
    steady = history["time"] > 0.3 * history["time"][-1]
    variances = (history["log_density_squared"] - history["log_density"] ** 2)[steady]
    by_volume = np.sqrt(history["speed_squared"][steady].mean())
    width, published = np.sqrt(variances.mean()), np.sqrt(np.log(1 + by_volume**2 / 9))
    print(
        f"{equations}, {cells}^3, mach {mach}: by volume {by_volume:.1f}, width {width:.2f} "
        f"+- {np.sqrt(variances).std():.2f}, published {published:.2f}; "
        f"{outputs.summary['ns_per_cell_update']:.3f} ns per cell update"
    )
    np.testing.assert_allclose(np.sqrt(2 * history["kinetic_energy"][steady]), mach, rtol=0.02)
    assert (0.85 if equations == "hydro" else 0.6) < width / published < 1.3
    assert np.abs(history["momentum_x"]).max() < 1e-4 * mach


def test_the_mach_number_of_an_ideal_gas_is_held_as_it_heats(run):
    problem = flows.problem_of(
        "mhd", [32, 32], {"density": 2, "pressure": 3, "magnetic": [0.5, 0, 0]}, 1
    )
    problem["physics"]["driving"] = {"band": [1, 2], "correlation_time": 0.5, "mach": 0.8}
    history = run(problem).history
    thermal = history["energy"] - history["kinetic_energy"] - history["magnetic_energy"]
    assert thermal[-1] > 1.05 * thermal[0]
    mach = np.sqrt(2 * history["kinetic_energy"] / (5 / 3 * 2 / 3 * thermal))
    assert np.median(mach) == pytest.approx(0.8, 1e-6)
