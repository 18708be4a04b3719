"""Starting from arrays in an HDF5 file, or from another run's checkpoint or snapshot."""

import h5py
import numpy as np
import pytest

import flows
from dispatch_tools import Snapshot
from measures import fields, order
from results import differing_results


def save(run, **arrays):
    with h5py.File(run.folder / "start.h5", "w") as file:
        for name, values in arrays.items():
            file[name] = values


def from_file(equations, cells, file="start.h5", **initial):
    return flows.problem_of(equations, cells, {"file": str(file)} | initial, 0) | {"output": {}}


def random_state(cells):
    """`cells` has x first."""
    random = np.random.default_rng(4)
    names = ["density", "pressure", "velocity_x", "velocity_z"]
    return {name: random.uniform(1, 2, cells[::-1]) for name in names}


def random_potential(cells):
    """On the edges of a periodic grid."""
    random = np.random.default_rng(5)
    return {
        f"vector_potential_{name}": np.pad(
            random.uniform(0, 0.01, cells[::-1]),
            [(0, int(axis != along)) for axis in reversed(range(len(cells)))],
            "wrap",
        )
        for along, name in enumerate("xyz")
    }


@pytest.mark.parametrize("cells", [[32], [32, 16], [32, 16, 16]], ids=str)
def test_arrays_become_the_state_and_formulas_fill_in(run, cells):
    state = random_state(cells)
    save(run, **state, notes="not a variable")
    regions = [{"where": "x < 0.5", "pressure": 7}]
    last = run(from_file("hydro", cells, regions=regions)).last
    state["pressure"][..., :16] = 7
    for dataset, name in [("dens", "density"), ("pres", "pressure"), ("velz", "velocity_z")]:
        np.testing.assert_allclose(last.uniform(dataset), state[name], rtol=1e-14)
    assert not last["vely"].any()


def test_faces_and_their_vector_potential_give_the_same_field(run):
    cells = [16, 32, 16]
    potential = random_potential(cells)
    a_x, a_y, a_z = potential.values()

    def slope(values, axis):
        return np.diff(values, axis=2 - axis) * cells[axis]

    save(run, **random_state(cells), **potential)
    by_potential = run(from_file("mhd", cells, magnetic=[1, 0, 0])).last
    b_y = slope(a_x, 2) - slope(a_z, 0)
    b_x, b_z = 1 + slope(a_z, 1) - slope(a_y, 2), slope(a_y, 0) - slope(a_x, 1)
    save(run, **random_state(cells), magnetic_x=b_x, magnetic_y=b_y, magnetic_z=b_z)
    by_faces = run(from_file("mhd", cells)).last
    np.testing.assert_allclose(by_faces.uniform("magy"), (b_y[:, 1:] + b_y[:, :-1]) / 2, atol=1e-15)
    np.testing.assert_allclose(fields(by_potential), fields(by_faces), atol=1e-13)


@pytest.mark.parametrize("boundary", ["periodic", "outflow"])
@pytest.mark.parametrize("cells", [[32, 32], [16, 16, 16]], ids=str)
def test_levels_coarser_and_finer_than_the_arrays_keep_mass_and_div_b(run, cells, boundary):
    stored = [2 * count for count in cells]
    state = random_state(stored)
    save(run, **state, **random_potential(stored))
    corner = flows.refined_box([0] * len(cells), [0.1] * len(cells), 5 - len(cells))
    history = run(from_file("mhd", cells) | corner, {"mesh.boundary": boundary}).history
    assert history["mass"][0] == pytest.approx(state["density"].mean(), 1e-14)
    assert history["div_b"][0] < 1e-14


def test_a_checkpoint_needs_exactly_the_same_box(run):
    earlier = run(flows.stirred("mhd", [32, 32], 0) | {"output": {}})
    problem = from_file("mhd", [32, 32], earlier.checkpoints[-1])
    refusal = run(problem, {"mesh.upper": [1 + 1e-10, 1]}, status=2).stderr
    assert "that run's box is from [0, 0] to [1, 1]" in refusal


