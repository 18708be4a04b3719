"""The CSV files of a run: its history, histograms, profiles and spectra."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dispatch_tools.units import units_of_columns, with_unit


def read_table(path: str | Path, units: bool = False) -> dict[str, NDArray[np.float64]]:
    """The columns, by name. A last row that a live run is still writing is left out.

    With `units`, those of a problem that has any are unyt arrays in cgs.
    """
    try:
        text = Path(path).read_text(encoding="utf-8")
        names, *rows = csv.reader(text[: text.rfind("\n") + 1].splitlines())
        values = np.array(rows, dtype=np.float64).reshape(len(rows), len(names))
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path} is not a table of numbers under a row of names") from error
    known = units_of_columns(Path(path)) if units else {}
    return {
        name: with_unit(column, known.get(name))
        for name, column in zip(names, values.T, strict=True)
    }
