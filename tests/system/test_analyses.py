"""Images, histograms, profiles and spectra, against the same reductions of a snapshot in NumPy."""

import os
import random
import re

import h5py
import numpy as np
import pytest
from matplotlib.image import imread

from harness import DEVICE, set_flags
from results import digest
from small_problems import blast

ONE_STEP = {"time.max_steps": 1, "output.checkpoints": "none"}
EVERY_KIND = {
    "output.images": [{"slice": "pressure", "array": True, "outlines": True, "every": 0.004}],
    "output.histograms": [{"value": "density"}],
    "output.profiles": [{"value": "pressure", "every": 0.007}],
    "output.spectra": [{"value": "velocity_x"}],
}


def two_levels(dimensions):
    """The blast, with its corner of the box refined and the rest not."""
    corner = {"lower": [0] * dimensions, "upper": [0.2] * dimensions}
    return blast(dimensions) | {"refinement": {"levels": 1, "regions": [corner]}}


def array(outputs, series, number=1):
    with h5py.File(outputs.directory / f"case_{series}_{number:04}.h5") as file:
        return file["values"][:]


def table(outputs, series, number=1):
    path = outputs.directory / f"case_{series}_{number:04}.csv"
    return np.genfromtxt(path, delimiter=",", names=True)


def picture(outputs, series):
    return np.rint(255 * imread(outputs.directory / f"case_{series}_0000.png")).astype(int)


def analyses_in(directory):
    kinds = ("slice", "projection", "histogram", "profile", "spectrum")
    return {path.name: digest(path) for kind in kinds for path in directory.glob(f"*_{kind}_*")}


def means_over(values, axis, lower, upper, count):
    """Of a field that is constant in each cell of [0, 1], over equal parts of an interval."""
    cells, parts = np.linspace(0, 1, values.shape[axis] + 1), np.linspace(lower, upper, count + 1)
    shares = np.minimum(cells[1:], parts[1:, None]) - np.maximum(cells[:-1], parts[:-1, None])
    shares = shares.clip(0) * count / (upper - lower)
    return np.moveaxis(np.tensordot(shares, values, (1, axis)), 0, axis)


@pytest.mark.parametrize("ranks", [1, 3])
def test_slices_and_projections_of_an_adaptive_mesh_are_those_of_its_snapshot(run, ranks):
    images = [{"slice": "pressure", "axis": axis, "at": 0.17} for axis in "xyz"]
    images += [{"projection": "density", "axis": axis} for axis in "xyz"]
    images += [{"projection": "pressure", "weight": "density^2", "name": "mean"}]
    images += [{"slice": "pressure", "at": 1, "name": "top"}]
    images += [{"projection": "density", "pixels": 37, "name": "coarse"}]
    overrides = ONE_STEP | {"output.images": [image | {"array": True} for image in images]}
    outputs = run(two_levels(3), overrides, ranks=ranks)
    assert set(outputs.last.levels) == {0, 1}
    density, pressure = outputs.last.uniform("dens"), outputs.last.uniform("pres")
    for axis, name in enumerate("zyx"):
        plane = pressure.take(int(0.17 * pressure.shape[axis]), axis)
        assert (array(outputs, f"slice_pressure_{name}") == plane).all()
        column = array(outputs, f"projection_density_{name}")
        np.testing.assert_allclose(column, density.mean(axis), rtol=1e-13)
    assert (array(outputs, "slice_top") == pressure[-1]).all()
    mean = np.average(pressure, axis=0, weights=density**2)
    np.testing.assert_allclose(array(outputs, "projection_mean"), mean, rtol=1e-13)
    coarse = array(outputs, "projection_coarse")
    assert coarse.shape == (37, 37)
    assert coarse.mean() == pytest.approx(outputs.history["mass"][-1], rel=1e-13)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_a_pixel_of_any_window_is_the_mean_of_what_it_covers(run, dimensions):
    chance, images = random.Random(dimensions), []
    for _ in range(12):
        lower = [chance.uniform(0, 0.3) for _ in range(dimensions)]
        upper = [start + 10 ** chance.uniform(-2, -0.2) for start in lower]
        image = {"lower": lower, "upper": upper, "pixels": chance.randint(1, 90), "array": True}
        images.append(image | {"projection": "pressure - density", "name": f"n{len(images)}"})
    outputs = run(two_levels(dimensions), {"time.max_steps": 0, "output.images": images})
    snapshot = outputs.last
    field = snapshot.uniform("pres") - snapshot.uniform("dens")
    for image in images:
        found, expected = array(outputs, f"projection_{image['name']}", 0), field
        assert max(found.shape) == image["pixels"]
        for axis, count in enumerate([*found.shape[::-1], 1][:dimensions]):
            lower, upper = image["lower"][axis], image["upper"][axis]
            expected = means_over(expected, dimensions - 1 - axis, lower, upper, count)
        if dimensions == 3:
            expected = expected[0] * (upper - lower)
        np.testing.assert_allclose(found, expected, atol=1e-11)


