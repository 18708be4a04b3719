"""Figures of a run's history, slices, phase diagrams and spectra."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from dispatch_tools.snapshot import AXES, Snapshot
from dispatch_tools.table import read_table
from dispatch_tools.units import Array, customary_unit, label, pattern_of, shown

MOST_DEFAULT_CELLS = 2048


def table_at(path: Path) -> dict[str, Array]:
    """With units where the summary gives them. A live run has none yet."""
    try:
        return read_table(path, units=True)
    except ValueError:
        return read_table(path)


def stated(name: str, value: Any) -> str:
    unit = customary_unit(value)
    return f"{name} = {float(shown(value, unit)):.6g} {unit or ''}".strip()


def shared_unit(name: str, columns: Sequence[Array]) -> str | None:
    """For one column of several files."""
    kinds = {str(getattr(column, "units", "no known unit")) for column in columns}
    if len(kinds) > 1:
        raise ValueError(f"the files' {name} cannot share an axis: {' and '.join(sorted(kinds))}")
    return customary_unit(
        max(columns, key=lambda column: np.abs(np.asarray(column)).max(initial=0))
    )


def history(paths: Path | Sequence[Path], columns: Sequence[str], log: bool) -> Figure:
    """A panel for each column, with a curve for each run. A path may be the run's directory."""
    runs = [paths] if isinstance(paths, Path) else paths
    tables = [table_at(path / "history.csv" if path.is_dir() else path) for path in runs]
    for path, table in zip(runs, tables, strict=True):
        for name in ("time", *columns):
            if name not in table:
                raise ValueError(f"{path} has no column {name}, only {', '.join(table)}")
    units = {
        name: shared_unit(name, [table[name] for table in tables]) for name in ("time", *columns)
    }
    figure = Figure(figsize=(7, 1 + 2 * len(columns)), layout="constrained")
    panels = figure.subplots(len(columns), sharex=True, squeeze=False)[:, 0]
    for panel, name in zip(panels, columns, strict=True):
        for table in tables:
            panel.plot(shown(table["time"], units["time"]), shown(table[name], units[name]))
        panel.set(ylabel=label(name, units[name]), yscale="log" if log else "linear")
    panels[-1].set_xlabel(label("time", units["time"]))
    if len(runs) > 1:
        panels[0].legend(panels[0].lines, [str(path).replace("$", r"\$") for path in runs])
    return figure


def default_level(snapshot: Snapshot) -> int:
    """The finest that a screen can show."""
    levels = range(snapshot.finest_level + 1)
    return max((n for n in levels if max(snapshot.cells(n)) <= MOST_DEFAULT_CELLS), default=0)


def slice_of(
    path: Path, variable: str, axis: str | None, at: float | None, level: int | None, log: bool
) -> Figure:
    """A map, or a curve if one axis is left. A 3D box is cut across z unless `axis` is given."""
    snapshot = Snapshot(path, units=True)
    level = default_level(snapshot) if level is None else level
    axes, title = list(AXES[: snapshot.dimensions]), stated("t", snapshot.time)
    length = customary_unit(snapshot.upper[0] - snapshot.lower[0])
    if axis is None and snapshot.dimensions == 3:
        axis = "z"
    if axis is None and at is None:
        values = snapshot.read(variable, level)
    elif axis in axes and len(axes) > 1:
        lower, upper = snapshot.lower[axes.index(axis)], snapshot.upper[axes.index(axis)]
        place = (lower + upper) / 2 if at is None else at * getattr(lower, "units", 1)
        values = snapshot.read_slice(variable, axis, place, level)
        axes.remove(axis)
        title += f", {axis} = {float(shown(place, length)):.6g} {length or ''}".rstrip()
    else:
        raise ValueError(
            f"--axis and --at must leave a line or a plane of {path}'s {len(axes)}D box"
        )
    unit = customary_unit(values)
    values = shown(values, unit)
    if log and not (values > 0).any():
        raise ValueError(f"{variable} is nowhere positive, so --log would show nothing")

    edges = [
        (float(shown(snapshot.lower[n], length)), float(shown(snapshot.upper[n], length)))
        for n in map(AXES.index, axes)
    ]
    figure, scale = Figure(layout="constrained"), "log" if log else "linear"
    panel = figure.add_subplot(title=title, xlabel=label(axes[0], length))
    panel.locator_params("x", nbins=5)  # More would overlap where they have five digits.
    if len(axes) == 1:
        panel.plot(np.linspace(*edges[0], 2 * len(values) + 1)[1::2], values)
        panel.set(ylabel=label(variable, unit), yscale=scale)
    else:
        image = panel.imshow(values, norm=scale, origin="lower", extent=(*edges[0], *edges[1]))
        panel.set_ylabel(label(axes[1], length))
        figure.colorbar(image, label=label(variable, unit))
    return figure


