"""What a rank handles in a local step does not grow with the number of ranks."""

import os
import re
import subprocess

import numpy as np
import pytest

from harness import PROGRAM, ROOT

COUNTER = ROOT / "tests" / "fixtures" / "count_collectives.c"
STEPS = (2, 12)


def blast_for_each(ranks, unevenness):
    """Blasts that drift across the ranks' borders. If they differ, patches must move."""
    rows = 2 ** (int(np.log2(ranks)) // 2)
    boxes = [ranks // rows, rows]
    width = f"(0.2 + {unevenness}*sin(2*x + y))"
    return {
        "mesh": {"cells": [64 * count for count in boxes], "upper": boxes},
        "initial": {
            "density": 1,
            "pressure": f"1 + 20*exp(-(cos(pi*x)^2 + cos(pi*y)^2)/{width}^2)",
            "velocity": [2, 1, 0],
        },
        "time": {"end": 1},
        "refinement": {"levels": 2, "criteria": [{"jump": "pressure", "refine_above": 0.1}]},
        "output": {"snapshots": "none", "checkpoints": "none"},
    }


def costs_of_a_step(run, ranks, unevenness):
    """Blocking collectives, bytes from collectives, and memory: the most of any rank."""
    library = run.folder / "counter.so"
    if not library.exists():
        compiler = os.environ.get("MPICC", "mpicc")
        subprocess.run([compiler, "-shared", "-fPIC", COUNTER, "-o", library], check=True)
    problem, totals = blast_for_each(ranks, unevenness), []
    for steps in STEPS:
        folder = run.new_directory()
        folder.mkdir()
        preload = {"LD_PRELOAD": str(library), "COUNTS": str(folder)}
        outputs = run(problem, {"time.max_steps": steps}, ranks=ranks, env=preload)
        totals.append(np.array([np.loadtxt(folder / str(rank)) for rank in range(ranks)]))
    calls, sizes, _ = (totals[1] - totals[0]).max(axis=0) / (STEPS[1] - STEPS[0])
    resident = totals[1][:, 2].max()
    print(f"{ranks} ranks: {calls} calls, {sizes} bytes, {resident} resident")
    return calls, np.array([sizes, resident, outputs.summary["peak_memory_bytes"]])


def test_the_counter_knows_every_collective_that_the_program_calls():
    symbols = subprocess.check_output(["nm", "--dynamic", "--undefined-only", PROGRAM], text=True)
    kinds = r"(?i)\bMPI_\w*(?:reduce|gather|scatter|scan|bcast|barrier|alltoall)\w*"
    assert set(re.findall(kinds, symbols)) == set(re.findall(kinds, COUNTER.read_text()))


@pytest.mark.parametrize("ranks", [16, pytest.param(64, marks=pytest.mark.large)])
@pytest.mark.parametrize("unevenness", [0, 0.1])
def test_a_rank_handles_no_more_in_a_larger_run(run, ranks, unevenness):
    few_calls, few = costs_of_a_step(run, 2, unevenness)
    calls, many = costs_of_a_step(run, ranks, unevenness)
    assert max(few_calls, calls) <= 12
    assert (many < 2 * few + 64 * ranks).all(), (few, many)
