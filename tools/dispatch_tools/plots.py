"""Figures of a run's history, slices and spectra."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from dispatch_tools.snapshot import AXES, Snapshot
from dispatch_tools.table import read_table

MOST_DEFAULT_CELLS = 2048


def history(path: Path, columns: Sequence[str], log: bool) -> Figure:
    """A panel for each column, against time. `path` may be the run's directory."""
    table = read_table(path / "history.csv" if path.is_dir() else path)
    for name in ("time", *columns):
        if name not in table:
            raise ValueError(f"{path} has no column {name}, only {', '.join(table)}")
    figure = Figure(figsize=(7, 1 + 2 * len(columns)), layout="constrained")
    panels = figure.subplots(len(columns), sharex=True, squeeze=False)[:, 0]
    for panel, name in zip(panels, columns, strict=True):
        panel.plot(table["time"], table[name])
        panel.set(ylabel=name, yscale="log" if log else "linear")
    panels[-1].set_xlabel("time")
    return figure


def default_level(snapshot: Snapshot) -> int:
    """The finest that a screen can show."""
    levels = range(snapshot.finest_level + 1)
    return max((n for n in levels if max(snapshot.cells(n)) <= MOST_DEFAULT_CELLS), default=0)


def slice_of(
    path: Path, variable: str, axis: str | None, at: float | None, level: int | None, log: bool
) -> Figure:
    """A map, or a curve if one axis is left. A 3D box is cut across z unless `axis` is given."""
    snapshot = Snapshot(path)
    level = default_level(snapshot) if level is None else level
    shown, title = list(AXES[: snapshot.dimensions]), f"t = {snapshot.time:.6g}"
    if axis is None and snapshot.dimensions == 3:
        axis = "z"
    if axis is None and at is None:
        values = snapshot.read(variable, level)
    elif axis in shown and len(shown) > 1:
        if at is None:
            at = (snapshot.lower[shown.index(axis)] + snapshot.upper[shown.index(axis)]) / 2
        values = snapshot.read_slice(variable, axis, at, level)
        shown.remove(axis)
        title += f", {axis} = {at:.6g}"
    else:
        raise ValueError(
            f"--axis and --at must leave a line or a plane of {path}'s {len(shown)}D box"
        )
    if log and not (values > 0).any():
        raise ValueError(f"{variable} is nowhere positive, so --log would show nothing")

    edges = [(snapshot.lower[n], snapshot.upper[n]) for n in map(AXES.index, shown)]
    figure, scale = Figure(layout="constrained"), "log" if log else "linear"
    panel = figure.add_subplot(title=title, xlabel=shown[0])
    if len(shown) == 1:
        panel.plot(np.linspace(*edges[0], 2 * len(values) + 1)[1::2], values)
        panel.set(ylabel=variable, yscale=scale)
    else:
        image = panel.imshow(values, norm=scale, origin="lower", extent=(*edges[0], *edges[1]))
        panel.set_ylabel(shown[1])
        figure.colorbar(image, label=variable)
    return figure


def spectra(paths: Sequence[Path]) -> Figure:
    """A curve for each file, without the mean."""
    figure = Figure(layout="constrained")
    panel = figure.add_subplot(xlabel="wavenumber", ylabel="power in each shell")
    for path in paths:
        table = read_table(path)
        if not {"time", "wavenumber", "power"} <= table.keys() or table["time"].size == 0:
            raise ValueError(f"{path} is not a spectrum")
        shown = (table["wavenumber"] > 0) & (table["power"] > 0)
        label = f"t = {table['time'][0]:.6g}"
        panel.loglog(table["wavenumber"][shown], table["power"][shown], label=label)
    panel.legend()
    return figure
