"""The figures and solutions of Athena++, from a folder beside the checkout if there is one.

DISPATCH_REFERENCE names another folder.
"""

import csv
import os
from pathlib import Path

import numpy as np
import pytest

from harness import ROOT

FOLDER = Path(os.environ.get("DISPATCH_REFERENCE", ROOT.parent / "shared" / "reference"))
needs_reference = pytest.mark.skipif(not FOLDER.is_dir(), reason="no reference solutions")


def best_figure(case, cells, measure):
    """The least of Athena++'s values, over the CFL numbers at which it ran."""
    rows = csv.DictReader((FOLDER / "accuracy.csv").read_text().splitlines())
    wanted = (case, "x".join(map(str, cells)), measure)
    return min(float(r["value"]) for r in rows if (r["case"], r["cells"], r["measure"]) == wanted)


def solution(file, column, dimensions):
    values = np.genfromtxt(FOLDER / file, delimiter=",", names=True)[column]
    return values.reshape([round(values.size ** (1 / dimensions))] * dimensions)


def block_mean(values, cells):
    """Averaged down to `cells` along every axis."""
    shape = [size for count in values.shape for size in (cells, count // cells)]
    return values.reshape(shape).mean(axis=tuple(range(1, len(shape), 2)))


def l1_distance(one, other):
    cells = min(len(one), len(other))
    return np.abs(block_mean(one, cells) - block_mean(other, cells)).mean()
