"""The Python package in tools/, on the outputs of real runs."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from dispatch_tools import Snapshot, plots, read_table
from dispatch_tools.command_line import main
from harness import ROOT
from small_problems import blast


@pytest.mark.parametrize(("dimensions", "levels"), [(1, 2), (2, 2), (3, 1)])
def test_each_level_is_the_mean_of_the_next_finer(run, dimensions, levels):
    written = run(blast(dimensions, levels=levels), {"time.max_steps": 1}).last
    snapshot, expected = Snapshot(written.path), written.uniform("pres")
    assert (snapshot.finest_level, snapshot.time) == (levels, written.time)
    for level in range(levels, -1, -1):
        assert snapshot.cells(level) == expected.shape[::-1]
        np.testing.assert_allclose(snapshot.read("pressure", level), expected, rtol=1e-14)
        for at in (0, 0.17, 1):
            layer = expected[..., min(int(at * expected.shape[-1]), expected.shape[-1] - 1)]
            np.testing.assert_allclose(
                snapshot.read_slice("pres", "x", at, level), layer, rtol=1e-14
            )
        pairs = [n for cells in expected.shape for n in (cells // 2, 2)]
        expected = expected.reshape(pairs).mean(axis=tuple(range(1, len(pairs), 2)))


def test_a_table_loses_only_a_half_written_row(tmp_path):
    (tmp_path / "history.csv").write_text('step,"a,b"\n0,0.1\n10,inf\n20,0.')
    table = read_table(tmp_path / "history.csv")
    assert {name: list(values) for name, values in table.items()} == {
        "step": [0, 10],
        "a,b": [0.1, np.inf],
    }


def test_figures_show_the_run_s_numbers(run):
    outputs = run(blast(), {"output.spectra": [{"value": "density"}], "mesh.upper": [2, 1]})
    (panel,) = plots.history(outputs.directory, ["mass"], log=False).axes
    assert list(panel.lines[0].get_ydata()) == list(outputs.history["mass"])
    (image,) = plots.slice_of(outputs.last.path, "density", None, None, None, True).axes[0].images
    assert (image.get_array() == outputs.last.uniform("dens")).all()
    assert (list(image.get_extent()), image.origin) == ([0, 2, 0, 1], "lower")
    (curve,) = plots.slice_of(outputs.last.path, "density", "y", 0, 0, False).axes[0].lines
    assert (curve.get_ydata() == outputs.last.uniform("dens")[0]).all()
    (curve,) = plots.spectra([outputs.directory / "case_spectrum_density_0000.csv"]).axes[0].lines
    assert curve.get_xdata()[curve.get_ydata().argmax()] == pytest.approx(2 * np.pi)


def test_a_wrong_command_says_why_and_writes_nothing(run, capsys):
    outputs = run(blast(), {"time.max_steps": 0})
    snapshot, history = str(outputs.last.path), str(outputs.directory / "history.csv")
    figure = run.folder / "figure.png"
    for words, cause in [
        (["slice", snapshot, "densty"], "only density, velocity_x"),
        (["slice", snapshot, "density", "--level", "1"], "levels 0 to 0"),
        (["slice", snapshot, "density", "--axis", "x", "--at", "2"], "outside the box"),
        (["slice", snapshot, "density", "--at", "0.5"], "2D"),
        (["slice", history, "density"], "not a snapshot"),
        (["slice", str(outputs.checkpoints[0]), "density"], "not a snapshot"),
        (["history", history, "heat"], "no column heat"),
        (["history", snapshot], "not a table"),
        (["spectrum", history], "not a spectrum"),
    ]:
        with pytest.raises(SystemExit, match="2"):
            main([*words, "-o", str(figure)])
        assert cause in capsys.readouterr().err
    assert not figure.exists()


def test_pip_installs_the_command_from_a_git_url(run):
    repository, site = run.folder / "repository", run.folder / "site"
    shutil.copytree(ROOT / "tools", repository / "tools")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], [*author, "commit", "--message=Copy the tools"]):
        subprocess.run(["git", *words], cwd=repository, check=True)
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    url = f"git+{repository.as_uri()}#subdirectory=tools"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", site, url], check=True
    )
    snapshot = run(blast(3), {"time.max_steps": 0}).last.path
    subprocess.run(
        [site / "bin" / "dispatch-plot", "slice", snapshot, "pressure", "--at", "0.16"],
        cwd=run.folder,
        env=os.environ | {"PYTHONPATH": str(site)},
        check=True,
    )
    assert (run.folder / "slice.png").read_bytes().startswith(b"\x89PNG")
    assert (site / "dispatch_tools" / "py.typed").exists()
