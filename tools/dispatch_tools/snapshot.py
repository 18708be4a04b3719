"""A snapshot's variables on the uniform grid of any level."""

import math
from pathlib import Path
from typing import Any, cast

import h5py
import numpy as np
import unyt
from numpy.typing import NDArray

from dispatch_tools.units import with_unit

Array = NDArray[np.floating[Any]]

AXES = "xyz"
MOST_CELLS = 2**31
DATASETS = {"density": "dens", "pressure": "pres", "temperature": "temp"} | {
    f"{name}_{axis}": f"{name[:3]}{axis}" for name in ("velocity", "magnetic") for axis in AXES
}


# For snapshots whose datasets do not name their own.
CGS = {"dens": "g/cm**3", "pres": "erg/cm**3", "temp": "K", "gpot": "cm**2/s**2"} | {
    name + axis: unit for name, unit in (("vel", "cm/s"), ("mag", "G")) for axis in AXES
}


def unit_of(dataset: h5py.Dataset) -> str:
    if "units" in dataset.attrs:
        return str(dataset.attrs["units"].decode())
    return CGS.get(dataset.name[1:], "dimensionless")


class Snapshot:
    """Arrays have the axes (z, y, x), without the unused ones. Tuples have (x, y, z).

    With `units`, the values, time and corners of a problem that has any are unyt quantities.
    """

    def __init__(self, path: str | Path, units: bool = False) -> None:
        self.path = Path(path)
        if not h5py.is_hdf5(self.path):
            raise ValueError(f"{path} is missing, or is not a snapshot")
        with h5py.File(self.path) as file:
            if "leaves" not in file.attrs or "unknown names" not in file:
                raise ValueError(f"{path} is not a snapshot")
            has_units = units and "code_units" in file.attrs
            self.time = with_unit(float(file.attrs["time"]), "s" if has_units else None)
            self.step = int(file.attrs["step"])
            self.dimensions = int(file.attrs["dimensions"])
            self._leaves = int(file.attrs["leaves"])
            self._levels = file["refine level"][:] - 1
            self._indices = file["patch index"][:, : self.dimensions]
            boxes = file["bounding box"][:, : self.dimensions][self._levels == 0]
            datasets = [name.decode() for name in file["unknown names"][:, 0]]
            self._patch = int(file[datasets[0]].shape[-1])
            self._units = {name: unit_of(file[name]) for name in datasets if has_units}
        names = {dataset: name for name, dataset in DATASETS.items()}
        self._datasets = {names.get(dataset, dataset): dataset for dataset in datasets}
        self.variables = list(self._datasets)
        self.finest_level = int(self._levels.max())
        length = "cm" if has_units else None
        self.lower = tuple(with_unit(float(edge), length) for edge in boxes[:, :, 0].min(axis=0))
        self.upper = tuple(with_unit(float(edge), length) for edge in boxes[:, :, 1].max(axis=0))

    def cells(self, level: int = 0) -> tuple[int, ...]:
        """Along each axis of a level's uniform grid."""
        if not 0 <= level <= self.finest_level:
            raise ValueError(f"{self.path} has levels 0 to {self.finest_level}, not {level}")
        patches = self._indices[self._levels == 0].max(axis=0) + 1
        return tuple(int(count) * self._patch << level for count in patches)

    def read(self, variable: str, level: int = 0) -> Array:
        """The whole box. Finer cells are averaged, and coarser ones repeated."""
        return self._read_box(variable, level, [range(count) for count in self.cells(level)])

    def read_slice(self, variable: str, axis: str, at: float, level: int = 0) -> Array:
        """The layer of cells that holds the plane `axis` = `at`. It reads no other patches."""
        if axis not in list(AXES[: self.dimensions]):
            raise ValueError(f"{self.path} has no axis {axis}")
        normal, box = AXES.index(axis), [range(count) for count in self.cells(level)]
        lower, upper = float(self.lower[normal]), float(self.upper[normal])
        at = at.to_value("cm") if isinstance(at, unyt.unyt_array) else at
        if not lower <= at <= upper:
            raise ValueError(f"{axis} = {at} is outside the box, which spans {lower} to {upper}")
        layer = min(int((at - lower) / (upper - lower) * len(box[normal])), len(box[normal]) - 1)
        box[normal] = range(layer, layer + 1)
        return self._read_box(variable, level, box).squeeze(self.dimensions - 1 - normal)

    def _read_box(self, variable: str, level: int, box: list[range]) -> Array:
        dataset = self._datasets.get(variable, variable)
        if dataset not in self._datasets.values():
            raise ValueError(f"{self.path} has no {variable}, only {', '.join(self.variables)}")
        if math.prod(map(len, box)) > MOST_CELLS:
            raise ValueError(f"that is more than 2^31 cells of level {level}; choose a lower level")
        first = np.array([cells.start for cells in box])
        end = np.array([cells.stop for cells in box])
        # Ancestors hold the means of their children, so nothing finer need be read.
        is_leaf = np.arange(len(self._levels)) < self._leaves
        rows = np.flatnonzero((self._levels == level) | (is_leaf & (self._levels < level)))
        shifts = level - self._levels[rows].astype(np.int64)
        widths = self._patch << shifts[:, None]
        starts = np.maximum(self._indices[rows] * widths, first)
        stops = np.minimum((self._indices[rows] + 1) * widths, end)
        with h5py.File(self.path) as file:
            patches = file[dataset]
            grid: Array = np.empty((end - first)[::-1], patches.dtype)
            for n in np.flatnonzero((starts < stops).all(axis=1)):
                patch = patches[rows[n]].reshape([self._patch] * self.dimensions)
                cells = map(np.arange, starts[n, ::-1], stops[n, ::-1])
                place = tuple(map(slice, (starts[n] - first)[::-1], (stops[n] - first)[::-1]))
                grid[place] = patch[
                    np.ix_(*((index >> shifts[n]) % self._patch for index in cells))
                ]
        return cast(Array, with_unit(grid, self._units.get(dataset)))
