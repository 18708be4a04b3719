"""Histograms of two values, profiles along an axis, and images that follow something."""

import signal
import subprocess
import time

import h5py
import numpy as np
import pytest
from matplotlib.image import imread

import flows
from dispatch_tools import read_table
from harness import command, environment
from results import digest
from small_problems import blast, endless


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_a_histogram_of_two_values_is_numpys(run, dimensions):
    entry = {
        "value": ["density", "pressure"],
        "weight": "density",
        "bins": [8, 5],
        "scale": ["linear", "log"],
        "range": [[0.95, 1.08], [0.9, 4]],
    }
    settings = {"output.histograms": [entry], "time.max_steps": 1}
    outputs, shared = (run(blast(dimensions, levels=1), settings, ranks=ranks) for ranks in (1, 3))
    name, last = "case_histogram_density_pressure_0001", outputs.last
    table = {
        key: column.reshape(7, 10)
        for key, column in read_table(outputs.directory / f"{name}.csv").items()
    }
    edges = [
        [-np.inf, *np.linspace(0.95, 1.08, 9), np.inf],
        [-np.inf, *np.geomspace(0.9, 4, 6), np.inf],
    ]
    weights = (last["dens"] * last.cell_volumes()).ravel()
    expected = np.histogram2d(last["dens"].ravel(), last["pres"].ravel(), edges, weights=weights)[0]
    assert table["weight"] == pytest.approx(expected.T, rel=1e-10)
    assert table["lower_1"][0] == pytest.approx(edges[0][:-1])
    assert table["upper_2"][:, 0] == pytest.approx(edges[1][1:])
    for suffix in (".csv", ".png"):
        assert digest(outputs.directory / (name + suffix)) == digest(
            shared.directory / (name + suffix)
        )


def test_a_histogram_of_two_values_loses_no_cell(run):
    entries = [{"value": ["log(x - 0.25)", "0*density"], "bins": 256}]
    outputs = run(blast(), {"output.histograms": entries, "time.max_steps": 0})
    table = read_table(outputs.directory / "case_histogram_0_0000.csv")
    assert table["weight"].sum() == pytest.approx(1)
    assert table["weight"][np.isnan(table["lower_1"])] == pytest.approx([0.25])
    run(blast(), {"time.max_steps": 0}, output=outputs.directory, flags=["--overwrite"])
    assert not list(outputs.directory.glob("*.png"))


def test_a_profile_along_an_axis_has_the_means_of_the_layers(run):
    entries = [{"value": "pressure", "weight": "density", "axis": "y"}]
    outputs = run(blast(3, levels=1), {"output.profiles": entries, "time.max_steps": 1})
    table = read_table(outputs.directory / "case_profile_pressure_y_0001.csv")
    density, pressure = (
        outputs.last.uniform(name).reshape(64, 32, -1) for name in ("dens", "pres")
    )
    assert table["mean"] == pytest.approx((density * pressure).sum((0, 2)) / density.sum((0, 2)))
    assert table["upper"] == pytest.approx(np.arange(1, 33) / 32)


@pytest.mark.parametrize("ranks", [1, 3])
def test_an_image_follows_the_densest_cell_as_far_as_the_box_allows(run, ranks):
    clump = "1 + exp(-((x - 0.3)^2 + (y - 0.95)^2 + (z - 0.67)^2)/0.01)"
    problem = flows.problem_of(
        "hydro", [32] * 3, {"density": clump, "pressure": 1, "velocity": [2, 0, 0]}, 0.1
    )
    image = {"slice": "density", "follow": "density", "width": 0.25, "array": True}
    outputs = run(problem, {"output.images": [image]}, ranks=ranks)
    for number, snapshot in enumerate(outputs.snapshots):
        with h5py.File(outputs.directory / f"case_slice_density_z_000{number}.h5") as file:
            left, right, *heights = file.attrs["extent"]
            assert file["values"][:].max() == pytest.approx(snapshot["dens"].max())
        assert (left + right) / 2 == pytest.approx(0.3 + 2 * snapshot.time, abs=1 / 32)
        assert [right - left, *heights] == [0.25, 0.75, 1]


@pytest.mark.parametrize("limits", [{}, {"range": [-1, 3]}])
def test_diverging_colours_are_white_at_zero(run, limits):
    image = {"slice": "if(x < 0.25, -1, if(x < 0.75, 0, 3))", "colours": "diverging"} | limits
    outputs = run(blast(), {"output.images": [image], "time.max_steps": 0})
    row = imread(outputs.directory / "case_slice_0_0000.png")[300, :, :3]
    negative, zero, positive = row[[160, 350, 540]]
    assert zero.min() > 0.95
    assert negative[2] > negative[0] + 0.1
    assert positive[0] > positive[2] + 0.3


def test_a_run_that_is_stopped_draws_where_it_got_to(run):
    output, images = run.new_directory(), {"output.images": [{"slice": "density", "array": True}]}
    with subprocess.Popen(
        command(run.arguments(endless(), images, output)), env=environment(), stdout=subprocess.PIPE
    ) as process:
        while not (output / "case_slice_density_0000.png").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 75
    stopped = read_table(output / "history.csv")["time"][-1]
    with h5py.File(output / "case_slice_density_0001.h5") as file:
        assert file.attrs["time"] >= stopped
        assert file.attrs["step"] > 0


def test_a_run_that_fails_draws_where_it_got_to(run):
    problem = flows.problem_of("hydro", [64], {"density": 1, "pressure": 1}, 1)
    settings = {
        "physics.gravity": ["if(t > 0.1 and abs(x - 0.7) < 0.2, 1e10, 0)", 0, 0],
        "output.images": [{"slice": "density"}],
    }
    assert (run(problem, settings, status=3).directory / "case_slice_density_0001.png").exists()


@pytest.mark.parametrize(
    ("kind", "entry", "cause"),
    [
        ("histograms", {"value": ["x", "y", "r"]}, "a list of 2"),
        ("histograms", {"value": ["x", "y"], "bins": 257}, "256"),
        ("histograms", {"value": ["x", "y"], "range": [0, 1]}, "range[0]"),
        ("histograms", {"value": "x", "bins": [4, 4]}, "bins"),
        ("profiles", {"value": "x", "axis": "z"}, "no such axis"),
        ("profiles", {"value": "x", "axis": "x", "centre": [0, 0]}, "no effect"),
        ("images", {"slice": "x", "width": 0.1}, "without `follow`"),
        ("images", {"slice": "x", "follow": "density", "lower": [0, 0]}, "with `follow`"),
        ("images", {"slice": "x", "colours": "jet"}, "diverging"),
    ],
)
def test_bad_input_is_refused(run, kind, entry, cause):
    assert cause in run(blast(), {f"output.{kind}": [entry]}, status=2).stderr