def test_a_checkpoint_starts_a_finer_run_to_second_order(run):
    errors = []
    for cells in (32, 64):
        coarse = run(flows.stirred("mhd", [cells] * 2, 0) | {"output": {}})
        finer = run(from_file("mhd", [4 * cells] * 2, coarse.checkpoints[-1]))
        exact = run(flows.stirred("mhd", [4 * cells] * 2, 0))
        errors.append(np.abs(fields(finer.last) - fields(exact.last)).mean(axis=(1, 2)))
    assert order(*errors).min() > 1.8


@pytest.mark.parametrize(
    "refinement", [{}, flows.refined_box([0, 0, 0], [0.3, 0.3, 0.3])], ids=["uniform", "adaptive"]
)
def test_an_evolved_state_goes_on_finer_with_div_b_zero_on_any_ranks(run, refinement):
    earlier = run(flows.stirred("mhd", [32, 16, 16], 2) | refinement | {"output": {}})
    problem = from_file("mhd", [48, 48, 48], earlier.checkpoints[-1])
    assert "its grid has [32, 16, 16] cells" in run(problem, status=2).stderr
    longer = {"mesh.cells": [64, 32, 32], "time": {"end": 1, "max_steps": 1}}
    finer = run(problem, longer)
    assert finer.history["div_b"].max() < 1e-14
    assert finer.history["mass"][0] == pytest.approx(earlier.history["mass"][-1], 1e-14)
    assert finer.history["energy"][0] == pytest.approx(earlier.history["energy"][-1], 3e-3)
    assert differing_results(finer.directory, run(problem, longer, ranks=3).directory) == []
    earlier.checkpoints[-1].unlink()
    run(
        problem, longer | {"time.max_steps": 2}, flags=["--restart", "auto"], output=finer.directory
    )


def test_variables_are_matched_by_name_across_equations_and_precisions(run):
    problem = flows.stirred("mhd", [48, 48], 2) | {"output": {}}
    more = {"physics.scalars": ["a", "b"], "initial.b": "x", "mesh.patch": 24}
    earlier = run(problem, more | {"solver": {"dual_energy": True}})
    isothermal = from_file("mhd", [48, 48], earlier.checkpoints[-1])
    later = run(isothermal, {"physics.sound_speed": 1, "physics.scalars": ["b", "c"]})
    for name in ("dens", "velz", "magx", "magz", "b"):
        np.testing.assert_allclose(later.last.uniform(name), earlier.last.uniform(name), atol=1e-6)
    assert not later.last["c"].any()
    ideal = from_file("hydro", [48, 48], later.checkpoints[-1])
    assert "it has no `pressure`" in run(ideal, status=2).stderr