def names_of_values(path: Path) -> list[str]:
    """A phase diagram's two formulas and its weight, if the summary beside it gives them."""
    summary = path.with_name("summary.json")
    known = json.loads(summary.read_text(encoding="utf-8")) if summary.exists() else {}
    usual = ["first value", "second value", "weight"]
    return list(known.get("histograms", {}).get(pattern_of(path), usual))


def phase_diagram(path: Path) -> Figure:
    """The weight in each bin of a histogram of two values."""
    table = table_at(path)
    sides = [f"{edge}_{n}" for n in (1, 2) for edge in ("lower", "upper")]
    if not {"time", "weight", *sides} <= table.keys() or table["time"].size == 0:
        raise ValueError(f"{path} is not a histogram of two values")
    within = np.isfinite([np.asarray(table[side]) for side in sides]).all(axis=0)
    count = int(
        (np.asarray(table["lower_2"])[within] == np.asarray(table["lower_2"])[within][0]).sum()
    )
    bins = {name: column[within].reshape(-1, count) for name, column in table.items()}
    names = names_of_values(path)

    figure = Figure(layout="constrained")
    panel = figure.add_subplot(title=stated("t", table["time"][0]))
    edges = []
    for n, axis in enumerate("xy"):
        unit = customary_unit(bins[f"upper_{n + 1}"])
        lower, upper = (
            shown(bins[f"{edge}_{n + 1}"], unit).take(0, n) for edge in ("lower", "upper")
        )
        edges.append(np.append(lower, upper[-1]))
        is_linear = np.allclose(upper - lower, upper[0] - lower[0], rtol=1e-6, atol=0)
        panel.set(
            **{
                f"{axis}label": label(names[n], unit),
                f"{axis}scale": "linear" if is_linear else "log",
            }
        )
    unit = customary_unit(bins["weight"])
    weights = shown(bins["weight"], unit)
    scale = "log" if weights.min() >= 0 and weights.max() > 0 else "linear"
    figure.colorbar(panel.pcolormesh(*edges, weights, norm=scale), label=label(names[2], unit))
    return figure


def spectra(paths: Sequence[Path]) -> Figure:
    """A curve for each file, without the mean."""
    tables = [table_at(path) for path in paths]
    for path, table in zip(paths, tables, strict=True):
        if not {"time", "wavenumber", "power"} <= table.keys() or table["time"].size == 0:
            raise ValueError(f"{path} is not a spectrum")
    units = {
        name: shared_unit(name, [table[name] for table in tables])
        for name in ("wavenumber", "power")
    }
    if units["wavenumber"] is not None:
        units["wavenumber"] = f"1/{customary_unit(1 / tables[0]['wavenumber'][1:2])}"
    figure = Figure(layout="constrained")
    panel = figure.add_subplot(
        xlabel=label("wavenumber", units["wavenumber"]),
        ylabel=label("power in each shell", units["power"]),
    )
    for table in tables:
        wavenumber, power = (shown(table[name], unit) for name, unit in units.items())
        drawn = (wavenumber > 0) & (power > 0)
        panel.loglog(wavenumber[drawn], power[drawn], label=stated("t", table["time"][0]))
    panel.legend()
    return figure
