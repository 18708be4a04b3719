"""Snapshots, history, summary and log, and the care that a run takes of its directory."""

import json
import os
import pty
import subprocess
import sys

import h5py
import numpy as np
import pytest
import yaml

from harness import ROOT, command, environment
from results import differing_results
from small_problems import blast

COLUMNS = (
    "step,time,dt,patches,mass,momentum_x,momentum_y,momentum_z,energy,kinetic_energy,"
    "magnetic_energy,div_b,fallback_cells,floor_mass,floor_energy"
)
HEAT = {
    "physics": {"equations": "heat", "diffusivity": 0.01},
    "mesh": {"cells": [32, 16]},
    "initial": {"temperature": "1 + x"},
    "time": {"end": 0.1},
}


@pytest.mark.parametrize(("precision", "kind"), [("single", np.float32), ("double", np.float64)])
def test_first_snapshot_holds_the_initial_formulas(run, precision, kind):
    overrides = {"solver.precision": precision, "time.max_steps": 0}
    overrides |= {"initial.density": "1 + x + 2*y + 4*z", "mesh.upper": [3, 2, 1]}
    (snapshot,) = run(blast(3, "mhd"), overrides).snapshots
    x, y, z = snapshot.centres()
    assert sorted(snapshot.variables) == [
        "dens",
        "magx",
        "magy",
        "magz",
        "pres",
        "velx",
        "vely",
        "velz",
    ]
    assert snapshot["dens"].dtype == kind
    np.testing.assert_allclose(snapshot["dens"], 1 + x + 2 * y + 4 * z, rtol=1e-6)
    np.testing.assert_allclose(snapshot["magy"], 0.3, rtol=1e-6)
    steps = [np.diff(snapshot.uniform("dens"), axis=axis).mean() for axis in (2, 1, 0)]
    assert steps == pytest.approx([3 / 48, 2 * 2 / 32, 4 / 32], rel=1e-4)


def test_heat_has_its_own_variable_and_no_gamma(run):
    snapshot = run(HEAT).last
    assert snapshot.variables == ["temp"]
    with h5py.File(snapshot.path) as file:
        assert b"gamma" not in list(file["real runtime parameters"]["name"])


def test_snapshots_fall_on_multiples_of_the_interval(run):
    overrides = {"time.end": 1, "output.snapshots.every": 0.1, "output.history.steps": 1}
    outputs = run(blast(1), overrides)
    assert [snapshot.time for snapshot in outputs.snapshots] == [k * 0.1 for k in range(11)]
    dt = outputs.history["dt"][1:]
    assert dt.min() > 0.2 * np.median(dt)
    series = json.loads((outputs.directory / "case.hdf.series").read_text())
    assert series["files"] == [{"name": s.path.name, "time": s.time} for s in outputs.snapshots]


def test_by_default_the_first_and_last_state_are_written_and_none_writes_none(run):
    assert [snapshot.time for snapshot in run(HEAT).snapshots] == [0, 0.1]
    outputs = run(HEAT, {"output.snapshots": "none", "output.checkpoints": "none"})
    assert sorted(os.listdir(outputs.directory)) == ["history.csv", "problem.yaml", "summary.json"]


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_a_parent_is_the_mean_of_its_children(run, dimensions):
    snapshot = run(blast(dimensions, levels=2), {"time.max_steps": 0}).last
    with h5py.File(snapshot.path) as file:
        pressure, children = file["pres"][:], file["gid"][:, 2 * dimensions + 1 :] - 1
    assert snapshot.levels.max() == 2
    for parent in range(snapshot.leaves, len(pressure)):
        tiles = pressure[children[parent]].reshape([2] * dimensions + [16] * dimensions)
        interleaved = [axis for n in range(dimensions) for axis in (n, n + dimensions)]
        fine = tiles.transpose(interleaved).reshape([16, 2] * dimensions)
        mean = fine.mean(axis=tuple(range(1, 2 * dimensions, 2)))
        np.testing.assert_allclose(pressure[parent].squeeze(), mean, rtol=1e-15)


def mass_by_yt(path):
    yt = pytest.importorskip("yt")
    mass = yt.load(path).all_data().quantities.total_quantity(("gas", "cell_mass"))
    return float(mass.to("code_mass"))


