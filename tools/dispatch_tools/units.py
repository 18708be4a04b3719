"""The units of a run's files, and those in which a figure shows them."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import unyt
from numpy.typing import NDArray

Array = NDArray[Any]

# As in the program's own pictures.
CUSTOMARY = [
    ["cm", "km", "au", "pc", "kpc", "Mpc"],
    ["s", "day", "yr", "kyr", "Myr", "Gyr"],
    ["g", "Msun"],
    ["km/s"],
]


def pattern_of(path: Path) -> str:
    """The name under which the summary lists a file."""
    return re.sub(r"_\d{4,}(?=\.\w+$)", "_NNNN", path.name)


def units_of_columns(path: Path) -> dict[str, str]:
    """From the summary beside a file of a run. Empty if the problem has no units."""
    summary = path.with_name("summary.json")
    if not summary.exists():
        raise ValueError(f"{summary} is missing, so the units are not known. Has the run ended?")
    units = json.loads(summary.read_text(encoding="utf-8"))
    if "units" not in units:
        raise ValueError(f"{summary} is from a version that recorded no units")
    if units["units"] is None:
        return {}
    pattern = pattern_of(path)
    if pattern not in units["units"]["files"]:
        raise ValueError(f"{summary} gives no units for {path.name}")
    return dict(units["units"]["files"][pattern])


def with_unit(values: Any, unit: str | None) -> Any:
    """In cgs, so that runs with different units compare. `unit` may begin with a factor."""
    if unit is None:
        return values
    factor = re.match(r"([\d.e+-]+)\*", unit)
    scaled = np.multiply(values, float(factor[1]), dtype=np.float64) if factor else values
    name = unit[factor.end() :] if factor else unit
    return (unyt.unyt_array if np.ndim(scaled) else unyt.unyt_quantity)(scaled, name)


def customary_unit(values: Any) -> str | None:
    """The one that a reader expects for values of that size. None for plain numbers."""
    if not isinstance(values, unyt.unyt_array) or values.units.is_dimensionless:
        return None
    largest = unyt.unyt_quantity(
        np.abs(values.d[np.isfinite(values.d)]).max(initial=0), values.units
    )
    for names in CUSTOMARY:
        if unyt.Unit(names[0]).dimensions == values.units.dimensions:
            return next((name for name in names[::-1] if largest.to_value(name) >= 0.3), names[0])
    return str(values.units)


def shown(values: Any, unit: str | None) -> Array:
    if unit is None:
        return np.asarray(values)
    return np.asarray(values.astype(np.float64).to_value(unit))


def label(name: str, unit: str | None) -> str:
    return name if unit is None else f"{name} [{unit.replace('**', '^')}]"
