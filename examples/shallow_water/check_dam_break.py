"""Runs the dam break with the given program, and compares it with Stoker's exact solution.

Usage: python check_dam_break.py PROGRAM [--device cpu|gpu]
It needs the package dispatch-tools.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dispatch_tools import Snapshot, read_table

G, DEEP, SHALLOW = 9.81, 1.0, 0.25
LARGEST_ERROR = 1.5e-3  # Of the depth, on average. A first-order scheme has 5e-3.

ALONG_Y = {
    "mesh": "{cells: [16, 64], lower: [0, -1], upper: [1, 1], boundary: reflect}",
    "initial.depth": "if(y < 0, 1, 0.25)",
    "refinement": "{levels: 2, criteria: [{jump: depth, refine_above: 0.005}]}",
}
ALONG_Z = {
    "mesh": "{cells: [16, 16, 256], lower: [0, 0, -1], upper: [1, 1, 1], boundary: reflect}",
    "initial.depth": "if(z < 0, 1, 0.25)",
}
CASES = {
    "1D, single": {},
    "1D, double": {"solver.precision": "double"},
    "2D, adaptive, along y": ALONG_Y,
    "3D, along z": ALONG_Z,
}


def exact_depth(speeds: NDArray[np.float64]) -> NDArray[np.float64]:
    """At x / t. At the plateau's depth, the rarefaction and the bore give one velocity."""
    low, high = SHALLOW, DEEP
    for _ in range(60):
        plateau = (low + high) / 2
        velocity = 2 * (np.sqrt(G * DEEP) - np.sqrt(G * plateau))
        behind_bore = (plateau - SHALLOW) * np.sqrt(G / 2 * (1 / plateau + 1 / SHALLOW))
        low, high = (plateau, high) if velocity > behind_bore else (low, plateau)
    fan = (2 * np.sqrt(G * DEEP) - speeds) ** 2 / (9 * G)
    bore_speed = plateau * velocity / (plateau - SHALLOW)
    return np.where(speeds < bore_speed, fan.clip(plateau, DEEP), SHALLOW)


def measure(command: list[str], overrides: dict[str, str]) -> tuple[float, float]:
    """The mean error of the depth, and the relative change of the volume of water."""
    flags = [f"--set={key}={value}" for key, value in overrides.items()]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, *flags, "--output", folder], check=True, stdout=subprocess.PIPE)
        snapshot = Snapshot(max(Path(folder).glob("*.hdf")))
        depth = snapshot.read("depth", snapshot.finest_level).T
        volume = read_table(Path(folder) / "history.csv")["mass"]
    places = np.linspace(-1, 1, 2 * depth.shape[-1] + 1)[1::2]
    error = np.abs(depth - exact_depth(places / snapshot.time)).mean()
    return float(error), float(np.ptp(volume) / volume[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--device", default="auto")
    given = parser.parse_args()
    problem = str(Path(__file__).with_name("dam_break.yaml"))
    failed = []
    for name, overrides in CASES.items():
        error, drift = measure([given.program, "run", problem, "--device", given.device], overrides)
        print(f"{name}: mean error {error:.3g}, change of volume {drift:.3g}")
        if not (error < LARGEST_ERROR and drift < 1e-6):
            failed.append(name)
    sys.exit(f"Failed: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
