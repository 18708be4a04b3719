"""Runs from Python, with values whose units do not depend on those of the run."""

import shutil
import subprocess

import numpy as np
import pytest

import flows
from harness import DEVICE, INPUTS, PROGRAM, environment
from small_problems import blast

unyt = pytest.importorskip("unyt")

import dispatch_tools  # noqa: E402
from dispatch_tools import plots  # noqa: E402
from dispatch_tools.command_line import main  # noqa: E402

PROTON = unyt.unyt_quantity(1.67262192369e-24, "g")


@pytest.fixture(autouse=True)
def notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in environment(extra={"DISPATCH_PROGRAM": str(PROGRAM)}).items():
        monkeypatch.setenv(name, value)


def launch(problem, settings=None, **more):
    return dispatch_tools.run(problem, settings, options=["--device", DEVICE], **more)


def box(dimensions=3):
    """Uniform, with a side that a sweep may change."""
    return {
        "constants": {"side": "1 pc"},
        "physics": {
            "equations": "mhd",
            "scalars": ["dye"],
            "cooling": {"rate": "1e-26 erg cm^3/s", "floor": "100 K", "particle_weight": 1},
        },
        "mesh": {"cells": [16] * dimensions, "upper": ["side"] * dimensions},
        "initial": {
            "density": "2 mp/cm^3",
            "temperature": "1e4 K",
            "velocity": ["3 km/s", 0, 0],
            "magnetic": [0, 0, "5 uG"],
            "dye": 0.5,
        },
        "time": {"end": "side/(100 km/s)"},
        "output": {
            "snapshots": {"formulas": {"cell_energy": "pressure*dx^3", "light": "cooling_rate"}},
            "history": {
                "sums": {"size": 1},
                "max": {"field": "magnetic_z"},
                "min": {"cold": "temperature"},
            },
            "images": [{"projection": "density", "array": True}],
            "histograms": [
                {
                    "value": ["density", "temperature"],
                    "weight": "cooling_rate",
                    "bins": 4,
                    "scale": "log",
                }
            ],
            "profiles": [{"value": "velocity_x", "axis": "x"}],
            "spectra": [{"value": "velocity_x"}],
        },
    }


def is_about(found, value, unit):
    return np.asarray(found.to_value(unit)) == pytest.approx(value, rel=1e-5, abs=0)


@pytest.mark.parametrize("parsecs", [1e-4, 1, 3000])
def test_a_sweep_over_the_size_gives_the_same_physics(parsecs):
    side = unyt.unyt_quantity(parsecs, "pc").to("cm")
    result = launch(box(), {"constants.side": side})
    first = {name: column[0] for name, column in result.history.items()}
    assert is_about(first["mass"] / side**3, 2 * PROTON.d, "g/cm**3")
    assert is_about(first["momentum_x"] / first["dye_mass"], 6, "km/s")
    assert is_about(first["magnetic_energy"] / first["size"], 25e-12 / (8 * np.pi), "erg/cm**3")
    assert is_about(first["field"], 5, "uG")
    assert is_about(first["cold"], 1e4, "K")
    assert is_about(result.history["time"][-1] / side, 0.01, "s/km")
    assert result.history["cooling_energy"].units == unyt.erg

    start = {name: series[0] for name, series in result.analyses.items()}
    assert is_about(start["projection_density_z"]["values"] / side, 2 * PROTON.d, "g/cm**3")
    assert is_about(
        start["histogram_density_temperature"]["weight"].sum() / side**3, 4e-26, "erg/cm**3/s"
    )
    assert is_about(start["profile_velocity_x_x"]["mean"], 3, "km/s")
    assert is_about(start["spectrum_velocity_x"]["power"][0], 9, "km**2/s**2")
    assert is_about(
        start["spectrum_velocity_x"]["wavenumber"][1] * side, 2 * np.pi, "dimensionless"
    )

    snapshot = result.snapshots[0]
    assert is_about(snapshot.read("temperature"), 1e4, "K")
    assert is_about(snapshot.read_slice("magnetic_z", "x", side / 2), 5, "uG")
    assert is_about(snapshot.read("light"), 4e-26, "erg/cm**3/s")
    pressure = snapshot.read("pressure").astype(float)
    assert is_about(snapshot.read("cell_energy") / pressure / side**3, 16.0**-3, "dimensionless")


def test_a_total_in_2d_is_per_unit_depth():
    assert is_about(launch(box(2)).history["mass"][0] / unyt.pc**2, 2 * PROTON.d, "g/cm**3")


def test_each_call_gets_its_own_directory_and_plain_problems_give_plain_numbers():
    results = [launch(INPUTS / "sod.yaml", {"mesh.cells": np.array([n])}) for n in (64, 128)]
    assert [str(result.directory) for result in results] == ["out/sod_1", "out/sod_2"]
    assert [len(result.snapshots[-1].read("density")) for result in results] == [64, 128]
    assert type(results[0].history["mass"]) is np.ndarray
    assert (
        type(dispatch_tools.read_table(launch(box()).directory / "history.csv")["mass"])
        is np.ndarray
    )


