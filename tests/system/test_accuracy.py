"""Errors against exact solutions, and against what Athena++ achieves on the same grids."""

import numpy as np
import pytest

import flows
import linear_waves
import reference
from exact_solutions import Sedov, sod_density
from measures import DOUBLE, block_mean, mean_size, order, radii, slow_on_cpu
from reference import athena_figure, l1_distance, run_case

QUIET = {"output.checkpoints": "none"}


def assert_under_athena(error, case, cells, measure):
    ratio = error / athena_figure(case, cells, measure)
    print(f"{case} on {cells}: {measure} is {ratio:.2f} of Athena++'s")
    assert ratio <= 1, measure


@pytest.mark.parametrize("cells", [256, 512])
@pytest.mark.parametrize("case", ["sod", *reference.TUBES])
def test_a_shock_tube_is_as_accurate_as_athena(run, case, cells):
    exact = reference.solution(case, "dens")
    error = l1_distance(run_case(run, case, [cells]).last.uniform("dens"), exact)
    assert_under_athena(error, case, [cells], "l1_density")


@pytest.mark.parametrize("cells", [128, 256])
@pytest.mark.parametrize("case", reference.PLANES)
def test_a_flow_with_mhd_shocks_is_as_accurate_as_athena(run, case, cells):
    grid = [cells, cells]
    outputs = run_case(run, case, grid)
    for name in ("density", "pressure"):
        exact = reference.solution(case, name[:4])
        error = l1_distance(outputs.last.uniform(name[:4]), exact)
        assert_under_athena(error, case, grid, f"l1_{name}")
    for name in ("kinetic_energy", "magnetic_energy"):
        expected = athena_figure(case, [128, 128], f"{name}_at_end")
        assert outputs.history[name][-1] == pytest.approx(expected, rel=0.05), name


def test_as_much_of_the_field_loop_is_kept_as_by_athena(run):
    energy = run_case(run, "field_loop", [128, 64]).history["magnetic_energy"]
    assert (
        athena_figure("field_loop", [128, 64], "magnetic_energy_kept") <= energy[-1] / energy[0] < 1
    )


def wave_figures(run, wave, cells):
    """The measures of accuracy.csv, on a grid with `cells` along x."""
    last = run_case(run, f"linear_wave_{wave}", [cells, cells // 2, cells // 2]).last
    errors, sizes = linear_waves.errors(wave, last)
    rms = np.linalg.norm(errors)
    figures = {"rms_l1": rms, "relative_rms_l1": rms / np.linalg.norm(sizes)}
    return figures if wave == "alfven" else figures | {"l1_density": errors[0]}


@pytest.mark.parametrize(
    ("wave", "cells"),
    [(wave, cells) for wave in linear_waves.EIGENVECTORS for cells in (32, 64)]
    + [slow_on_cpu(wave, 128) for wave in ("sound", "fast")],
)
def test_a_linear_wave_is_as_accurate_as_athena(run, wave, cells):
    grid = [cells, cells // 2, cells // 2]
    for measure, value in wave_figures(run, wave, cells).items():
        assert_under_athena(value, f"linear_wave_{wave}", grid, measure)


@pytest.mark.parametrize(
    ("wave", "cells"),
    # On 32 cells the limiter still clips the crests of the entropy wave.
    [(wave, 32) for wave in linear_waves.EIGENVECTORS if wave != "entropy"]
    + [slow_on_cpu(wave, 64) for wave in linear_waves.EIGENVECTORS],
)
def test_a_linear_wave_converges_at_second_order(run, wave, cells):
    errors = [wave_figures(run, wave, count)["rms_l1"] for count in (cells, 2 * cells)]
    assert order(*errors) > 1.8


@pytest.mark.parametrize("riemann", ["hlld", "hll"])
@pytest.mark.parametrize("limiter", ["mc", "minmod"])
def test_a_large_alfven_wave_converges_at_second_order(run, riemann, limiter):
    solver = {"solver.riemann": riemann, "solver.limiter": limiter}
    errors = [
        flows.alfven_wave_error(run(flows.alfven_wave(cells, 0.25), solver).last)
        for cells in (64, 128)
    ]
    assert order(*errors) > 1.8


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize("riemann", ["hllc", "hll"])
def test_sod_converges_to_its_exact_solution(run, riemann, precision):
    exact = sod_density((np.arange(2**14) + 0.5) / 2**14, 0.25)
    errors = []
    for cells in (256, 512):
        settings = {"mesh.cells": [cells], "solver": {"riemann": riemann, "precision": precision}}
        density = run("sod.yaml", QUIET | settings).last.uniform("dens")
        errors.append(np.abs(density - block_mean(exact, cells)).mean())
        # No more than if the jumps, which add up to 0.875, were each misplaced by 5/8 of a cell.
        assert errors[-1] < 5 / 8 * 0.875 / cells
    assert order(*errors) > 2 / 3  # The rate at which a second-order scheme resolves a contact.


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_exact_sedov_solution_holds_the_mass_that_it_swept_up(dimensions):
    exact = Sedov(dimensions)
    assert exact.integral(exact.densities) == pytest.approx(exact.integral(0 * exact.radii + 1))


@pytest.mark.parametrize(
    ("dimensions", "cells", "end"), [(2, 64, 0.45), (3, 16, 0.35), slow_on_cpu(3, 64, 0.35)]
)
def test_sedov_converges_to_its_exact_solution(run, dimensions, cells, end):
    exact, errors = Sedov(dimensions), []
    for count in (cells, 2 * cells):
        last = run(flows.sedov(dimensions, count, 1.5 / count, end), DOUBLE).last
        radius, density = radii(last), last["dens"]
        errors.append(mean_size(last, density - exact.density(radius, end)))
        shock = radius[density > 2].max()
        assert shock == pytest.approx(exact.shock_radius(end), abs=1.5 / count)
    assert order(*errors) > (0.6 if cells > 16 else 0.4)  # On 16 cells the shell is not resolved.
