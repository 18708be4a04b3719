"""Athena++'s errors, and the solutions to measure ours against. See tests/reference/README.md."""

import csv
import tempfile
from pathlib import Path

import numpy as np

from exact_solutions import sod_density
from harness import ROOT, Runner
from measures import DOUBLE, block_mean

FOLDER = ROOT / "tests" / "reference"
TUBES = ["brio_wu", "ryu_jones_2a", "shu_osher", "woodward_colella"]
PLANES = ["orszag_tang", "mhd_blast"]


def athena_figure(case, cells, measure):
    rows = csv.DictReader((FOLDER / "athena.csv").read_text().splitlines())
    wanted = (case, "x".join(map(str, cells)), measure)
    (value,) = (r["value"] for r in rows if (r["case"], r["cells"], r["measure"]) == wanted)
    return float(value)


def solution(case, dataset):
    if case == "sod":
        return block_mean(sod_density((np.arange(2**18) + 0.5) / 2**18, 0.25), 1024)
    with np.load(FOLDER / "fine_runs.npz") as stored:
        return stored[f"{case}_{dataset}"].astype(float)


def l1_distance(one, other):
    cells = min(len(one), len(other))
    return np.abs(block_mean(one, cells) - block_mean(other, cells)).mean()


def run_case(run, case, cells, overrides=None):
    file = "mhd_blast_2d" if case == "mhd_blast" else case
    return run(
        f"{file}.yaml", {"output.checkpoints": "none", "mesh.cells": cells} | (overrides or {})
    )


def fine_runs(run):
    for case in TUBES:
        yield (
            f"{case}_dens",
            block_mean(run_case(run, case, [8192], DOUBLE).last.uniform("dens"), 1024),
        )
    for case in PLANES:
        last = run_case(run, case, [1024, 1024], DOUBLE).last
        for dataset in ("dens", "pres"):
            yield f"{case}_{dataset}", block_mean(last.uniform(dataset), 128)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        arrays = {name: values.astype("f4") for name, values in fine_runs(Runner(Path(scratch)))}
    np.savez_compressed(FOLDER / "fine_runs.npz", **arrays)
