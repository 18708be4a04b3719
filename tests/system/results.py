"""Reads what a run has written."""

from __future__ import annotations

import csv
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Snapshot:
    """The leaves of a snapshot. Fields have the axes (z, y, x); all else has (x, y, z)."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with h5py.File(path) as file:
            self.time = float(file.attrs["time"])
            self.step = int(file.attrs["step"])
            self.dimensions = int(file.attrs["dimensions"])
            self.leaves = int(file.attrs["leaves"])
            self.variables = [name.decode() for name in file["unknown names"][:, 0]]
            self.levels: Array = file["refine level"][: self.leaves] - 1
            self.indices: Array = file["patch index"][: self.leaves]
            self.boxes: Array = file["bounding box"][: self.leaves]
            self.patch_cells: Array = np.array(file[self.variables[0]].shape[:0:-1])

    def __getitem__(self, variable: str) -> Array:
        """(leaves, nz, ny, nx), in the run's precision."""
        with h5py.File(self.path) as file:
            return np.asarray(file[variable][: self.leaves])

    def cell_volumes(self) -> Array:
        """(leaves, 1, 1, 1), to multiply a field by."""
        sizes = (self.boxes[:, :, 1] - self.boxes[:, :, 0]) / self.patch_cells
        return np.asarray(sizes.prod(axis=1)[:, None, None, None])

    def integral(self, values: Array) -> float:
        """Of a field on the leaves, over the box."""
        return float((values * self.cell_volumes()).sum())

    def centres(self) -> list[Array]:
        """x, y and z of the cells of the leaves, shaped to broadcast against a field."""
        x, y, z = (
            lower[:, None] + (upper - lower)[:, None] * (np.arange(cells) + 0.5) / cells
            for (lower, upper), cells in zip(
                self.boxes.transpose(1, 2, 0), self.patch_cells, strict=True
            )
        )
        return [x[:, None, None, :], y[:, None, :, None], z[:, :, None, None]]

    def uniform(self, variable: str) -> Array:
        """On the grid of the finest level, without unused axes. Coarser cells are repeated."""
        used = slice(self.dimensions - 1, None, -1)
        factors = 2 ** (self.levels.max() - self.levels)
        widths = factors[:, None] * self.patch_cells[used]
        corners = self.indices[:, used] * widths
        patches = self[variable].reshape(self.leaves, *self.patch_cells[used])
        grid = np.empty((corners + widths).max(axis=0), patches.dtype)
        for patch, factor, corner, width in zip(patches, factors, corners, widths, strict=True):
            block = np.ones([factor] * self.dimensions, patches.dtype)
            grid[tuple(map(slice, corner, corner + width))] = np.kron(patch, block)
        return grid


@dataclass
class Outputs:
    """How a run ended, and its directory as it is now."""

    directory: Path
    status: int = 0
    stdout: str = ""
    stderr: str = ""

    @property
    def summary(self) -> dict[str, Any]:
        """summary.json."""
        return dict(json.loads((self.directory / "summary.json").read_text()))

    @property
    def warnings(self) -> list[str]:
        """Those that summary.json lists."""
        return list(self.summary["warnings"])

    @property
    def history(self) -> dict[str, Array]:
        """The columns of history.csv, by name."""
        names, *rows = csv.reader((self.directory / "history.csv").read_text().splitlines())
        return dict(zip(names, np.array(rows, dtype=float).T, strict=True))

    @property
    def snapshots(self) -> list[Snapshot]:
        """In order of time."""
        return [Snapshot(path) for path in sorted(self.directory.glob("*_hdf5_plt_cnt_*.hdf"))]

    @property
    def last(self) -> Snapshot:
        """The latest snapshot."""
        return self.snapshots[-1]

    @property
    def checkpoints(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.directory.glob("checkpoint_*.h5"))


def digest(path: Path) -> bytes:
    """Stands for the content of a file of any size."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").digest()


def differing_results(one: Path, other: Path) -> list[str]:
    """The snapshots, series and history that are not byte for byte the same in two directories."""
    first, second = (
        {
            path.name: digest(path)
            for pattern in ("*.hdf", "*.series", "history.csv", "sinks.csv")
            for path in directory.glob(pattern)
        }
        for directory in (one, other)
    )
    assert first, f"{one} holds no results"
    return sorted(name for name in first | second if first.get(name) != second.get(name))
