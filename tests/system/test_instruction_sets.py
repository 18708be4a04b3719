"""A portable build chooses its CPU sweeps when it starts, and the choice changes no bit."""

import platform
import re
import shutil
import subprocess

import pytest

from harness import PROGRAM, TIMEOUT, environment
from results import differing_results
from small_problems import blast

ON_CPU = ["--device", "cpu"]


def offered(run):
    """From the narrowest to the widest."""
    refusal = run.program(["--version"], env={"DISPATCH_SIMD": "abacus"}, status=2).stderr
    return re.search(r"DISPATCH_SIMD = abacus.* offers only (.*)\.", refusal)[1].split(", ")


@pytest.fixture
def names(run):
    found = offered(run)
    if len(found) == 1:
        pytest.skip("this build has one copy of the sweeps for this processor")
    return found


def test_the_widest_is_chosen_and_named(run):
    version = run.program(["--version"], env={"DISPATCH_SIMD": ""}).stdout
    assert f"CPU with {offered(run)[-1]}" in version


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize("equations", ["hydro", "mhd"])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_the_choice_changes_no_bit(run, names, dimensions, equations, precision):
    problem = blast(dimensions, equations, levels=int(dimensions < 3))
    settings = {"solver.precision": precision, "time.max_steps": 3}
    runs = [run(problem, settings, flags=ON_CPU, env={"DISPATCH_SIMD": name}) for name in names]
    for name, outputs in zip(names, runs, strict=True):
        assert f"CPU with {name}" in outputs.stdout
        assert differing_results(runs[0].directory, outputs.directory) == []


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-x86_64"
)
@pytest.mark.parametrize(("processor", "name"), [("Nehalem", "sse2"), ("Haswell", "avx2")])
def test_an_older_processor_gives_the_same_bits(run, names, processor, name):
    problem, settings = blast(2, "mhd", levels=1), {"time.max_steps": 2}
    output = run.new_directory()
    emulated = subprocess.run(
        ["qemu-x86_64", "-cpu", processor, PROGRAM]
        + list(run.arguments(problem, settings, output, ON_CPU)),
        env=environment(),
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=True,
    )
    assert f"CPU with {name}" in emulated.stdout
    assert differing_results(run(problem, settings, flags=ON_CPU).directory, output) == []
