"""The potential of self-gravity, on meshes of every kind."""

import h5py
import numpy as np
import pytest

from gravitating import AMBIENT, accelerations, around, ball, box, still
from measures import order, radii, slow_on_cpu


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize(
    ("cells", "patch"),
    [
        ([16], 16),
        ([1200], 40),
        ([48, 80], 16),
        ([240, 120], 24),
        ([256, 128], 32),
        ([16, 16, 16], 16),
        ([48, 48, 112], 16),
        ([72, 48, 24], 24),
        ([64, 64, 64], 32),
        ([80, 80, 80], 40),
    ],
    ids=str,
)
def test_a_periodic_box_gets_the_exact_solution_of_the_stencil(run, cells, patch, precision):
    sides = [count / 100 * (1 + 0.2 * axis) for axis, count in enumerate(cells)]
    problem = still({"cells": cells, "upper": sides, "patch": patch}, "2 + noise(1)")
    outputs = run(problem, {"solver.precision": precision})
    density = outputs.last.uniform("dens").astype(float)
    waves = np.meshgrid(*[np.fft.fftfreq(count) for count in cells], indexing="ij")
    stencil = -sum(
        (2 * np.sin(np.pi * k) * count / side) ** 2
        for k, count, side in zip(waves, cells, sides, strict=True)
    ).T
    stencil.flat[0] = np.inf
    exact = np.fft.ifftn(4 * np.pi * np.fft.fftn(density) / stencil).real
    tolerance = 1e-5 if precision == "single" else 1e-9
    assert rms(outputs.last.uniform("gpot") - exact) < tolerance * rms(exact)
    energy = (density * exact).mean() * np.prod(sides) / 2
    assert outputs.history["potential_energy"][0] == pytest.approx(energy, rel=10 * tolerance)


@pytest.mark.parametrize(("cells", "patch"), [(64, 16), slow_on_cpu(48, 24)])
def test_a_uniform_sphere_on_three_levels(run, cells, patch):
    dx = 2 / cells / 4
    refinement = {"levels": 2, "regions": [around(0.24)]}
    mesh = box(cells) | {"patch": patch}
    outputs = run(still(mesh, f"{AMBIENT} + {ball(1, 0.25, dx=dx)}", refinement))
    last, r = outputs.last, radii(outputs.last)
    exact = np.where(r < 0.25, -2 * (3 - 16 * r**2), -1 / r)
    pull = np.where(r < 0.25, 64 * r, 1 / r**2)
    error = accelerations(last) + [pull * x / r for x in last.centres()]
    found = [np.abs(last["gpot"] / exact - 1).max(), 3**0.5 * rms(error) / rms(pull)]
    print("largest error of the potential, rms of the force:", found)
    assert found[0] < 1e-3
    assert found[1] < 5e-3
    assert outputs.history["potential_energy"][0] == pytest.approx(-2.4, rel=1e-3)


def test_two_small_spheres_pull_each_other_alike(run):
    levels = 4
    spheres = [(2, 1 / 16, (-0.125, 0, 0), levels - 1), (1, 1 / 32, (0.25, 0, 0), levels)]
    density = " + ".join(ball(m, r, at, dx=1 / 32 / 2**level) for m, r, at, level in spheres)
    regions = [around(1.1 * r, at, level=level) for _, r, at, level in spheres]
    problem = still(box(32, 0.5), f"{AMBIENT} + {density}", {"levels": levels, "regions": regions})
    problem["physics"]["sound_speed"] = 1e-6
    outputs = run(problem, {"time.end": 1e-7})
    last = outputs.last
    weights = last["dens"].astype(float) * last["velx"] / 1e-7
    left = last.centres()[0] < 0.1
    forces = [last.integral(weights * side) for side in (left, ~left)]
    deepest = [np.min(last["gpot"] * side) for side in (left, ~left)]
    print("forces", forces, "potentials", deepest, outputs.history["potential_energy"])
    tolerance = 3e-3
    assert forces == pytest.approx([14.22222, -14.22222], rel=tolerance)
    assert abs(sum(forces)) < 14.22222e-3
    assert deepest == pytest.approx([-50.66667, -53.33333], rel=tolerance)
    assert outputs.history["potential_energy"][0] == pytest.approx(-62.93333, rel=tolerance)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("boundary", ["outflow", "periodic", "reflect"])
def test_an_isolated_clump_near_a_wall_has_the_field_of_open_space(run, dimensions, boundary):
    physics = {"self_gravity": {"G": 1, "boundary": "isolated"}}
    squared = " + ".join(["(x - 0.6)^2", "y^2", "z^2"][:dimensions])
    mesh = box(64, boundary=boundary, dimensions=dimensions)
    outputs = run(still(mesh, f"{AMBIENT} + exp(-({squared})/0.1^2)", physics=physics))
    last = outputs.last
    x, *others = last.centres()[:dimensions]
    r = np.sqrt((x - 0.6) ** 2 + sum(other**2 for other in others))
    per_mass = [2 * np.pi * r, 2 * np.log(r / 2), -1 / r][dimensions - 1]
    error = last["gpot"] / outputs.history["mass"][0] - per_mass
    assert np.abs(error[r > 0.35]).max() < 4e-3


