"""Long runs and large meshes overflow nothing."""

import h5py
import numpy as np
import pytest

import flows
from measures import ON_GPU


def test_the_clock_of_a_single_precision_run_does_not_drift(run):
    """Here every step is 1e-4 exactly. A GPU is slow on one patch, so takes fewer."""
    steps = 10**5 if ON_GPU else 10**6
    problem = flows.problem_of("heat", [16], {"temperature": 1}, 1000) | {"output": {}}
    settings = {"physics.diffusivity": 8, "solver": {"precision": "single", "cfl": 0.4096}}
    outputs = run(problem, settings | {"time.max_steps": steps, "output.history.steps": steps})
    assert outputs.summary["time"] == pytest.approx(steps * 1e-4, abs=1e-8)


@pytest.mark.large
def test_the_last_of_more_than_two_billion_values_is_right(run):
    """A flow that repeats every 16 cells must be the same in the last patch as in a box of one."""
    cells, phase = 608, "2*pi*(x + 2*y + 3*z)/16"
    assert 2 * 5 * cells**3 > 2**31  # Two states of five variables.
    initial = {"density": f"2 + sin({phase})", "pressure": 1, "velocity": [1, 0.5, 0.25]}

    def snapshot(count):
        problem = flows.problem_of("hydro", [count] * 3, initial, 10)
        settings = {"mesh.upper": [count] * 3, "solver.precision": "single", "time.max_steps": 2}
        return run(problem, settings, threads=None).last

    small, large = snapshot(16), snapshot(cells)
    assert large.path.stat().st_size > 2**31
    with h5py.File(large.path) as file:
        for name in small.variables:
            assert np.abs(file[name][large.leaves - 1] - small[name][0]).max() < 1e-5, name
