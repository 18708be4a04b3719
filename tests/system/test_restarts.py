"""A resumed run is the run that was never stopped, whatever stopped it."""

import fcntl
import json
import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

from harness import PROGRAM, ROOT, TIMEOUT, command, environment
from results import Outputs, differing_results
from small_problems import blast, endless

AUTO = ["--restart", "auto"]
FIXTURES = ROOT / "tests" / "fixtures"


def wait_until(condition, process):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.002)


@contextmanager
def live_run(run, problem, directory, overrides=None, ranks=1, flags=()):
    """A process that has begun to write its history."""
    words = command(run.arguments(problem, overrides, directory, flags), ranks)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, env=environment(), text=True, **streams) as process:
        try:
            wait_until((directory / "history.csv").exists, process)
            yield process
        finally:
            process.terminate()


def ranks_under(process_id):
    """The processes of the program among the descendants of a launcher."""
    if Path(f"/proc/{process_id}/exe").resolve() == PROGRAM:
        return [process_id]
    children = subprocess.run(["pgrep", "-P", str(process_id)], capture_output=True, check=False)
    return [rank for child in children.stdout.split() for rank in ranks_under(int(child))]


def assert_as_if_unbroken(run, problem, directory):
    """Takes a stopped run a few steps beyond all that it has written, and compares."""
    rows = (directory / "history.csv").read_text().splitlines()[1:-1]
    limit = {"time.max_steps": 20 + (int(rows[-1].split(",")[0]) if rows else 0)}
    run(problem, limit, output=directory, flags=AUTO)
    assert differing_results(run(problem, limit).directory, directory) == []


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("levels", [0, 2])
def test_resuming_after_every_step_changes_no_bit(run, levels):
    """This covers step 0, odd steps, steps cut short for a snapshot, and every regrid."""
    problem = blast(2, "mhd", levels)
    unbroken, directory = run(problem), run.new_directory()
    for step in range(unbroken.summary["steps"]):
        run(problem, {"time.max_steps": step}, output=directory, flags=AUTO)
    resumed = run(problem, output=directory, flags=AUTO)
    assert "resuming from" in resumed.stdout
    assert differing_results(unbroken.directory, directory) == []
    for key in ("steps", "cell_updates", "saved_updates", "patches_per_level"):
        assert resumed.summary[key] == unbroken.summary[key]
    assert len(resumed.checkpoints) == 2


@pytest.mark.parametrize("levels", [0, 2])
def test_a_checkpoint_of_four_ranks_resumes_on_one_and_three(run, levels):
    problem = blast(2, "mhd", levels)
    unbroken, stopped = run(problem), run(problem, {"time.max_steps": 3}, ranks=4)
    for ranks in (1, 3):
        copy = shutil.copytree(stopped.directory, run.new_directory())
        assert "at step 3" in run(problem, output=copy, ranks=ranks, flags=AUTO).stdout
        assert differing_results(unbroken.directory, copy) == []


def test_seconds_add_up_over_restarts(run):
    first = run(blast(), {"time.max_steps": 9})
    before = first.summary
    after = run(blast(), {"time.max_steps": 10}, output=first.directory, flags=AUTO).summary
    with h5py.File(first.checkpoints[0]) as file:
        assert file.attrs["step"] == 9
        saved = yaml.safe_load(file["record"][()])
    assert 0 < float(saved["step_seconds"]) <= min(before["step_seconds"], after["step_seconds"])


def test_end_and_outputs_may_change(run):
    first = run(blast(1), {"time.end": 0.35, "output.snapshots.every": 0.1})
    later = {"time.end": 0.5, "output.snapshots.every": 0.05}
    outputs = run(blast(1), later, output=first.directory, flags=AUTO)
    times = [snapshot.time for snapshot in outputs.snapshots]
    assert times == pytest.approx([0, 0.1, 0.2, 0.3, 0.35, 0.4, 0.45, 0.5], rel=1e-15)
    assert np.all(np.diff(outputs.history["time"]) > 0)


