"""The number of ranks changes no bit, and ranks fail and share a node politely."""

import os
import subprocess

import pytest

from harness import DEVICE
from results import differing_results
from small_problems import blast


@pytest.mark.parametrize(
    ("problem", "rank_counts"),
    [
        pytest.param(blast(2, "mhd"), (2, 3, 7), id="uniform"),
        pytest.param(blast(2, "mhd", levels=2), (2, 3, 7), id="adaptive"),
        pytest.param(blast(1, levels=3), (3,), id="adaptive-1d"),
        pytest.param(blast(3, levels=1) | {"solver": {"precision": "single"}}, (3,), id="3d"),
        pytest.param(blast(1) | {"mesh": {"cells": [32]}}, (7,), id="ranks-without-patches"),
    ],
)
def test_rank_count_changes_no_bit(run, problem, rank_counts):
    alone = run(problem)
    for ranks in rank_counts:
        outputs = run(problem, ranks=ranks)
        assert differing_results(alone.directory, outputs.directory) == [], f"{ranks} ranks"
        assert outputs.summary["ranks"] == ranks
        assert outputs.summary["cell_updates"] == alone.summary["cell_updates"]
        assert outputs.stdout.count("finished at") == outputs.stdout.count("MPI transfers") == 1


def test_an_error_on_one_rank_ends_all_with_one_message(run):
    outputs = run(blast(1), {"initial.density": "0.95 - x"}, ranks=3, status=2)
    assert outputs.stderr.count("error:") == 1
    assert not outputs.directory.exists()


def test_forcing_gpu_aware_mpi_on_a_plain_one_is_a_message(run):
    outputs = run(blast(1), ranks=2, flags=["--gpu-aware-mpi", "on"], status=None)
    if outputs.status == 0:
        pytest.skip("this MPI is CUDA-aware")
    assert outputs.status == 2
    assert outputs.stderr.count("no CUDA-aware MPI") == 1


def test_a_cpu_run_does_not_ask_mpi_about_gpus(run):
    """MPICH 3.4 can abort in that question."""
    source, library = run.folder / "query.c", run.folder / "query.so"
    source.write_text("void abort(void); int MPIX_Query_cuda_support(void) { abort(); }")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    outputs = run(blast(1), ranks=2, flags=["--device", "cpu"], env={"LD_PRELOAD": str(library)})
    assert "host memory" in outputs.stdout


def test_tasks_of_a_slurm_step_that_mpi_does_not_connect_are_refused(run):
    step = {"SLURM_STEP_NUM_TASKS": "4"}
    outputs = run(blast(1), env=step, status=2)
    assert "--mpi=pmix" in outputs.stderr
    assert not outputs.directory.exists()
    assert run(blast(1), ranks=2, env=step).summary["ranks"] == 2  # An mpirun within a task.
    run.program(["--version"], env=step)


def test_auto_says_why_it_takes_no_gpu(run):
    outputs = run(blast(1), flags=["--device", "auto"], env={"CUDA_VISIBLE_DEVICES": "-1"})
    assert "no GPU is used: " in outputs.stdout
    assert "no GPU" not in run(blast(1), flags=["--device", "cpu"]).stdout


def test_ranks_share_the_cores_unless_told_otherwise(run):
    cores, brief = len(os.sched_getaffinity(0)), {"time.max_steps": 1}
    for ranks in (1, 2):
        share = min(cores // ranks // 2, 8) if DEVICE == "gpu" else cores // ranks
        assert run(blast(1), brief, ranks=ranks, threads=None).summary["threads"] == max(share, 1)
    assert run(blast(1), brief, ranks=2, threads=3).summary["threads"] == 3


def test_staged_and_direct_transfers_change_no_bit(run):
    problem = blast(3, "mhd", levels=1)
    direct = run(problem, ranks=3)
    if "direct from GPU memory" not in direct.stdout:
        pytest.skip("no GPU with a CUDA-aware MPI")
    staged = run(problem, ranks=3, flags=["--gpu-aware-mpi", "off"])
    assert "staged through" in staged.stdout
    assert differing_results(direct.directory, staged.directory) == []
