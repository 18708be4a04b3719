"""The random force that drives turbulence."""

import numpy as np
import pytest

import flows
from results import differing_results
from test_cooling import imbalance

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
    assert imbalance(history) < tolerance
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