def test_levels_may_rise_but_not_fall(run):
    directory = run(blast(levels=1), {"time.max_steps": 2}).directory
    outputs = run(blast(levels=2), {"time.max_steps": 6}, output=directory, flags=AUTO)
    assert outputs.last.levels.max() == 2
    assert outputs.history["mass"] == pytest.approx(outputs.history["mass"][0], rel=1e-12)
    refused = run(blast(levels=1), output=directory, flags=AUTO, status=2)
    assert "refinement.levels" in refused.stderr


@pytest.mark.parametrize("checkpoints", [{"steps": 4}, "none"])
def test_a_finished_run_or_a_refused_change_touches_nothing(run, checkpoints):
    overrides = {"output.checkpoints": checkpoints}
    directory = run(blast(1), overrides, flags=AUTO).directory
    before = contents(directory)
    assert "nothing to do" in run(blast(1), overrides, output=directory, flags=AUTO).stdout
    refused = run(blast(1), {"physics.gamma": 1.4}, output=directory, flags=AUTO, status=2)
    assert "physics.gamma" in refused.stderr
    assert contents(directory) == before


def test_an_older_checkpoint_supersedes_what_came_after_it(run):
    overrides = {"output.checkpoints": {"steps": 15}}
    unbroken = run(blast(1), overrides)
    copy = shutil.copytree(unbroken.directory, run.new_directory())
    older = copy / unbroken.checkpoints[0].name
    run(blast(1), overrides, output=copy, flags=["--restart", older])
    assert differing_results(unbroken.directory, copy) == []
    superseded = Outputs(copy / "superseded")
    assert superseded.last.path.read_bytes() == unbroken.last.path.read_bytes()
    assert superseded.history["step"][-1] == unbroken.summary["steps"]


def test_a_checkpoint_can_branch_into_a_new_directory(run):
    unbroken, stopped = run(blast(1)), run(blast(1), {"time.max_steps": 15})
    before = contents(stopped.directory)
    branch = run(blast(1), flags=["--restart", stopped.checkpoints[-1]])
    assert branch.history["step"][0] == 15
    assert branch.last.path.name == unbroken.last.path.name
    assert branch.last.path.read_bytes() == unbroken.last.path.read_bytes()
    assert contents(stopped.directory) == before


def flip_a_byte(data):
    return data[:-99] + bytes([data[-99] ^ 1]) + data[-98:]


@pytest.mark.parametrize(
    ("damage", "ranks"), [(flip_a_byte, 3), (lambda data: data[:-1], 1), (lambda data: b"", 1)]
)
def test_a_damaged_checkpoint_is_named_and_skipped(run, damage, ranks):
    stopped = run(blast(1), {"output.checkpoints": {"steps": 5}, "time.max_steps": 17})
    directory, newest = stopped.directory, stopped.checkpoints[-1]
    newest.write_bytes(damage(newest.read_bytes()))
    assert newest.name in run(blast(1), flags=["--restart", newest], status=5).stderr
    outputs = run(blast(1), output=directory, ranks=ranks, flags=AUTO)
    assert outputs.stderr.count(newest.name) == 1
    assert "at step 15" in outputs.stdout
    assert differing_results(run(blast(1)).directory, directory) == []


def test_a_run_killed_at_random_moments_loses_nothing(run):
    problem, directory, chance = endless(), run.new_directory(), random.Random(1)
    problem["output"] |= {"checkpoints": {"steps": 7}, "snapshots": {"every": 0.01}}
    for _ in range(8):
        with live_run(run, problem, directory, flags=AUTO) as process:
            assert any(line.startswith("set up") for line in process.stdout)
            time.sleep(chance.uniform(0, 0.03))
            process.kill()
        assert all(snapshot["dens"].min() > 0 for snapshot in Outputs(directory).snapshots)
    assert_as_if_unbroken(run, problem, directory)
    assert list(directory.glob("*.partial")) == []


