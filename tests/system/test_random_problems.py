"""What the manual promises, on random mixtures of features.

DISPATCH_SEEDS=FIRST-LAST runs those seeds in place of the usual share.
"""

import math
import os

import numpy as np
import pytest

from measures import ON_GPU, imbalance
from random_problems import Generator
from results import differing_results

FIRST, LAST = map(int, os.environ.get("DISPATCH_SEEDS", "0-59").split("-"))
# Outside the usual share: a leak through walls with dual energy, and energy unrecorded in a regrid.
ONCE_FAILED = [] if "DISPATCH_SEEDS" in os.environ else [402, 720, 730]
KNOWN_MISSES = {
    883: "refluxing takes a scalar 2.7e-3 out of its range",
    1444: "dual energy drops 11% of the energy of a Mach 20 shear on 32 cells, with a warning",
}
SEEDS = [
    pytest.param(
        seed, marks=pytest.mark.xfail(seed in KNOWN_MISSES, reason=KNOWN_MISSES.get(seed, ""))
    )
    for seed in [*range(FIRST, LAST + 1), *ONCE_FAILED]
]
SMALL = ["--memory-limit", "1GB" if ON_GPU else "150MB"]
OUT_OF_MEMORY = 4
ADDED = {
    "mass": ["floor_mass"],
    "energy": ["floor_energy", "cooling_energy", "driving_energy", "gravity_energy_error"],
}


def conservation_errors(case, history):
    """Of each total, less what the history admits to have added."""
    errors = {}
    for name in case.conserved:
        if name not in ADDED and history["floor_mass"][-1] != 0:
            continue
        total = history[name] - sum(history.get(column, 0) for column in ADDED.get(name, []))
        scale = history["energy" if name == "energy" else "mass"]
        if name.startswith("momentum"):
            scale = np.sqrt(history["mass"] * history["energy"])
        if name == "energy" and "potential" in history:
            total, scale = total + history["potential"], scale + np.abs(history["potential"])
        errors[name] = np.ptp(total) / np.abs(scale).max()
    return errors


def mirror_error(case, last):
    """Infinite if the mesh itself has lost the symmetry."""
    mesh, values = case.problem["mesh"], last[last.variables[0]]
    keys = [(level, *index) for level, index in zip(last.levels, last.indices, strict=True)]
    rows = {key: row for row, key in enumerate(keys)}
    width = mesh["cells"][0] // mesh["patch"]
    twins = [rows.get((level, (width << level) - 1 - i, j, k)) for level, i, j, k in keys]
    if None in twins:
        return math.inf
    return np.abs(values - values[twins][..., ::-1]).max() / np.abs(values).max()


def distance(one, other):
    if not np.array_equal(one.indices, other.indices):
        return math.inf
    values, others = (last[last.variables[0]] for last in (one, other))
    return np.abs(values - others).max() / np.abs(values).max()


def mirror_measures(case, run, outputs):
    """An unstable flow may blow its rounding up. Then other rounding must change it as much."""
    if not case.mirrored or case.problem["solver"]["precision"] != "double":
        return
    error, scatter = mirror_error(case, outputs.last), 0
    limit = 1e-2 if "self_gravity" in case.problem["physics"] else 1e-6  # That of a solve.
    for nudge in range(1, 9):  # A symmetry may break in just two ways, so try several.
        if error <= max(limit, 100 * scatter):
            break
        other = run(case.problem, {"solver.cfl": case.problem["solver"]["cfl"] - nudge * 1e-14})
        scatter = distance(outputs.last, other.last)
    yield "mirror", error, max(limit, 100 * scatter)


def scalar_measures(problem, last, rounding):
    scalars = problem["physics"].get("scalars", [])
    refluxed = "refinement" in problem or problem["time"]["stepping"] == "local"
    if scalars:
        yield "uniform scalar", np.abs(last["s0"] - 1).max(), min(1e3 * rounding, 1e-3)
        excess = max(np.abs(last[name].astype(float) - 0.5).max() - 0.5 for name in scalars)
        yield "scalar range", excess, max(1e-3 if refluxed else 1e-6, rounding)
    if fractions := problem["physics"].get("fractions"):
        total = sum(last[name].astype(float) for name in fractions)
        yield "sum of fractions", np.abs(total - 1).max(), min(1e3 * rounding, 1e-3)


def floor_measures(problem, outputs):
    """Dual energy drops the heat that a coarse grid makes of shear, and must then say so."""
    share = outputs.history["floor_energy"][-1] / outputs.history["energy"].max()
    yield "floor energy", share, 0.01
    yield "lost energy", -share, 0.1 if problem["solver"].get("dual_energy") else 0.01
    warned = any("floor_energy" in warning for warning in outputs.warnings)
    yield "floors without a warning", 0 if warned else abs(share), 1.1e-3