@pytest.mark.parametrize("cells", [[32, 64], [32, 32, 64]], ids=str)
def test_a_rippled_sheet_in_a_box_that_is_open_along_one_axis(run, cells):
    up = "xyz"[len(cells) - 1]
    mesh = {"cells": cells, "lower": [0] * (len(cells) - 1) + [-0.5], "boundary": {up: "diode"}}
    mesh["upper"] = [0.5] * (len(cells) - 1) + [0.5]
    sheet = f"(1 + 0.5*cos(4*pi*x))*exp(-(({up} - 0.35)/0.03)^2)/(0.03*sqrt(pi))"
    last = run(still(mesh, f"{AMBIENT} + {sheet}")).last
    x, height, k = last.centres()[0], np.abs(last.centres()[len(cells) - 1] - 0.35), 4 * np.pi
    ripple = -np.pi / k * np.exp((0.015 * k) ** 2 - k * height) * np.cos(k * x)
    error = (last["gpot"] - 2 * np.pi * height - ripple) * (height > 0.1)
    assert np.abs(error).max() < 1e-3


@pytest.mark.parametrize("dimensions", [1, 2, slow_on_cpu(3)])
def test_a_wave_converges_at_second_order_across_levels(run, dimensions):
    def error(cells):
        phase = "2*pi*(" + " + ".join("xyz"[:dimensions]) + ")"
        region = {"lower": [0.01] * dimensions, "upper": [0.49] * dimensions}
        problem = still(
            {"cells": [cells] * dimensions}, f"2 + sin({phase})", {"levels": 1, "regions": [region]}
        )
        last = run(problem).last
        exact = -np.sin(2 * np.pi * sum(last.centres()[:dimensions])) / (np.pi * dimensions)
        assert len(set(last.levels)) == 2
        return rms(last["gpot"] - exact)

    assert order(error(64), error(128)) > 1.9


@pytest.mark.parametrize(("dimensions", "levels"), [(1, 20), (2, 15), slow_on_cpu(3, 15)])
def test_single_precision_feels_the_force_on_a_deep_level(run, dimensions, levels):
    """The potential changes by under 1e-6 of itself from cell to cell there."""
    place = [0.3, 0.1, 0.2][:dimensions]
    refinement = {"levels": levels, "regions": [around(1e-9, place)]}
    problem = still(
        box(256 if dimensions == 1 else 32, dimensions=dimensions),
        "1e-3 + exp(-r^2/0.16)",
        refinement,
    )
    problem["time"] = {"end": 1, "max_steps": 1, "max_dt": 1e-9}
    problem["physics"]["sound_speed"] = 1e-6
    single, double = (run(problem, {"solver.precision": p}).last for p in ("single", "double"))
    finest = single.levels == levels
    assert single["velx"][finest] == pytest.approx(
        double["velx"][finest], rel=1e-4 * 2 ** (levels - 15)
    )
    assert np.abs(double["velx"][finest]).min() > 1e-10


def test_formulas_images_and_snapshots_see_one_potential(run):
    problem = still(box(32, dimensions=2), "1 + 10*exp(-r^2/0.01)")
    problem["output"] |= {
        "history": {"sums": {"binding": "density*potential/2"}},
        "images": [{"slice": "potential", "array": True}],
        "snapshots": {"variables": ["potential"]},
    }
    outputs = run(problem)
    assert outputs.last.variables == ["gpot"]
    assert outputs.history["binding"] == pytest.approx(outputs.history["potential_energy"])
    with h5py.File(next(outputs.directory.glob("*slice*.h5"))) as image:
        assert image["values"][:] == pytest.approx(outputs.last.uniform("gpot"), rel=1e-6)

    least = float(outputs.last["gpot"].min())
    criterion = {"value": "-potential", "refine_above": -least - 0.01, "coarsen_below": -least - 9}
    assert (
        run(problem, {"refinement": {"levels": 1, "criteria": [criterion]}}).last.levels.max() == 1
    )


def test_g_in_formulas_is_that_of_self_gravity(run):
    problem = still(box(16, dimensions=1), "G", physics={"self_gravity": {"G": 3}})
    assert run(problem).history["mass"][0] == pytest.approx(6)


def test_a_scalar_keeps_the_name_potential(run):
    problem = still(box(16, dimensions=1), 1)
    problem["physics"]["scalars"] = ["potential"]
    problem["initial"]["potential"] = 0.25
    problem["output"]["history"] = {"sums": {"mine": "potential"}}
    assert run(problem).history["mine"][0] == pytest.approx(0.5)