@pytest.mark.parametrize("snapshots", ["none", {"every": 0.001}])
def test_a_failed_write_gives_status_5_and_keeps_the_last_checkpoint(run, snapshots):
    stopped = run(blast(), {"time.max_steps": 3})
    saved = {path: path.read_bytes() for path in stopped.checkpoints}
    overrides = {"output.snapshots": snapshots}
    arguments = run.arguments(blast(), overrides, stopped.directory, AUTO)
    done = run.program(arguments, status=None, largest_file=20_000)
    assert (done.returncode, stopped.summary["status"]) == (5, "io_failure")
    assert "cannot write" in done.stderr
    assert {path: path.read_bytes() for path in stopped.checkpoints} == saved
    assert list(stopped.directory.glob("*.partial")) == []
    run(blast(), output=stopped.directory, flags=AUTO)
    assert differing_results(run(blast()).directory, stopped.directory) == []


@pytest.mark.parametrize(
    ("name", "ranks"), [("SIGTERM", 1), ("SIGINT", 1), ("SIGUSR1", 3), ("SIGUSR2", 1)]
)
def test_a_signal_to_any_rank_checkpoints_and_gives_status_75(run, name, ranks):
    directory = run.new_directory()
    with live_run(run, endless(), directory, {"output.checkpoints": "none"}, ranks) as process:
        os.kill(ranks_under(process.pid)[-1], signal.Signals[name])
        log = process.communicate(timeout=TIMEOUT)[0]
    assert process.returncode == 75
    assert log.count(f"stopped by {name}") == 1
    assert Outputs(directory).summary["status"] == "stopped"
    assert_as_if_unbroken(run, endless(), directory)


def test_two_live_runs_cannot_share_a_directory(run):
    directory = run.new_directory()
    with live_run(run, endless(), directory) as process:
        for flags in (AUTO, ["--overwrite"]):
            assert "in use" in run(endless(), output=directory, flags=flags, status=2).stderr
        assert process.poll() is None