def with_a_hole():
    density = np.ones((16, 32))
    density[3, 20] = 0
    return density


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (
            {"density": np.ones((32, 16))},
            "has the shape (32, 16), where the grid's cells need (16, 32)",
        ),
        ({"pressure": np.ones((32, 64))}, "`pressure` has the shape (32, 64)"),
        ({"density": np.ones(512)}, "`density` has the shape (512)"),
        ({"magnetic_x": np.ones((16, 32))}, "the grid's faces need (16, 33)"),
        ({"vector_potential_z": np.ones((16, 32))}, "the grid's edges need (17, 33)"),
        ({"magnetic_x": np.tile(np.arange(33) % 2, (16, 1))}, "has a divergence"),
        ({"density": with_a_hole()}, "density[3, 20] is 0, and must be positive"),
        ({"density": "one"}, "does not hold real numbers"),
        ({"pressure": None}, "it has no `pressure`"),
        ({"velocty_y": np.ones((16, 32))}, "Did you mean `velocity_y`?"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays_are_refused_with_their_place_and_cause(run, arrays, message):
    arrays = random_state([32, 16]) | arrays
    save(run, **{name: values for name, values in arrays.items() if values is not None})
    outputs = run(from_file("mhd", [32, 16]), status=2)
    assert "case.yaml:8: initial.file = " in outputs.stderr
    assert message in outputs.stderr
    assert not outputs.directory.exists()


@pytest.mark.parametrize(
    ("file", "message"), [("absent.h5", "no such file"), ("case.yaml", "neither a checkpoint nor")]
)
def test_a_file_of_another_kind_is_refused(run, file, message):
    assert message in run(from_file("hydro", [16], file), status=2).stderr


def test_a_field_that_was_rounded_to_single_precision_starts_in_double(run):
    x = np.arange(33) / 32
    potential = np.sin(2 * np.pi * x)[None] * np.cos(2 * np.pi * x)[:, None] / 6
    along_x, along_y = 32 * np.diff(potential, axis=0) + 0.3, 0.1 - 32 * np.diff(potential, axis=1)
    save(run, magnetic_x=along_x.astype("f4"), magnetic_y=along_y.astype("f4"))
    outputs = run(from_file("mhd", [32, 32], density=1, pressure=1))
    assert 1e-9 < outputs.history["div_b"][0] < 1e-6
    assert outputs.last.uniform("magx") == pytest.approx(
        (along_x[:, 1:] + along_x[:, :-1]) / 2, abs=1e-6
    )


@pytest.mark.parametrize(
    ("cells", "levels"), [([64], 1), ([32, 32], 0), ([32, 32], 1), ([32, 16, 16], 0)]
)
def test_a_snapshot_starts_a_run_with_the_state_of_its_root_grid(run, cells, levels):
    region = {"lower": [0] * len(cells), "upper": [0.1] * len(cells)}
    refined = {"refinement": {"levels": 1, "regions": [region]}} if levels else {}
    snapshot = run(flows.stirred("hydro", cells, 1) | refined).last
    start = run(from_file("hydro", cells, snapshot.path), ranks=2).last
    for name in ("density", "velocity_x", "pressure"):
        expected = Snapshot(snapshot.path).read(name, level=0)
        assert Snapshot(start.path).read(name, level=0) == pytest.approx(
            expected, rel=1e-12, abs=1e-14
        )


@pytest.mark.parametrize("cells", [[64, 64], [32, 32, 32]])
def test_the_field_of_a_snapshot_comes_back_without_a_divergence(run, cells):
    field = {"vector_potential": [0, 0, "0.1*sin(2*pi*x)*cos(2*pi*y)"], "magnetic": [0.3, 0, 0.2]}
    problem = flows.problem_of("mhd", cells, {"density": 1, "pressure": 1} | field, 0.02)
    snapshot = run(problem).last
    outputs = run(from_file("mhd", cells, snapshot.path))
    assert outputs.history["div_b"][0] < 1e-12
    for name in ("magx", "magy", "magz"):
        assert outputs.last.uniform(name) == pytest.approx(snapshot.uniform(name), abs=0.02)
    region = {"lower": [0] * len(cells), "upper": [0.1] * len(cells)}
    refined = run(problem, {"refinement": {"levels": 1, "regions": [region]}, "time.end": 0}).last
    assert "Give a checkpoint" in run(from_file("mhd", cells, refined.path), status=2).stderr


@pytest.mark.parametrize("file", ["checkpoint_0000.h5", "case_hdf5_plt_cnt_0001.hdf"])
def test_a_file_brings_the_units_of_its_run(run, file):
    problem = {
        "mesh": {"cells": [32], "upper": ["10 pc"]},
        "initial": {"density": "2 mp/cm^3", "temperature": "1e4 K", "velocity": ["3 km/s", 0, 0]},
        "time": {"end": "1 kyr"},
    }
    first = run(problem, {"units": {"length": "3 pc", "time": "7 kyr", "mass": "2 Msun"}})
    second = run(problem, {"initial": {"file": str(first.directory / file)}})
    assert second.summary["units"] == first.summary["units"]
    for column in ("mass", "momentum_x", "energy"):
        assert second.history[column][0] == pytest.approx(first.history[column][-1], rel=1e-6)
    assert "had units" in run(from_file("hydro", [32], first.last.path), status=2).stderr
