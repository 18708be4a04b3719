"""How the work is divided changes no bit, and the two processors agree."""

import numpy as np
import pytest

import flows
from harness import Runner
from measures import ON_GPU, fields
from results import differing_results
from small_problems import blast

PRECISIONS = ["single", "double"]
SCHEDULES = [
    ({"scheduler": {"bunch": 1, "streams": 1}}, 1),
    ({"scheduler": {"bunch": 3, "streams": 5, "graphs": True}}, 3),
    ({"scheduler": {"bunch": 4096, "graphs": True}}, 2),
]
WALLS = {"x": ["outflow", "reflect"], "y": "periodic", "z": ["reflect", "outflow"]}


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("equations", ["hydro", "mhd", "heat"])
@pytest.mark.parametrize(
    ("cells", "steps", "patches"),
    [
        pytest.param([480], 20, (24, 32, 40), id="1d"),
        pytest.param([480, 480], 2, (24, 32, 40), id="2d"),
        pytest.param([48, 48, 48], 2, (24,), id="3d-24"),
        pytest.param([64, 32, 32], 2, (32,), id="3d-32"),
        pytest.param([80, 80, 80], 2, (40,), id="3d-40"),
    ],
)
def test_patch_size_changes_no_bit(run, cells, steps, patches, equations, precision):
    problem = flows.stirred(equations, cells, steps) | {"solver": {"precision": precision}}
    problem["mesh"]["boundary"] = {axis: WALLS[axis] for axis in "xyz"[: len(cells)]}
    expected = fields(run(problem).last)
    for patch in patches:
        assert np.array_equal(fields(run(problem, {"mesh.patch": patch}).last), expected), patch


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("levels", [0, 1], ids=["uniform", "adaptive"])
@pytest.mark.parametrize(
    ("dimensions", "equations"), [(1, "mhd"), (2, "hydro"), (2, "mhd"), (3, "hydro"), (3, "mhd")]
)
def test_bunches_streams_graphs_and_threads_change_no_bit(
    run, dimensions, equations, levels, precision
):
    problem = blast(dimensions, equations, levels) | {"solver": {"precision": precision}}
    problem["output"]["checkpoints"] = "none"
    expected = run(problem).directory
    for settings, threads in SCHEDULES:
        outputs = run(problem, settings, threads=threads)
        assert differing_results(expected, outputs.directory) == [], settings


@pytest.mark.parametrize(("dimensions", "levels", "end"), [(2, 3, 0.03), (3, 1, 0.02)])
def test_ranks_with_threads_change_no_bit_of_adaptive_mhd_between_walls(
    run, dimensions, levels, end
):
    problem = blast(dimensions, "mhd", levels) | {"time": {"end": end}, "output": flows.QUIET}
    problem["mesh"]["boundary"] = {"x": ["reflect_normal_field", "outflow"], "y": "outflow"}
    shared = run(problem, ranks=3, threads=2)
    assert differing_results(run(problem).directory, shared.directory) == []


def test_a_restart_just_before_patches_merge_changes_no_bit(run):
    """With global steps the mesh changes every few steps, and a restart must know when."""
    settings = {"mesh.cells": [64, 32], "refinement.levels": 1, "output": {"history": {"steps": 1}}}
    settings |= {"time": {"end": 0.2, "stepping": "global"}}
    unbroken = run("field_loop_amr.yaml", settings)
    before_merging = int(np.flatnonzero(np.diff(unbroken.history["patches"]) < 0)[0])
    directory = run.new_directory()
    for stop in (before_merging - 3, before_merging, None):
        limit = {"time.max_steps": stop} if stop else {}
        run("field_loop_amr.yaml", settings | limit, output=directory, flags=["--restart", "auto"])
    assert differing_results(unbroken.directory, directory) == []


def test_the_implosion_stays_exactly_symmetric(run):
    for settings in ({}, {"solver.precision": "double"}):
        brief = {"mesh.cells": [64, 64], "time.end": 0.5}
        density = run("implosion.yaml", brief | settings, flags=["--device", "cpu"]).last.uniform(
            "dens"
        )
        assert np.array_equal(density, density.T), settings


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    """The flags that choose a GPU. Skips the test if there is none."""
    flags = ["--device", "gpu"]
    outputs = Runner(tmp_path_factory.mktemp("probe"))("sod.yaml", flags=flags, status=None)
    if "no GPU can be used" in outputs.stderr:
        pytest.skip("no GPU")
    return flags


@pytest.mark.parametrize("levels", [0, 2], ids=["uniform", "adaptive"])
@pytest.mark.parametrize("equations", ["hydro", "mhd", "heat"])
@pytest.mark.parametrize("cells", [[128], [64, 48], [48, 32, 32]], ids=["1d", "2d", "3d"])
def test_gpu_and_cpu_agree_on_a_smooth_flow(run, gpu, cells, equations, levels):
    problem = flows.stirred(equations, cells, 3 if levels else 20)
    problem["mesh"]["boundary"] = {"x": "outflow"}
    if levels:
        problem |= flows.refined_box([0.05] * len(cells), [0.1] * len(cells), levels)
    on_gpu, on_cpu = (run(problem, flags=flags).last for flags in (gpu, ["--device", "cpu"]))
    assert np.array_equal(on_gpu.indices, on_cpu.indices)
    for name in on_cpu.variables:
        assert np.abs(on_gpu[name] - on_cpu[name]).max() < 1e-10, name


@pytest.mark.parametrize("precision", PRECISIONS if ON_GPU else ["single"])
@pytest.mark.parametrize("isothermal", [False, True], ids=["adiabatic", "isothermal"])
@pytest.mark.parametrize("equations", ["hydro", "mhd"])
@pytest.mark.parametrize("cells", [[64], [48, 32], [32, 16, 16]], ids=["1d", "2d", "3d"])
def test_every_copy_of_the_optional_kernels_agrees_with_the_cpu_in_double(
    run, cells, equations, isothermal, precision
):
    """Each set of equations, precision and number of axes is compiled on its own."""
    problem = flows.stirred(equations, cells, 2)
    problem |= flows.refined_box([0.05] * len(cells), [0.1] * len(cells))
    gravity = ["sin(2*pi*x + t)", -1, 0.5][: len(cells)] + [0] * (3 - len(cells))
    problem["physics"] |= {"scalars": ["dye"], "gravity": gravity}
    problem["initial"]["dye"] = "sin(2*pi*x)"
    inflow = {"density": "1 + t", "velocity": [0.5, "t", 0], "dye": 1}
    if isothermal:
        problem = flows.isothermal(problem)
    else:
        inflow["pressure"] = 1
        problem["physics"]["cooling"] = {"rate": "sqrt(temperature)", "floor": 0.01}
        problem["solver"]["dual_energy"] = True
    blown = {"mesh.boundary": {"x": [inflow, "outflow"]}}
    driven = {"physics.driving": {"band": [1, 2], "correlation_time": 0.1, "power": 1}}
    for settings in [blown, driven] if len(cells) > 1 else [blown]:
        wanted = run(problem, settings, flags=["--device", "cpu"]).last
        found = run(problem, settings | {"solver.precision": precision}).last
        for name in wanted.variables:
            error = np.abs(found[name] - wanted[name]).max()
            assert error < (1e-4 if precision == "single" else 1e-10), (name, settings)
