"""The command line, `dispatch check` and the exit statuses."""

import os
import re

import pytest

from harness import DEVICE, set_flags
from results import differing_results
from small_problems import blast

BLOWS_UP = {
    "initial.velocity": [1e18, 0, 0],
    "initial.pressure": 1e36,
    "solver.precision": "single",
}


def check(run, problem, overrides=None, flags=(), status=0):
    words = ["check", run.problem_file(problem), *set_flags(overrides), *flags]
    lines = run.program(words, status=status).stdout.splitlines()
    return dict(re.split(r": +", line, maxsplit=1) for line in lines if ":" in line)


def bytes_in(text):
    return int(re.search(r"\(([\d,]+) bytes\)", text)[1].replace(",", ""))


def test_version_and_help(run):
    assert re.match(r"dispatch \d+\.\d+\.\d+", run.program(["--version"]).stdout)
    assert "check" in run.program(["--help"]).stdout
    assert "--wall-time" in run.program(["run", "--help"]).stdout


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ([], "command"),
        (["walk"], "walk"),
        (["run"], "problem"),
        (["run", "absent.yaml"], "absent.yaml"),
        (["run", "case.yaml", "--fast"], "--fast"),
        (["run", "case.yaml", "--device", "tpu"], "auto|cpu|gpu"),
        (["run", "case.yaml", "--wall-time", "soon"], "HH:MM:SS"),
        (["run", "case.yaml", "--memory-limit", "-4GiB"], "--memory-limit"),
        (["run", "case.yaml", "--output", ""], "--output"),
        (["run", "case.yaml", "--restart", "auto", "--overwrite"], "--overwrite"),
        (["run", "case.yaml", "--restart", "absent.h5"], "absent.h5"),
        (["run", "case.yaml", "--set", "mesh.cels=[32]"], "cells"),
        (["run", "case.yaml", "--set", "initial.density=x - 0.5"], "density"),
        (["check", "case.yaml", "--set", "initial.density=x - 0.5"], "density"),
        (["check", "case.yaml", "--ranks", "0"], "--ranks"),
    ],
)
def test_bad_input_gets_status_2_and_writes_nothing(run, words, named):
    run.problem_file(blast(1))
    assert named in run.program(words, status=2).stderr
    assert os.listdir(run.folder) == ["case.yaml"]


def test_set_may_come_first_and_the_default_directory_has_the_name(run):
    run.program(["run", "--set", "mesh.cells=[32,32]", run.problem_file(blast())])
    assert "[32, 32]" in (run.folder / "out" / "case" / "problem.yaml").read_text()


def test_device_gpu_never_falls_back_and_auto_does(run):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert "GPU" in run(blast(1), flags=["--device", "gpu"], env=hidden, status=2).stderr
    assert run(blast(1), flags=["--device", "auto"], env=hidden).summary["device"] == "cpu"


def test_a_mesh_that_cannot_fit_is_refused_with_the_bytes(run):
    outputs = run(blast(3), flags=["--memory-limit", "1MiB"], status=4)
    assert "bytes" in outputs.stderr
    assert not outputs.directory.exists()


def test_a_directory_that_cannot_be_made_is_an_io_failure(run):
    (run.folder / "file").touch()
    assert "file" in run(blast(1), output=run.folder / "file" / "out", status=5).stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_numerical_failure_is_told_once_and_leaves_a_summary(run, ranks):
    outputs = run(blast(1), BLOWS_UP, ranks=ranks, status=3)
    assert outputs.stderr.count("error:") == 1
    assert outputs.summary["status"] == "numerical_failure"
    assert (len(outputs.snapshots), outputs.checkpoints) == (1, [])


@pytest.mark.parametrize("levels", [0, 1])
def test_check_foretells_a_run(run, levels):
    problem = blast(3, "mhd", levels)
    report = check(run, problem, flags=["--device", DEVICE])
    assert os.listdir(run.folder) == ["case.yaml"]
    outputs = run(problem, {"time.max_steps": 0})
    assert int(report["cells"].replace(",", "")) == outputs.last["dens"].size
    for key, measured in {
        "memory per rank": outputs.summary["peak_memory_bytes"],
        "snapshots": outputs.last.path.stat().st_size,
        "checkpoint": outputs.checkpoints[0].stat().st_size,
    }.items():
        assert bytes_in(report[key]) == pytest.approx(measured, rel=0.1), key
    assert report["snapshots"].startswith("4 of")


def test_check_foretells_the_first_step(run):
    problem = blast(1) | {"output": {"history": {"steps": 1}}}
    report, history = check(run, problem), run(problem).history
    assert float(report["first dt"]) == pytest.approx(history["dt"][1], rel=1e-5)
    assert int(re.search(r"\d+", report["steps"])[0]) == pytest.approx(history["step"][-1], rel=0.5)


def test_check_plans_a_huge_mesh_for_gpus_that_are_not_here(run):
    problem = blast(3) | {"initial": {"density": 1, "pressure": 1}}
    report = check(run, problem, {"mesh.cells": [2048] * 3}, ["--ranks", "512", "--device", "gpu"])
    assert report["cells"] == "8,589,934,592"
    assert report["patches per rank"] == "at most 4,096"


def test_words_may_be_in_any_letter_case(run):
    words = {"mesh.boundary": "Outflow", "solver.riemann": "HLL", "output.checkpoints": "None"}
    lower = {key: word.lower() for key, word in words.items()}
    assert differing_results(run(blast(1), words).directory, run(blast(1), lower).directory) == []
