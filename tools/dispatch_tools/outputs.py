"""All that a run has written."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py

from dispatch_tools.snapshot import Snapshot
from dispatch_tools.table import read_table
from dispatch_tools.units import Array, units_of_columns, with_unit


def read_array(path: Path) -> dict[str, Array]:
    """An image's pixels as `values`, with its `time` and `extent`."""
    units = units_of_columns(path)
    with h5py.File(path) as file:
        found = {"values": file["values"][:]} | {
            name: file.attrs[name] for name in ("time", "extent")
        }
    return {name: with_unit(values, units.get(name)) for name, values in found.items()}


class Run:
    """A run that has ended. If its problem has units, values are unyt quantities in cgs."""

    def __init__(self, directory: str | Path, log: str = "") -> None:
        self.directory = Path(directory)
        self.log = log
        summary = self.directory / "summary.json"
        if not summary.exists():
            raise ValueError(f"{directory} holds no run that has ended: it has no summary.json")
        self.summary: dict[str, Any] = json.loads(summary.read_text(encoding="utf-8"))

    def __repr__(self) -> str:
        return f"Run({str(self.directory)!r})"

    @cached_property
    def history(self) -> dict[str, Array]:
        return read_table(self.directory / "history.csv", units=True)

    @cached_property
    def sinks(self) -> dict[str, Array]:
        return read_table(self.directory / "sinks.csv", units=True)

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        return [Snapshot(path, units=True) for path in self._series(".hdf").get("hdf5_plt_cnt", [])]

    @cached_property
    def images(self) -> dict[str, list[Path]]:
        """The pictures of each series, such as `slice_density_z`."""
        return self._series(".png")

    @cached_property
    def analyses(self) -> dict[str, list[dict[str, Array]]]:
        """The tables of each series, such as `histogram_density`, and the arrays of images."""
        tables = {
            name: [read_table(path, units=True) for path in paths]
            for name, paths in self._series(".csv").items()
        }
        return tables | {
            name: list(map(read_array, paths)) for name, paths in self._series(".h5").items()
        }

    def _series(self, suffix: str) -> dict[str, list[Path]]:
        pattern = re.compile(
            rf"{re.escape(self.summary['name'])}_(\w+)_(\d{{4,}}){re.escape(suffix)}"
        )
        matches = [
            match for path in self.directory.iterdir() if (match := pattern.fullmatch(path.name))
        ]
        series: dict[str, list[Path]] = {}
        for match in sorted(matches, key=lambda match: (match[1], int(match[2]))):
            series.setdefault(match[1], []).append(self.directory / match[0])
        return series