def test_a_picture_has_x_across_y_up_and_lighter_colours_for_larger_values(run):
    images = [
        {"slice": "x", "lower": [0, 0], "upper": [1, 1], "pixels": 512},
        {"slice": "y - 0.5", "scale": "log", "name": "upper_half"},
        {"slice": "x", "pixels": 512, "outlines": True, "name": "outlined"},
    ]
    outputs = run(blast(), {"time.max_steps": 0, "output.images": images})
    ramp = picture(outputs, "slice_x")
    coloured = np.ptp(ramp, axis=2) > 20
    rows, columns = np.flatnonzero(coloured.sum(1) > 400), np.flatnonzero(coloured.sum(0) > 400)
    assert len(rows) == 512
    assert len(columns) > 512 + 10  # The colour bar.
    light = (ramp / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    steps = np.diff(np.cbrt(light[rows[100], columns[0] : columns[0] + 512 : 32]))
    assert 0 < 0.7 * steps.max() < steps.min()
    bar = light[rows[::32], columns[-5]]
    assert (np.diff(bar) < 0).all()

    missing = (picture(outputs, "slice_upper_half") == [150, 160, 165]).all(axis=2)
    assert list(np.flatnonzero(missing.any(axis=1))) == list(rows[256:])
    changed = (picture(outputs, "slice_outlined") != ramp).any(axis=2)
    assert list(np.flatnonzero(changed[rows[100]]) - columns[0]) == [0, 128, 256, 384, 511]


@pytest.mark.parametrize("dimensions", [1, 2])
def test_values_of_any_size_give_a_picture_and_a_whole_histogram(run, dimensions):
    values = [
        "0*x",
        "1e308*(2*x - 1)",
        "1e-320*x",
        "1/0",
        "0/0",
        "-x",
        "1 + 1e-12*x",
        "10^(600*x - 300)",
    ]
    scales = ("linear", "log")
    overrides = {
        "output.images": [{"slice": value, "scale": scale} for value in values for scale in scales],
        "output.histograms": [
            {"value": value, "scale": scale} for value in values for scale in scales
        ],
    }
    outputs = run(blast(dimensions), overrides | {"time.max_steps": 0})
    for entry in range(2 * len(values)):
        assert picture(outputs, f"slice_{entry}").shape[1] < 1200
        assert table(outputs, f"histogram_{entry}", 0)["weight"].sum() == pytest.approx(1)


def test_check_counts_the_memory_that_analyses_take(run):
    def forecast(overrides):
        words = ["check", run.problem_file(blast()), "--device", DEVICE, *set_flags(overrides)]
        found = re.search(r"memory per rank.*\((.*) bytes", run.program(words).stdout)
        return int(found[1].replace(",", ""))

    plain, analysed = (run(blast(), ONE_STEP | more).summary for more in ({}, EVERY_KIND))
    taken = analysed["peak_memory_bytes"] - plain["peak_memory_bytes"]
    assert forecast(EVERY_KIND) - forecast({}) == pytest.approx(taken, rel=0.05)


@pytest.mark.parametrize(("dimensions", "ranks"), [(1, 1), (2, 2), (3, 1)])
def test_histograms_and_profiles_are_those_of_the_snapshot(run, dimensions, ranks):
    centre = [0.16] * dimensions
    overrides = ONE_STEP | {
        "output.histograms": [
            {"value": "pressure", "scale": "log", "bins": 300},
            {"value": "density", "weight": "density", "range": [0.95, 1.05], "bins": 7},
            {"value": "sqrt(x - 0.5)", "name": "half"},
        ],
        "output.profiles": [{"value": "pressure", "weight": "density", "centre": centre}],
    }
    outputs = run(two_levels(dimensions), overrides, ranks=ranks)
    snapshot = outputs.last
    density, pressure = snapshot["dens"], snapshot["pres"]
    volume = np.broadcast_to(snapshot.cell_volumes(), density.shape)

    def binned(rows, keys, weights):
        return np.histogram(keys, [*rows["lower"], rows["upper"][-1]], weights=weights)[0]

    rows = table(outputs, "histogram_pressure")
    assert (rows["time"] == snapshot.time).all()
    assert (rows["weight"][0], rows["weight"][-1]) == (0, 0)
    rows = rows[1:-1]
    assert (rows["lower"][0], rows["upper"][-1]) == (pressure.min(), pressure.max())
    assert np.ptp(rows["upper"] / rows["lower"]) < 1e-12
    np.testing.assert_allclose(rows["weight"], binned(rows, pressure, volume), atol=1e-10)
    rows = table(outputs, "histogram_density")
    np.testing.assert_allclose(rows["weight"], binned(rows, density, density * volume), atol=1e-10)
    assert rows["weight"].sum() == pytest.approx(outputs.history["mass"][-1], rel=1e-13)
    undefined = table(outputs, "histogram_half")[-1]
    assert np.isnan(undefined["lower"])
    assert undefined["weight"] == pytest.approx(0.5)

    gaps = [np.abs(x - 0.16) for x in snapshot.centres()[:dimensions]]
    radius = np.sqrt(sum(np.minimum(gap, 1 - gap) ** 2 for gap in gaps))
    rows, mass = table(outputs, "profile_pressure"), density * volume
    assert rows["weight"].sum() == pytest.approx(mass.sum(), rel=1e-13)
    np.testing.assert_allclose(rows["weight"], binned(rows, radius, mass), atol=1e-10)
    sums = np.nan_to_num(rows["mean"]) * rows["weight"]
    np.testing.assert_allclose(sums, binned(rows, radius, pressure * mass), atol=1e-10)


@pytest.mark.parametrize(("dimensions", "ranks"), [(1, 1), (2, 2), (3, 1)])
def test_a_spectrum_on_any_level_sums_to_the_mean_square(run, dimensions, ranks):
    values = ["pressure", "velocity_x"]
    spectra = [{"value": values, "level": level, "name": f"l{level}"} for level in (0, 1)]
    outputs = run(two_levels(dimensions), ONE_STEP | {"output.spectra": spectra}, ranks=ranks)
    fields = [outputs.last.uniform(name) for name in ("pres", "velx")]
    for level in (1, 0):
        rows, shape = table(outputs, f"spectrum_l{level}"), fields[0].shape
        assert rows["modes"].sum() == fields[0].size
        assert rows["power"].sum() == pytest.approx(sum((f**2).mean() for f in fields), rel=1e-12)
        waves = np.meshgrid(*(np.fft.fftfreq(n, 1 / n) for n in shape), indexing="ij")
        shells = np.rint(np.sqrt(sum(k**2 for k in waves))).astype(int)
        power = sum(np.abs(np.fft.fftn(f, norm="forward")) ** 2 for f in fields)
        expected = np.bincount(shells.ravel(), power.ravel())
        np.testing.assert_allclose(rows["power"], expected, rtol=1e-8, atol=1e-25)
        pairs = [n for cells in shape for n in (cells // 2, 2)]
        fields = [f.reshape(pairs).mean(axis=tuple(range(1, len(pairs), 2))) for f in fields]


@pytest.mark.parametrize(("cells", "level"), [([48, 32], 0), ([32, 16], 7), ([32, 16, 32], 3)])
def test_a_wave_in_an_oblong_box_has_all_its_power_at_its_wavenumber(run, cells, level):
    corner = {"lower": [0] * len(cells), "upper": [1e-3] * len(cells)}
    problem = blast() | {"mesh": {"cells": cells, "upper": [4, 1, 2][: len(cells)]}}
    problem["output"] = {"spectra": [{"value": "2 + 3*cos(2*pi*y)", "level": level}]}
    if level > 0:  # The grid is then too large to pass through the device whole.
        problem["refinement"] = {"levels": level, "regions": [corner | {"level": 1}]}
    rows = table(run(problem, ONE_STEP | {"time.max_steps": 0}), "spectrum_0", 0)
    assert rows["wavenumber"][4] == pytest.approx(2 * np.pi)
    assert rows["power"][[0, 4]] == pytest.approx([4, 4.5], rel=0.02)
    assert rows["power"].sum() == pytest.approx(8.5, rel=1e-3)


def test_ranks_without_patches_change_no_byte(run):
    problem = blast(1) | {"mesh": {"cells": [32]}}
    alone, shared = (run(problem, EVERY_KIND, ranks=ranks).directory for ranks in (1, 3))
    assert len(analyses_in(alone)) == 2 * 16 + 4 + 10 + 4
    assert analyses_in(alone) == analyses_in(shared)


def test_each_series_keeps_its_own_times_and_none_forces_a_sliver_of_a_step(run):
    overrides = {"time.end": 0.7, "output.snapshots.every": 0.1, "output.history.steps": 1}
    overrides["output.histograms"] = [{"value": "t", "every": 0.3}, {"value": "density"}]
    outputs = run(blast(1), overrides)
    assert [snapshot.time for snapshot in outputs.snapshots] == [k * 0.1 for k in range(7)] + [0.7]
    rows = [table(outputs, "histogram_t", number)[1] for number in range(4)]
    assert [row["time"] for row in rows] == pytest.approx([0, 0.3, 0.6, 0.7], rel=1e-15)
    assert all(row["lower"] == row["time"] for row in rows)
    assert outputs.history["dt"][1:].min() > 1e-4
    costs = outputs.summary["output_costs"]
    assert (costs["histogram"]["count"], costs["snapshot"]["count"]) == (4 + 8, 8)
    total = sum(cost["seconds"] for cost in costs.values())
    assert total == pytest.approx(outputs.summary["output_seconds"])


def test_a_restart_ends_with_the_files_of_an_unbroken_run_and_overwrite_removes_them(run):
    problem = blast(levels=1)
    unbroken = analyses_in(run(problem, EVERY_KIND).directory)
    stopped = run(problem, EVERY_KIND | {"time.max_steps": 5, "output.checkpoints": {"steps": 2}})
    directory = stopped.directory
    run(problem, EVERY_KIND, output=directory, flags=["--restart", stopped.checkpoints[0]])
    assert analyses_in(directory) == unbroken
    assert analyses_in(directory / "superseded")

    (directory / "case_spectrum_velocity_x_0001.png").write_text("mine")
    run(problem | {"name": "other"}, ONE_STEP, output=directory, flags=["--overwrite"])
    run(problem, EVERY_KIND | {"output.snapshots": "none"}, output=directory, flags=["--overwrite"])
    run(problem | {"name": "other"}, ONE_STEP, output=directory, flags=["--overwrite"])
    assert list(analyses_in(directory)) == ["case_spectrum_velocity_x_0001.png"]
    assert not (directory / "superseded").exists()


@pytest.mark.parametrize("array_too", [False, True])
def test_an_image_that_the_disk_cannot_take_gives_status_5_and_no_file(run, array_too):
    stopped = run(blast(), {"time.max_steps": 3})
    before = set(os.listdir(stopped.directory))
    image = {"slice": "noise(1)", "pixels": 300, "array": array_too, "every": 0.001}
    overrides = {"output.images": [image], "output.snapshots": "none"}
    arguments = run.arguments(blast(), overrides, stopped.directory, ["--restart", "auto"])
    done = run.program(arguments, status=None, largest_file=10_000)
    assert (done.returncode, stopped.summary["status"]) == (5, "io_failure")
    assert "cannot write" in done.stderr
    assert "case_slice_0_0000" in done.stderr
    assert set(os.listdir(stopped.directory)) - before == {"superseded"}
    assert len(stopped.checkpoints) == 1


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("images", "[{slice: densty}]", "Did you mean `density`?"),
        ("images", "[{slice: magnetic_x}]", "magnetic_x"),
        ("images", "[{slice: density, axis: y, at: 1.5}]", "outside the box"),
        ("images", "[{slice: density, upper: [1, 2]}]", "outside the box"),
        ("images", "[{slice: density, lower: [1, 0]}]", "must be above"),
        ("images", "[{slice: density, axis: x, at: 0.9, upper: [0.5, 1]}]", "not between"),
        ("images", "[{slice: density, at: 0.5}]", "no effect"),
        ("images", "[{slice: density, weight: density}]", "no effect"),
        ("images", "[{projection: density, axis: x, at: 0.5}]", "no effect"),
        ("images", "[{slice: density, projection: density}]", "either"),
        ("images", "[{slice: density, pixels: 5000}]", "1 to 4096"),
        ("images", "[{slice: density, scale: log, range: [0, 1]}]", "above 0"),
        ("images", "[{slice: density, range: [1, 1]}]", "above the first"),
        ("images", "[{slice: density, name: ../up}]", "file names"),
        ("images", "[{slice: density}, {slice: density, scale: log}]", "`name`"),
        ("images", "[{slice: density, every: 0}]", "greater than 0"),
        ("images", "{slice: density}", "must be a list"),
        ("histograms", "[{value: density, bins: 1025}]", "1 to 1024"),
        ("profiles", "[{value: density, centre: [2, 0]}]", "outside the box"),
        ("profiles", "[{value: density, range: [-1, 1]}]", "radii"),
        ("profiles", "[{value: density, scale: log}]", "range is required"),
        ("spectra", "[{value: density, level: 13}]", "0 to 12"),
        ("spectra", "[{value: density, level: 12}]", "at most 2^30"),
        ("spectra", "[{value: []}]", "1 to 9"),
        ("snapshots", "{variables: [presure]}", "Did you mean `pressure`?"),
        ("snapshots", "{variables: [velocity, velocity_y]}", "already"),
        ("snapshots", "{precision: double}", "single precision"),
    ],
)
def test_a_wrong_request_is_refused_before_anything_is_written(run, key, value, words):
    overrides = {f"output.{key}": value, "solver.precision": "single"}
    outputs = run(blast(levels=12), overrides, status=2)
    assert f"output.{key}" in outputs.stderr
    assert words in outputs.stderr
    assert not outputs.directory.exists()
