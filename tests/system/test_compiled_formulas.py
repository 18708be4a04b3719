"""Formulas that are compiled or evaluated in batches, and the packages that are fused."""

import numpy as np
import pytest

from measures import ON_GPU
from results import differing_results

needs_gpu = pytest.mark.skipif(not ON_GPU, reason="only a GPU's kernels are compiled at set-up")
NO_NVRTC = {"DISPATCH_NVRTC": "no_such_library.so"}


def everything(equations, dimensions, gravity):
    box = {"lower": [0] * dimensions, "upper": [0.3] * dimensions, "level": 1}
    inflow = {"density": "1 + 0.1*sin(9*t)", "pressure": 1, "velocity": [0.5, 0, 0], "a": 1}
    field = {"magnetic": [0.3, 0.2, 0.1]} if equations == "mhd" else {}
    return {
        "physics": {
            "equations": equations,
            "scalars": ["a", "b"],
            "gravity": [gravity, 0, 0],
            "cooling": {"rate": "sqrt(temperature)", "floor": 0.1, "heating": "a*exp(-x)"},
        },
        "mesh": {"cells": [32] * dimensions, "boundary": {"x": [inflow | field, "reflect"]}},
        "initial": {"density": "1 + 0.3*sin(2*pi*(x + y))", "pressure": 1, "b": "x"} | field,
        "solver": {"precision": "double", "dual_energy": True},
        "time": {"end": 1, "max_steps": 2},
        "refinement": {"levels": 1, "regions": [box]},
    }


@needs_gpu
@pytest.mark.parametrize(
    ("equations", "dimensions", "gravity"),
    [("hydro", 3, "-x/(r^2 + 1)^1.5"), ("hydro", 3, "-sin(x)"), ("mhd", 2, "-1")],
)
def test_a_run_without_nvrtc_warns_and_differs_by_rounding(run, equations, dimensions, gravity):
    problem = everything(equations, dimensions, gravity)
    compiled, interpreted = run(problem), run(problem, env=NO_NVRTC)
    assert not any("NVRTC" in warning for warning in compiled.warnings)
    assert any("slower" in text and "no_such_library" in text for text in interpreted.warnings)
    for variable in compiled.last.variables:
        expected = interpreted.last[variable]
        np.testing.assert_allclose(compiled.last[variable], expected, atol=1e-10, err_msg=variable)
    assert differing_results(compiled.directory, run(problem, ranks=3).directory) == []


def test_a_run_that_compiles_nothing_does_not_miss_nvrtc(run):
    assert run("sod.yaml", {"time.max_steps": 1}, env=NO_NVRTC).warnings == []


def test_every_operation_gives_what_numpy_does(run):
    x = (np.arange(32) + 0.5) / 32
    density = 1 + x
    sums = {
        "x^1.5 + density^-0.5 + x^-3": x**1.5 + density**-0.5 + x**-3,
        "1/(r^2 + 1)^1.5 + x^density": (x**2 + 1) ** -1.5 + x**density,
        "exp(x)*log(density) - log10(x)": np.exp(x) * np.log(density) - np.log10(x),
        "sin(x) + cos(x)/tan(x) + tanh(x)": np.sin(x) + np.cos(x) / np.tan(x) + np.tanh(x),
        "atan2(x, density) + abs(0.5 - x)": np.arctan2(x, density) + abs(0.5 - x),
        "min(x, 0.3) + max(x, 0.7) + dx + level": np.minimum(x, 0.3) + np.maximum(x, 0.7) + 1 / 32,
        "if(x < 0.25 or not x <= 0.75 and x != 2, 3, -x)": np.where(abs(x - 0.5) > 0.25, 3, -x),
    }
    problem = {
        "mesh": {"cells": [32]},
        "initial": {"density": "1 + x", "pressure": 1},
        "solver": {"precision": "double"},
        "time": {"end": 0},
        "output": {"history": {"sums": {f"sum{n}": text for n, text in enumerate(sums)}}},
    }
    history = run(problem).history
    for n, (text, values) in enumerate(sums.items()):
        assert history[f"sum{n}"][0] == pytest.approx(values.mean(), rel=1e-13), text


def test_check_counts_the_memory_of_every_package(run):
    problem = everything("hydro", 3, "-x") | {"time": {"end": 0}}
    device = ["--device", "gpu" if ON_GPU else "cpu"]
    report = run.program(["check", run.problem_file(problem), *device]).stdout
    (line,) = (line for line in report.splitlines() if line.startswith("memory per rank"))
    foretold = int(line.split("(")[1].split()[0].replace(",", ""))
    assert foretold == pytest.approx(run(problem).summary["peak_memory_bytes"], rel=0.1)
