"""The tests' own measures must be able to fail."""

import numpy as np
import pytest

from measures import CONSERVED, drift


@pytest.mark.parametrize("column", CONSERVED)
def test_drift_keeps_a_nan_in_any_column(column):
    history = {name: np.ones(3) for name in CONSERVED} | {column: np.array([1, np.nan, 1])}
    assert np.isnan(drift(history))


def test_drift_of_a_negative_total_is_positive():
    history = {"mass": [1], "energy": [1], "dye_mass": np.array([-2.0, -3.0])}
    assert drift(history, ["dye_mass"]) == 0.5
