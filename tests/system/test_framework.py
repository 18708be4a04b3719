"""The CPack package, and outside projects that are built against it or fetch the sources.

The program must lie in its build directory.
"""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import harness
from harness import DEVICE, PROGRAM, ROOT, environment
from results import differing_results
from small_problems import blast


def execute(*words, **options):
    subprocess.run(words, check=True, env=environment(extra=options.pop("env", {})), **options)


def built(source, folder, target, *options):
    """An outside project's program."""
    execute("cmake", "-S", source, "-B", folder, "-G", "Ninja", *options)
    execute("cmake", "--build", folder, "--target", target, "--parallel", str(os.cpu_count()))
    return folder / target


def check_dam_break(example, program):
    script = example / "check_dam_break.py"
    execute(
        sys.executable, script, program, "--device", DEVICE, env={"PYTHONPATH": str(ROOT / "tools")}
    )


@pytest.fixture
def prefix(tmp_path):
    """The package, unpacked."""
    execute("cpack", "--config", PROGRAM.parent / "CPackConfig.cmake", "-B", tmp_path / "packed")
    (archive,) = (tmp_path / "packed").glob("dispatch-*.tar.gz")
    execute("tar", "-xf", archive, cwd=tmp_path)
    return tmp_path / archive.name.removesuffix(".tar.gz")


def test_the_package_runs_its_examples_outside_the_checkout(run, prefix, monkeypatch):
    monkeypatch.setattr(harness, "PROGRAM", prefix / "bin" / "dispatch")
    outputs = run(prefix / "share/dispatch/inputs/orszag_tang.yaml", {"time.max_steps": 1})
    assert (outputs.directory / "orszag_tang_slice_density_0001.png").exists()
    for file in prefix.rglob("*.cmake"):
        assert str(ROOT) not in file.read_text(), file
    native = "-march=native" in next(prefix.rglob("dispatch-targets.cmake")).read_text()
    assert native == ("-native" in prefix.name)


def water(cells, depth, end):
    return {
        "physics": {"equations": "shallow_water"},
        "mesh": {"cells": cells},
        "initial": {"depth": depth, "velocity": [0.5, 0.25, 0]},
        "solver": {"precision": "double"},
        "time": {"end": end},
    }


def check_second_order(run):
    depths = [
        run(water([n], "1 + 0.1*sin(2*pi*x)", 0.1)).last.uniform("depth") for n in (64, 128, 256)
    ]
    coarse, fine = (
        np.abs(depths[n] - depths[n + 1].reshape(-1, 2).mean(axis=1)).mean() for n in (0, 1)
    )
    assert np.log2(coarse / fine) > 1.9


def check_refinement_ranks_and_restarts(run):
    problem = water([64, 64], "1 + exp(-((x - 0.2)^2 + (y - 0.2)^2)/0.03^2)", 0.02)
    problem["refinement"] = {"levels": 2, "criteria": [{"jump": "depth", "refine_above": 0.05}]}
    whole = run(problem)
    assert whole.summary["saved_updates"] > 0
    for column in ("mass", "momentum_x", "momentum_y"):
        assert np.ptp(whole.history[column]) < 1e-13 * whole.history[column][0]
    stopped = run(problem, {"time.max_steps": 1}).directory
    run(problem, output=stopped, ranks=2, flags=["--restart", "auto"])
    assert differing_results(whole.directory, stopped) == []


def check_friction(run):
    physics = {"equations": "shallow_water_with_friction", "friction": 3}
    velocity = run(water([32], 2, 1), {"physics": physics}).last["velocity_x"]
    np.testing.assert_allclose(velocity, 0.5 / (1 + 3 * np.hypot(0.5, 0.25) / 2), rtol=1e-12)


# One test, so that the example is built once however the tests are shared out.
def test_shallow_water_built_against_the_package_gets_all_that_a_gas_gets(run, prefix, monkeypatch):
    example = prefix / "share/dispatch/examples/shallow_water"
    program = built(example, run.folder / "build", "shallow_water", f"-DCMAKE_PREFIX_PATH={prefix}")
    check_dam_break(example, program)
    monkeypatch.setattr(harness, "PROGRAM", program)
    check_second_order(run)
    check_refinement_ranks_and_restarts(run)
    check_friction(run)
    assert "physics.g = 0" in run(water([32], 1, 1), {"physics.g": 0}, status=2).stderr
    assert "initial.depth" in run(water([32], "x - 0.5", 1), status=2).stderr


@pytest.fixture
def use_extension(run, prefix, monkeypatch):
    """Makes `run` start one of the programs of tests/fixtures/extensions."""

    def use(target):
        source = shutil.copytree(ROOT / "tests/fixtures/extensions", run.folder / "source")
        program = built(source, run.folder / "build", target, f"-DCMAKE_PREFIX_PATH={prefix}")
        monkeypatch.setattr(harness, "PROGRAM", program)

    return use


def test_source_terms_for_mhd_act_once_over_every_local_step(run, use_extension):
    use_extension("heating")
    problem = blast(2, "mhd") | {"physics": {"equations": "heated_mhd", "heating": 1e-4}}
    problem["initial"] |= {"density": 1, "pressure": 1, "velocity": [0, 0, 0]}
    corner = {"lower": [0.6, 0.1], "upper": [0.7, 0.2]}
    outputs = run(problem, {"refinement": {"levels": 2, "regions": [corner]}})
    assert outputs.summary["saved_updates"] > 0
    time, energy = outputs.history["time"][-1], outputs.history["energy"]
    heat = 1e-4 * time**2 / 2 * 0.5**2 / 2
    assert energy[-1] - energy[0] == pytest.approx(heat, rel=1e-5)

    problem["physics"] |= {"equations": "heated_leaking_mhd", "leak": 1e-7}
    energy = run(problem, {"refinement": {"levels": 2, "regions": [corner]}}).history["energy"]
    assert energy[-1] - energy[0] + 1e-7 * time == pytest.approx(heat, rel=1e-5)


@pytest.mark.large
def test_a_scalar_law_moves_a_shock_into_a_state_at_rest(run, use_extension):
    use_extension("burgers")
    problem = {
        "physics": {"equations": "burgers"},
        "mesh": {"cells": [256], "boundary": "outflow"},
        "initial": {"density": "x < 0.25"},
        "time": {"end": 1},
    }
    exact = np.arange(256) < 0.75 * 256
    assert np.abs(run(problem).last.uniform("density") - exact).sum() < 1
    assert "no effect" in run(problem, {"physics.scalars": ["dye"]}, status=2).stderr


@pytest.mark.large
def test_shallow_water_can_fetch_the_committed_sources(tmp_path):
    example = shutil.copytree(ROOT / "examples/shallow_water", tmp_path / "source")
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    options = [f"-DDISPATCH_GIT_URL={ROOT.as_uri()}", f"-DDISPATCH_GIT_TAG={commit}"]
    check_dam_break(example, built(example, tmp_path / "build", "shallow_water", *options))


def test_the_manual_shows_the_example_as_it_is():
    example = (ROOT / "examples/shallow_water/shallow_water.hpp").read_text()
    listings = (ROOT / "docs/adding-a-solver.md").read_text().split("```cpp\n")[1:]
    assert [listing.partition("```")[0] in example for listing in listings] == [True, True]