def measures_of_one_run(case, outputs):
    """(name, value, limit) for each promise that needs no second run."""
    problem, history, last = case.problem, outputs.history, outputs.last
    rounding = 1e-12 if problem["solver"]["precision"] == "double" else 1e-4
    first = last[last.variables[0]].astype(float)
    yield "not finite", sum((~np.isfinite(last[name])).sum() for name in last.variables), 0
    roots = math.prod(n // problem["mesh"]["patch"] for n in problem["mesh"]["cells"])
    yield "coverage", abs((0.5 ** (last.dimensions * last.levels)).sum() / roots - 1), 1e-13
    for name, error in conservation_errors(case, history).items():
        yield name, error, rounding
    physics = problem["physics"]
    if "dens" in last.variables:
        yield "budget of mass", imbalance(history, "mass", physics.get("scalars", [])), rounding
    if "sound_speed" not in physics:
        yield "budget of energy", imbalance(history, "energy"), rounding
    yield "div B", history["div_b"].max(), rounding
    if "dens" in last.variables:
        yield "floor mass", abs(history["floor_mass"][-1]) / history["mass"].max(), 1e-4
    if "pres" in last.variables:
        yield from floor_measures(problem, outputs)
    yield from scalar_measures(problem, last, rounding)
    if case.flow == "uniform":
        # Cooling follows each substep, so patches with different ones cool out of turn.
        limit = 100 * rounding
        if "cooling" in problem["physics"] and problem["time"]["stepping"] == "local":
            heat = history["energy"] - history["kinetic_energy"] - history["magnetic_energy"]
            limit += 0.02 * abs(history["cooling_energy"][-1]) / heat[0]
        yield "uniform", np.ptp(first) / first.max(), limit


def measures_of_repeats(case, run, outputs):
    """The same for those that compare with another run."""
    problem, history = case.problem, outputs.history
    steps = int(history["step"][-1])

    def differs(other):
        return len(differing_results(outputs.directory, other.directory))

    if "restart" in case.repeats and steps > 1:
        half = run(problem, {"time.max_steps": (steps + 1) // 2})
        yield (
            "restart",
            differs(run(problem, output=half.directory, flags=["--restart", "auto"])),
            0,
        )
    for name, count in (("ranks", 3), ("threads", 2)):
        if name in case.repeats:
            yield name, differs(run(problem, {"scheduler.bunch": 3}, **{name: count})), 0
    if "patch" in case.repeats:
        times = run(problem, {"mesh.patch": 16}).history["time"]
        yield "patch", int(not np.array_equal(times, history["time"])), 0
    if "stepping" in case.repeats and steps < problem["time"]["max_steps"]:
        mode = "global" if problem["time"]["stepping"] == "local" else "local"
        other = run(problem, {"time.stepping": mode, "time.max_steps": "null"}).history
        name = "energy" if problem["physics"]["equations"] == "heat" else "kinetic_energy"
        yield "stepping", abs(other[name][-1] - history[name][-1]) / history[name].max(), 0.03


def device_error(case, run):
    """Between GPU and CPU, before rounding has had time to grow or to tip a flag."""
    short = {"time.max_steps": 1 if case.problem["time"]["stepping"] == "local" else 6}
    short["solver.precision"] = "double"
    gpu, cpu = (
        run(case.problem, short, flags=["--device", device]).last for device in ("gpu", "cpu")
    )
    if gpu.leaves != cpu.leaves:
        return math.inf
    return max(
        np.abs(gpu[name] - cpu[name]).mean()
        / (np.abs(cpu[name]).mean() + 1e-3 * np.abs(cpu[name]).max() + 1e-9)
        for name in cpu.variables
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_problem_keeps_the_promises(run, seed):
    case = Generator(seed, feedback=seed not in [*ONCE_FAILED, *KNOWN_MISSES]).case()
    outputs = run(case.problem, flags=SMALL, status=None)
    if outputs.status == OUT_OF_MEMORY:
        pytest.skip("too large for a quick test")
    assert outputs.status == 0, outputs.stderr
    measures = [*measures_of_one_run(case, outputs), *measures_of_repeats(case, run, outputs)]
    measures += mirror_measures(case, run, outputs)
    if ON_GPU:
        # The corrections of a solve are in single precision.
        limit = 1e-4 if "self_gravity" in case.problem["physics"] else 1e-6
        measures.append(("GPU against CPU", device_error(case, run), limit))
    assert [f"{name}: {value:.3g}" for name, value, limit in measures if not value <= limit] == []
