"""The CSV files of a run: its history, histograms, profiles and spectra."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def read_table(path: str | Path) -> dict[str, NDArray[np.float64]]:
    """The columns, by name. A last row that a live run is still writing is left out."""
    try:
        text = Path(path).read_text(encoding="utf-8")
        names, *rows = csv.reader(text[: text.rfind("\n") + 1].splitlines())
        values = np.array(rows, dtype=np.float64).reshape(len(rows), len(names))
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path} is not a table of numbers under a row of names") from error
    return dict(zip(names, values.T, strict=True))
