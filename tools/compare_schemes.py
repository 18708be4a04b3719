"""Measures error against seconds for both schemes, and their spectra of driven turbulence.

Usage: compare_schemes.py PROGRAM DIRECTORY [--shrink N]
It needs dispatch_tools, and writes schemes.png and schemes.json. N divides the cells, for a CPU.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

import dispatch_tools
from dispatch_tools.units import Array

INPUTS = Path(__file__).resolve().parents[1] / "inputs"
SCHEMES = ("linear", "parabolic")
OCTANT = {
    "mesh.lower": [0, 0, 0],
    "mesh.boundary": "reflect",
    "initial": {"density": 1, "pressure": "5.05 - 4.95*tanh((r - 0.1)/0.01)"},
    "time.end": 0.06,
}
# The file, its changes, its shape, the cells along its shortest side, and those of the reference.
CASES: dict[str, tuple[str, dict[str, Any], list[int], list[int], int | None]] = {
    "3D sound wave": ("linear_wave_sound", {}, [2, 1, 1], [16, 32, 64, 128], None),
    "3D blast": ("blast", OCTANT, [1, 1, 1], [48, 96, 128, 192], 384),
    "Orszag-Tang": ("orszag_tang", {}, [1, 1], [128, 256, 512, 1024], 2048),
}
TURBULENCE = {
    "physics.equations": "hydro",
    "initial": {"density": 1},
    "constants.mach": 0.5,
    "time.end": "3*turnover",
    "output": {
        "snapshots": "none",
        "checkpoints": "none",
        "spectra": [
            {
                "value": ["velocity_x", "velocity_y", "velocity_z"],
                "name": "velocity",
                "every": "turnover/2",
            }
        ],
    },
}


class Study:
    def __init__(self, program: str, shrink: int, scratch: Path) -> None:
        self.program, self.shrink, self.scratch = program, shrink, scratch

    def run(
        self, file: str, scheme: str, cells: list[int], changes: dict[str, Any]
    ) -> dispatch_tools.Run:
        settings = {
            "output": {"checkpoints": "none", "snapshots": {"variables": ["density"]}}
        } | changes
        settings |= {
            "solver.reconstruction": scheme,
            "mesh.cells": [n // self.shrink for n in cells],
        }
        return dispatch_tools.run(
            INPUTS / f"{file}.yaml",
            settings,
            output=self.scratch,
            options=["--overwrite"],
            program=self.program,
        )

    def errors(self, case: str) -> dict[str, list[tuple[int, float, float]]]:
        """For each scheme and grid: its cells, the seconds of its steps, and the L1 error."""
        file, changes, shape, sides, finest = CASES[case]
        reference = None
        if finest is not None:
            fine = self.run(file, "parabolic", [finest * n for n in shape], changes)
            reference = fine.snapshots[-1].read("density")
        found: dict[str, list[tuple[int, float, float]]] = {scheme: [] for scheme in SCHEMES}
        for scheme in SCHEMES:
            for side in (side for side in sides if side % (16 * self.shrink) == 0):
                run = self.run(file, scheme, [side * n for n in shape], changes)
                first, last = (run.snapshots[n].read("density") for n in (0, -1))
                exact = first if reference is None else block_mean(reference, last.shape)
                error = np.abs(last - exact).mean() / np.abs(exact - exact.mean()).mean()
                found[scheme].append(
                    (side // self.shrink, run.summary["step_seconds"], float(error))
                )
        return found

    def spectrum(self, scheme: str) -> dict[str, Any]:
        """The mean of the last three."""
        run = self.run("turbulence", scheme, [256] * 3, TURBULENCE)
        power = np.mean(
            [table["power"] for table in run.analyses["spectrum_velocity"][-3:]], axis=0
        )
        return {
            "seconds": run.summary["step_seconds"],
            "power": power[1 : 128 // self.shrink].tolist(),
        }


def block_mean(values: Array, shape: tuple[int, ...]) -> Array:
    blocks = [
        n
        for fine, coarse in zip(values.shape, shape, strict=True)
        for n in (coarse, fine // coarse)
    ]
    return np.asarray(
        values.reshape(blocks).mean(axis=tuple(range(1, len(blocks), 2)), dtype=np.float64)
    )


def draw(results: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    *panels, last = figure.subplots(2, 2).flat
    for panel, case in zip(panels, CASES, strict=True):
        for scheme, points in results[case].items():
            panel.loglog(
                [point[1] for point in points], [point[2] for point in points], "o-", label=scheme
            )
            for cells, seconds, error in points:
                panel.annotate(cells, (seconds, error), xytext=(4, 4), textcoords="offset points")
        panel.set(title=case, xlabel="seconds", ylabel="relative L1 error in density")
        for axis in (panel.xaxis, panel.yaxis):
            axis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
            axis.set_major_formatter("{x:g}")
        panel.margins(0.12)
    for scheme, spectrum in results["turbulence"].items():
        shells = np.arange(1, len(spectrum["power"]) + 1)
        last.loglog(
            shells,
            shells ** (5 / 3) * spectrum["power"],
            label=f"{scheme}, {spectrum['seconds']:.1f} s",
        )
    last.set(
        title="Driven turbulence", xlabel="waves in the box, k", ylabel="velocity power × k^(5/3)"
    )
    panels[0].legend()
    last.legend()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("directory", type=Path)
    parser.add_argument("--shrink", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        study = Study(given.program, given.shrink, Path(scratch))
        results: dict[str, Any] = {case: study.errors(case) for case in CASES}
        results["turbulence"] = {scheme: study.spectrum(scheme) for scheme in SCHEMES}
    given.directory.mkdir(parents=True, exist_ok=True)
    (given.directory / "schemes.json").write_text(json.dumps(results), encoding="utf-8")
    draw(results).savefig(given.directory / "schemes.png", dpi=100)


if __name__ == "__main__":
    main()
