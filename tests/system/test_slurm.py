"""The job script and the program under a real Slurm. Needs root, and Debian's slurm-wlm."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import PROGRAM
from private_slurm import private_slurm, wait_for
from results import Outputs, differing_results
from small_problems import blast, endless

pytestmark = [
    pytest.mark.large,
    pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("slurmd"), reason="root, slurm-wlm"),
]


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with private_slurm(tmp_path_factory.mktemp("slurm")) as cluster:
        yield cluster


def arguments(run, problem, *flags):
    return [run.problem_file(problem), "--output", run.folder / "job", "--device", "cpu", *flags]


def log_of(run):
    log = run.folder / "log"
    return log.read_text() if log.exists() else ""


def test_tasks_that_mpi_does_not_connect_are_refused(run, slurm):
    done = slurm("srun", "-n", "4", PROGRAM, "run", *arguments(run, blast()))
    assert done.returncode == 2, done.stderr
    assert "--mpi=pmix" in done.stderr
    assert not (run.folder / "job").exists()


def test_pmix_connects_the_tasks(run, slurm):
    problem = blast(levels=2)
    done = slurm("srun", "--mpi=pmix", "-n", "4", PROGRAM, "run", *arguments(run, problem))
    assert done.returncode == 0, done.stderr
    assert Outputs(run.folder / "job").summary["ranks"] == 4
    assert differing_results(run(problem).directory, run.folder / "job") == []


def test_a_chain_of_jobs_under_the_default_settings_gives_the_unbroken_run(run, slurm):
    problem = blast(levels=2) | {"time": {"end": 1, "max_steps": 3}}
    job = slurm.outcome(slurm.submit(run.folder, arguments(run, problem, "--wall-time", "0:00:00")))
    assert (job["JobState"], job["Restarts"]) == ("COMPLETED", "2"), log_of(run)
    assert Outputs(run.folder / "job").summary["ranks"] == 4
    assert differing_results(run(problem).directory, run.folder / "job") == []


def test_the_time_limit_leaves_a_checkpoint_and_requeues_the_job(run, slurm):
    options = ["--time=2", "--signal=USR1@80", "--ntasks-per-node=2"]
    number = slurm.submit(run.folder, arguments(run, endless()), options)
    wait_for(lambda: "resuming from" in log_of(run))
    slurm("scancel", number)
    assert re.search("stopped by (SIGUSR1|the wall-time limit)", log_of(run))
    assert slurm.outcome(number)["JobState"] == "CANCELLED"


def test_a_killed_rank_ends_the_job(run, slurm):
    number = slurm.submit(run.folder, arguments(run, endless()), env={"SLURM_WAIT": "3"})
    wait_for(lambda: "set up" in log_of(run))
    tasks = re.findall(r"^(\d+)", slurm("scontrol", "listpids", number).stdout, re.MULTILINE)
    ranks = [task for task in tasks if Path(f"/proc/{task}/exe").resolve() == PROGRAM]
    assert len(ranks) == 4
    os.kill(int(ranks[-1]), signal.SIGKILL)
    job = slurm.outcome(number)
    assert (job["JobState"], job["Restarts"]) == ("FAILED", "0"), log_of(run)


def test_a_job_with_gpus_that_cannot_be_used_does_not_run_on_the_cpu(run, slurm):
    if "device: gpu" in run(blast(1), flags=["--device", "auto"]).stdout:
        pytest.skip("this host has a GPU")
    job = slurm.outcome(slurm.submit(run.folder, [run.problem_file(blast(1))]))
    assert job["ExitCode"] == "2:0"
    assert "no GPU can be used" in log_of(run)