def mass_by_vtk(path):
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    reader.SetFileName(str(path))
    reader.Update()
    assert reader.GetOutputDataObject(0).CheckValidity()
    patches = reader.GetOutputDataObject(0).NewIterator()
    patches.InitTraversal()
    mass = 0.0
    while not patches.IsDoneWithTraversal():
        patch = patches.GetCurrentDataObject()
        density = np.asarray(memoryview(patch.GetCellData().GetArray("density")))
        ghosts = patch.GetCellGhostArray()
        shown = True if ghosts is None else np.asarray(memoryview(ghosts)) == 0
        used = np.greater(patch.GetDimensions(), 2)
        mass += density.sum(where=shown) * np.prod(patch.GetSpacing(), where=used)
        patches.GoToNextItem()
    return mass


@pytest.mark.parametrize("reader", [mass_by_yt, mass_by_vtk])
@pytest.mark.parametrize(("dimensions", "levels"), [(1, 2), (2, 0), (2, 2), (3, 1)])
def test_other_readers_find_the_mass_of_the_history(run, reader, dimensions, levels):
    outputs = run(blast(dimensions, levels=levels), {"time.max_steps": 1})
    assert reader(outputs.last.path) == pytest.approx(outputs.history["mass"][-1], rel=1e-12)


def test_the_outside_checker_accepts_a_snapshot(run):
    checker = ROOT.parent / "shared" / "check_snapshot.py"
    if not checker.exists():
        pytest.skip("no checker lies beside the checkout")
    for reader in ("yt", "vtkmodules"):
        pytest.importorskip(reader)
    snapshot = run(blast(3, "mhd", levels=1), {"time.max_steps": 0}).last
    assert subprocess.run([sys.executable, checker, snapshot.path], check=False).returncode == 0


@pytest.mark.parametrize("ranks", [1, 2])
def test_chosen_variables_in_single_precision_are_the_run_s_values_rounded(run, ranks):
    problem, steps = blast(2, "mhd", levels=1), {"time.max_steps": 1}
    chosen = {"output.snapshots.variables": ["magnetic", "density"]}
    chosen["output.snapshots.precision"] = "single"
    whole = run(problem, steps).last
    part = run(problem, steps | chosen, ranks=ranks).last
    assert part.variables == ["dens", "magx", "magy", "magz"]
    with h5py.File(whole.path) as double, h5py.File(part.path) as single:
        assert "pres" not in single
        assert len(single["VTKHDF/Level0/CellData"]) == 4
        for name in part.variables:
            assert single[name].dtype == np.float32
            assert (single[name][:] == double[name][:].astype(np.float32)).all()
    for reader in (mass_by_yt, mass_by_vtk):
        assert reader(part.path) == pytest.approx(whole.integral(whole["dens"]), rel=1e-6)


@pytest.mark.parametrize(("dimensions", "precision"), [(1, "single"), (2, "double"), (3, "single")])
def test_units_reach_yt_in_single_precision(run, dimensions, precision):
    corner = {"lower": [0] * dimensions, "upper": ["1 pc"] * dimensions}
    problem = {
        "physics": {"equations": "mhd"},
        "mesh": {"cells": [32] * dimensions, "upper": ["10 pc"] * dimensions},
        "initial": {
            "density": "1e-24 g/cm^3",
            "pressure": "1e-12 erg/cm^3",
            "velocity": ["10 km/s", 0, 0],
            "magnetic": [0, "1 uG", 0],
        },
        "solver": {"precision": precision},
        "refinement": {"levels": 1, "regions": [corner]},
        "time": {"end": "2 kyr"},
        "output": {"snapshots": {"precision": "single"}},
    }
    outputs = run(problem)
    snapshot = pytest.importorskip("yt").load(outputs.last.path)
    cells = snapshot.all_data()
    for name, unit, value in [
        ("magnetic_pressure", "erg/cm**3", 3.979e-14),
        ("pressure", "erg/cm**3", 1e-12),
        ("density", "g/cm**3", 1e-24),
        ("velocity_x", "km/s", 10),
        ("temperature", "K", 7268.85),
        ("number_density", "cm**-3", 0.99644),
    ]:
        np.testing.assert_allclose(cells["gas", name].to_value(unit), value, rtol=1e-4)
    assert snapshot.current_time.to_value("kyr") == pytest.approx(2)
    width = snapshot.domain_width[0]
    assert width.to_value("pc") == pytest.approx(10)
    mass = outputs.history["mass"][-1] * float(outputs.summary["units"]["mass"].removesuffix("*g"))
    assert cells["gas", "cell_mass"].sum().to_value("g") == pytest.approx(mass, rel=1e-6)
    series = json.loads((outputs.directory / "case.hdf.series").read_text())
    assert series["files"][-1]["time"] == outputs.last.time


