"""What a restart says of a changed problem, and of files that have been cut short."""

import json
import os
import re
import shutil
from pathlib import Path

import h5py
import pytest

import flows
from harness import ROOT
from results import Outputs, differing_results

AUTO = ["--restart", "auto"]
FIXTURES = ROOT / "tests" / "fixtures"
WIND = {"density": 1, "pressure": 1, "velocity": [2, 0, 0]}
PROBLEM = {
    "constants": {"g": 0.5},
    "physics": {
        "gravity": ["-g", 0, 0],
        "cooling": {"rate": "0.1*sqrt(temperature)", "floor": 0.01},
    },
    "mesh": {"cells": [32], "boundary": {"x": [WIND, "outflow"]}},
    "initial": {"density": 1, "pressure": 1},
    "time": {"end": 0.1},
    "output": {"history": {"steps": 1}},
}
LONGER = {"time.end": 0.2}


def changed_keys(outputs):
    return set(re.findall(r"^changed: (\S+)", outputs.stdout, re.MULTILINE))


@pytest.mark.parametrize(
    ("change", "keys"),
    [
        ({"constants.g": 50}, {"constants.g", "physics.gravity"}),
        ({"physics.gravity": "null", "constants": "null"}, {"constants.g", "physics.gravity"}),
        ({"physics.cooling.rate": 0.5}, {"physics.cooling.rate"}),
        ({"mesh.boundary.x[0].density": 3}, {"mesh.boundary.x[0].density"}),
        ({"solver.cfl": 0.4, "time.max_dt": 1e-3}, {"solver.cfl", "time.max_dt"}),
    ],
)
def test_the_log_names_every_changed_key_and_the_change_acts(run, change, keys):
    begun = run(PROBLEM)
    resumed = run(PROBLEM, change | LONGER, output=begun.directory, flags=AUTO)
    assert changed_keys(resumed) == keys | {"time.end"}
    assert resumed.history["energy"][-1] != run(PROBLEM, LONGER).history["energy"][-1]
    assert resumed.history["floor_mass"][-1] == 0


def test_a_change_to_a_finished_run_is_said_to_have_no_effect(run):
    begun = run(PROBLEM)
    again = run(PROBLEM, {"constants.g": 50}, output=begun.directory, flags=AUTO)
    assert re.search("^warning: .*constants.g, physics.gravity have no effect", again.stderr)


def test_gravity_that_a_restart_adds_gets_its_column(run):
    begun = run(PROBLEM, {"physics.gravity": "null", "constants": "null"})
    columns = list(begun.history)
    assert list(run(PROBLEM, LONGER, output=begun.directory, flags=AUTO).history) == [
        *columns,
        "gravity_energy_error",
        "gravity_energy",
    ]


@pytest.mark.parametrize("share", [0, 0.3, 0.6, 0.9])
def test_a_problem_file_that_is_cut_short_does_not_block_a_restart(run, share):
    begun = run(PROBLEM, {"time.max_steps": 3})
    file = begun.directory / "problem.yaml"
    os.truncate(file, int(share * file.stat().st_size))
    assert "is damaged" in run(PROBLEM, output=begun.directory, flags=AUTO).warnings[0]
    assert differing_results(run(PROBLEM).directory, begun.directory) == []


@pytest.mark.parametrize("share", [0, 0.05, 0.6])
def test_a_gap_in_the_history_is_named(run, share):
    begun = run(PROBLEM, {"time.max_steps": 6})
    file = begun.directory / "history.csv"
    os.truncate(file, int(share * file.stat().st_size))
    resumed = run(PROBLEM, output=begun.directory, flags=AUTO)
    first, last = map(int, re.search(r"from step (\d+) to (\d+)", resumed.warnings[0]).groups())
    steps = set(resumed.history["step"])
    missing = set(range(resumed.summary["steps"] + 1)) - steps
    assert missing | {6} == set(range(first, last + 1))  # An empty file gets the checkpoint's row.


def test_a_directory_whose_name_is_not_utf8_is_the_one_written(run):
    directory = run.folder / os.fsdecode(b"caf\xe9")
    for flags, steps in (([], 2), (AUTO, 4)):
        run(PROBLEM, {"time.max_steps": steps}, output=directory, flags=flags)
        assert Outputs(directory).summary["steps"] == steps
    assert {path.name for path in run.folder.iterdir()} == {directory.name, "case.yaml"}


def test_the_series_file_is_not_rewritten_for_each_snapshot(run):
    def bytes_written(count):
        """/proc counts what the children have written, once they have ended."""
        problem = flows.problem_of("hydro", [16], {"density": 1, "pressure": 1}, 0.1)
        before = written_so_far()
        outputs = run(problem, {"output.snapshots.every": 0.1 / count}, flags=["--device", "cpu"])
        assert (
            len(json.loads((outputs.directory / "case.hdf.series").read_text())["files"])
            == count + 1
        )
        return written_so_far() - before

    def written_so_far():
        return int(re.search(r"wchar: (\d+)", Path("/proc/self/io").read_text())[1])

    assert bytes_written(600) < 6.2 * bytes_written(100)


def test_the_entropy_of_format_1_becomes_internal_energy(run):
    checkpoint = FIXTURES / "cold_format_1.h5"
    with h5py.File(checkpoint) as file:
        density, *_, entropy = file["state"][:].reshape(4, -1, 16).transpose(1, 0, 2)
    one_short_step = {"time.max_steps": 4, "time.max_dt": 1e-9}
    resumed = run(FIXTURES / "cold.yaml", one_short_step, flags=["--restart", checkpoint])
    assert list(resumed.history["step"]) == [3, 4]
    pressure = resumed.last["pres"].reshape(4, 16)
    assert pressure == pytest.approx(entropy * density ** (2 / 3), rel=1e-6, abs=0)


def test_a_history_of_format_1_gains_the_new_columns_after_its_own(run):
    directory = run.new_directory()
    directory.mkdir()
    shutil.copy(FIXTURES / "cold_format_1.h5", directory / "checkpoint_0000.h5")
    shutil.copy(FIXTURES / "cold_history_1.csv", directory / "history.csv")
    old = Outputs(directory).history
    resumed = run(FIXTURES / "cold.yaml", {"time.max_steps": 6}, output=directory, flags=AUTO)
    assert list(resumed.history) == [*old, "gravity_energy_error", "gravity_energy"]
    assert list(resumed.history["step"]) == list(range(7))
    assert all(list(resumed.history[name][:4]) == list(old[name]) for name in old)
    assert resumed.warnings == []