def test_a_dict_finds_its_files_from_the_working_directory(tmp_path):
    (tmp_path / "é table.csv").write_text("0, 2\n1, 2\n")
    problem = blast(1) | {"tables": {"f": {"file": "é table.csv"}}}
    assert launch(problem, {"initial.density": "f(x)"}).history["mass"][0] == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "é table.csv"]


def test_failures_and_doubts_reach_python(tmp_path):
    with pytest.raises(
        dispatch_tools.ProblemError, match="^the problem: mesh.cels .* Did you mean `cells`"
    ):
        launch(blast() | {"mesh": {"cels": [16]}})
    assert not list((tmp_path / "out").iterdir())
    with pytest.raises(dispatch_tools.RunError, match="dt has collapsed") as failure:
        launch(
            flows.problem_of("hydro", [64], {"density": 1, "pressure": 1}, 1),
            {"physics.gravity": ["if(t > 0.1 and abs(x - 0.7) < 0.2, 1e10, 0)", 0, 0]},
        )
    assert failure.value.status == 3
    assert dispatch_tools.Run(failure.value.directory).summary["status"] == "numerical_failure"
    with pytest.warns(RuntimeWarning, match="reflect_normal_field"):
        launch(blast(1, "mhd"), {"mesh.boundary": "reflect"})
    with pytest.raises(FileNotFoundError, match="no program absent"):
        launch(blast(), program="absent")


def test_figures_name_units_that_suit_all_their_runs():
    small, large = (launch(box(), {"constants.side": side}) for side in ("1 pc", "50 pc"))
    (panel,) = plots.history([small.directory, large.directory], ["mass"], log=True).axes
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("time [Myr]", "mass [Msun]")
    assert panel.lines[1].get_ydata()[0] / panel.lines[0].get_ydata()[0] == pytest.approx(50**3)
    panel, bar = plots.slice_of(large.snapshots[0].path, "velocity_x", None, None, None, False).axes
    assert (panel.get_xlabel(), bar.get_ylabel()) == ("x [pc]", "velocity_x [km/s]")
    assert panel.images[0].get_extent()[1] == pytest.approx(50)
    panel, _ = plots.slice_of(small.snapshots[0].path, "density", None, None, None, False).axes
    assert panel.get_xlabel() == "x [pc]"
    main(["history", str(small.directory), str(large.directory), "mass", "-o", "both.png"])
    with pytest.raises(ValueError, match="cannot share an axis"):
        plots.history([small.directory, launch(blast(1)).directory], ["mass"], log=False)


def test_a_phase_diagram_shows_the_table():
    varied = {
        "initial.density": "1 mp/cm^3 * 100^(x/side)",
        "initial.temperature": "1e4 K*(1 + y/side)",
        "output.histograms[0].bins": [8, 4],
        "output.histograms[0].scale": ["log", "linear"],
    }
    result = launch(box(), varied | {"time.end": 0})
    panel, bar = plots.phase_diagram(next(result.directory.glob("*histogram*.csv"))).axes
    assert (panel.get_xscale(), panel.get_yscale()) == ("log", "linear")
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("density [g/cm^3]", "temperature [K]")
    assert bar.get_ylabel() == "integral of cooling_rate [erg/s]"
    weights = panel.collections[0].get_array().reshape(4, 8)
    assert (np.diff(weights, axis=1) > 0).all()


@pytest.mark.skipif(shutil.which("ffprobe") is None, reason="ffmpeg is not installed")
def test_a_movie_has_each_frame_of_one_series(capsys):
    result = launch(
        blast(),
        {"name": "it's 100%d", "output.images": [{"slice": "density"}, {"slice": "pressure"}]},
    )
    main(["movie", str(result.directory / "it's 100%d_slice_density"), "-o", "a:b %d.mp4"])
    count = ["-count_frames", "-show_entries", "stream=nb_read_frames", "-of", "csv=p=0"]
    assert (
        subprocess.check_output(["ffprobe", "-v", "error", *count, "./a:b %d.mp4"]).strip() == b"4"
    )
    for words, cause in [
        ([result.directory], "name one of"),
        ([*result.images["slice_density"], "-o", "film.nonsense"], "ffmpeg cannot write"),
    ]:
        with pytest.raises(SystemExit, match="2"):
            main(["movie", *map(str, words)])
        assert cause in capsys.readouterr().err


def test_a_missing_ffmpeg_is_named(monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SystemExit, match="2"):
        main(["movie", "."])
    assert "needs the program ffmpeg" in capsys.readouterr().err