def test_the_lock_is_one_that_shared_file_systems_pass_between_nodes(run):
    directory = run.new_directory()
    directory.mkdir()
    with (directory / ".lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "in use" in run(blast(1), output=directory, status=2).stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_checkpoint_that_cannot_be_read_is_not_taken_for_a_damaged_one(run, ranks):
    directory = run(blast(1), {"time.max_steps": 4, "output.checkpoints": {"steps": 2}}).directory
    newest = max(directory.glob("checkpoint*"))
    newest.unlink()
    newest.symlink_to(run.folder / "not mounted now")
    before = sorted(directory.iterdir())
    outputs = run(blast(1), output=directory, flags=AUTO, ranks=ranks, status=5)
    assert f"cannot open {newest}" in outputs.stderr
    assert sorted(directory.iterdir()) == before


def test_a_later_job_allows_for_the_slowest_checkpoint_so_far(run):
    directory = run(endless(), {"time.max_steps": 2}).directory
    summary = Outputs(directory).summary
    assert summary["slowest_checkpoint_seconds"] > 0
    (directory / "summary.json").write_text(
        json.dumps(summary | {"slowest_checkpoint_seconds": 2e3})
    )
    flags = [*AUTO, "--wall-time", "01:00:00"]
    for steps in (3, 4):
        outputs = run(endless(), {"time.max_steps": 99}, output=directory, flags=flags, status=75)
        assert outputs.summary["steps"] == steps
        (directory / "summary.json").unlink()  # As if the job had been killed.


def test_the_printed_command_carries_a_run_past_its_wall_time(run):
    overrides, directory = {"initial.density": "1 + 0.1*sin(2*pi*x)"}, run.folder / "it's here"
    flags = ["--overwrite", "--wall-time", "00:00:00"]
    stopped = run(blast(1), overrides, output=directory, flags=flags, status=75)
    resume = stopped.stdout.splitlines()[-1]
    statuses = [
        subprocess.run(resume, shell=True, env=environment(), check=False).returncode
        for _ in range(2)
    ]
    assert (statuses, stopped.summary["steps"]) == ([75, 75], 3)


def test_the_end_of_the_slurm_job_is_the_default_wall_time(run):
    job = {"SLURM_JOB_END_TIME": str(int(time.time()) + 1)}
    assert "wall-time" in run(endless(), env=job, status=75).stdout
    assert run(blast(1), env=job, flags=["--wall-time", "1-00:00:00"]).status == 0


def test_the_job_script_requeues_itself_until_the_run_is_finished(run):
    """Stand-ins for srun and scontrol run the program and note each requeue."""
    tools = {"srun": 'exec "$@"', "scontrol": 'echo "$@" >> requeued'}
    for name, body in tools.items():
        (run.folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (run.folder / name).chmod(0o755)
    job = {"PATH": f"{run.folder}:{os.environ['PATH']}", "DISPATCH": str(PROGRAM)}
    job |= {"SLURM_JOB_ID": "42", "SLURM_JOB_END_TIME": "1"}
    words = [ROOT / "tools" / "job.slurm", run.problem_file(blast(1)), "--set", "time.max_steps=3"]
    for _ in range(4):
        subprocess.run(["bash", *words], cwd=run.folder, env=environment(extra=job), check=True)
    assert (run.folder / "requeued").read_text() == "requeue 42\n" * 2


@pytest.mark.parametrize("ranks", [1, 3])
def test_outgrowing_memory_checkpoints_and_resumes_exactly(run, ranks):
    problem = blast(levels=3) | {"mesh": {"cells": [128, 128]}, "output": {}}
    problem["initial"] = {"density": 1, "pressure": 1, "velocity": ["2*sin(2*pi*x)", 0, 0]}
    problem["refinement"]["criteria"] = [
        {"value": "density", "refine_above": 1.05, "coarsen_below": 1}
    ]
    problem["time"] = {"end": 0.012}
    at_start = run(problem, {"time.max_steps": 1}, ranks=ranks).summary["peak_memory_bytes"]
    stopped = run(problem, flags=["--memory-limit", str(at_start * 3 // 2)], ranks=ranks, status=4)
    assert "bytes" in stopped.stderr
    assert (stopped.summary["status"], len(stopped.checkpoints)) == ("out_of_memory", 1)
    run(problem, output=stopped.directory, flags=AUTO)
    assert differing_results(run(problem).directory, stopped.directory) == []


def test_checkpoints_of_earlier_versions_still_resume(run):
    """Each was written by the program of its day, as tests/fixtures/README.md describes."""
    checkpoints = sorted(FIXTURES.glob("format_*.h5"))
    assert len(checkpoints) >= 2
    problem, further = FIXTURES / "resumable.yaml", {"time.max_steps": 6}
    fresh = run(problem, further).last
    for checkpoint in checkpoints:
        resumed = run(problem, further, flags=["--restart", checkpoint])
        assert resumed.history["step"][0] == 3
        assert resumed.history["div_b"].max() < 1e-12
        assert resumed.history["energy"] == pytest.approx(resumed.history["energy"][0], rel=1e-12)
        # The scheme may have been refined since, so the fields need only be close.
        for variable in fresh.variables:
            old, new = resumed.last.uniform(variable), fresh.uniform(variable)
            np.testing.assert_allclose(old, new, atol=0.01, err_msg=variable)


@pytest.mark.large
def test_files_over_2_gib_written_on_four_ranks_resume_on_one(run):
    problem = blast(3) | {"mesh": {"cells": [384] * 3}, "output": {}}
    stopped = run(problem, {"time.max_steps": 1}, ranks=4)
    assert min(stopped.checkpoints[0].stat().st_size, stopped.last.path.stat().st_size) > 2**31
    two_steps = {"time.max_steps": 2, "output.checkpoints": "none"}
    run(problem, two_steps, threads=None, output=stopped.directory, flags=AUTO)
    assert (
        differing_results(run(problem, two_steps, threads=None).directory, stopped.directory) == []
    )