def test_history_has_its_columns_every_few_steps_and_at_both_ends(run):
    outputs = run(blast(), {"output.history.steps": 4, "time.max_steps": 9})
    history, snapshot = outputs.history, outputs.last
    assert ",".join(history) == COLUMNS
    assert list(history["step"]) == [0, 4, 8, 9]
    assert history["time"][-1] == snapshot.time
    momentum = snapshot.integral(snapshot["dens"] * snapshot["vely"])
    assert history["momentum_y"][-1] == pytest.approx(momentum, rel=1e-13)


def test_summary_and_log_describe_the_run(run):
    outputs = run(blast(), {"time.max_steps": 5})
    summary = outputs.summary
    assert (summary["status"], summary["steps"], summary["ranks"]) == ("finished", 5, 1)
    assert summary["cell_updates"] == 5 * 64 * 48
    assert summary["patches_per_level"] == [12]
    assert summary["peak_memory_bytes"] > 64 * 48 * 5 * 8
    seconds = summary["ns_per_cell_update"] * summary["cell_updates"] / 1e9
    assert seconds == pytest.approx(summary["step_seconds"])
    for words in (f"device: {summary['device']}", "step 1 ", "step 5 ", "set at (", "ns/update"):
        assert words in outputs.stdout
    assert "\r" not in outputs.stdout


def test_an_adaptive_run_reports_levels_step_classes_and_savings(run):
    outputs = run(blast(levels=2), {"time.max_steps": 2})
    summary = outputs.summary
    assert summary["patches_per_level"] == list(np.bincount(outputs.last.levels))
    assert len(summary["patches_per_step_class"]) > 1
    assert summary["saved_updates"] > 0
    for words in ("patches per level", "per step class", "updates saved"):
        assert words in outputs.stdout


def test_a_terminal_gets_one_line_that_is_rewritten(run):
    screen, terminal = pty.openpty()
    words = command(run.arguments(blast(1), {}, run.new_directory()))
    subprocess.run(words, stdout=terminal, env=environment(), check=True)
    os.close(terminal)
    shown = os.read(screen, 65536)
    os.close(screen)
    assert b"\r100%  00:00:00 left" in shown


def test_problem_yaml_repeats_the_run(run):
    first = run(blast(), {"solver.limiter": "minmod"})
    assert differing_results(first.directory, run(first.directory / "problem.yaml").directory) == []


def test_names_and_directories_may_hold_any_text(run):
    name, directory = 'a "b", {c} 100%', run.folder / "it's: #1 \\ é"
    outputs = run(HEAT | {"name": name}, output=directory)
    series = json.loads((directory / f"{name}.hdf.series").read_text())
    assert series["files"][0]["name"] == outputs.snapshots[0].path.name
    assert outputs.summary["name"] == name
    resolved = yaml.safe_load((directory / "problem.yaml").read_text())
    assert resolved["output"]["directory"] == str(directory)


def test_a_used_directory_is_refused_and_overwrite_spares_other_files(run):
    directory = run(blast(1)).directory
    (directory / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in directory.iterdir()}
    assert "--overwrite" in run(HEAT, output=directory, status=2).stderr
    run(HEAT, {"initial.temperature": "1/0"}, output=directory, flags=["--overwrite"], status=2)
    assert {path: path.read_bytes() for path in directory.iterdir()} == before

    outputs = run(HEAT | {"name": "heat"}, output=directory, flags=["--overwrite"])
    assert [snapshot.variables for snapshot in outputs.snapshots] == [["temp"], ["temp"]]
    assert (directory / "notes.txt").read_text() == "mine"
    assert not (directory / "superseded").exists()
