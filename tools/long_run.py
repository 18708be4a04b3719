"""Measures whether a long run with regridding grows in memory or slows down. Needs Linux.

Usage: long_run.py PROGRAM [KEY=VALUE...]
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

STEPS = 100_000
# The refined zone circles the box whatever the gas does, so each tenth has the same work.
PROBLEM = f"""
physics: {{equations: mhd}}
mesh: {{cells: [128]}}
initial: {{density: 1 + 0.2*sin(2*pi*x), pressure: 1, velocity: [1, 0, 0], magnetic: [1, 0, 0]}}
solver: {{precision: double}}
time: {{end: 1e9, max_steps: {STEPS}}}
refinement:
  levels: 3
  criteria: [{{value: sin(2*pi*(x - t)), refine_above: 0.99, coarsen_below: 0.98}}]
output: {{history: {{steps: 20}}, snapshots: {{every: 10}}, checkpoints: {{steps: 5000}}}}
"""


class Sample(NamedTuple):
    step: int
    cpu_seconds: float  # Of the main thread.
    resident_kib: int


def last_step(history: Path) -> int:
    with history.open("rb") as file:
        file.seek(max(0, history.stat().st_size - 2000))
        return int(file.read().split(b"\n")[-2].split(b",")[0])


def samples(process: subprocess.Popen[bytes], history: Path) -> Iterator[Sample]:
    status = Path(f"/proc/{process.pid}")
    while process.poll() is None:
        time.sleep(0.02)
        try:
            yield Sample(
                last_step(history),
                int((status / "schedstat").read_text().split()[0]) * 1e-9,
                int((status / "status").read_text().split("VmRSS:")[1].split()[0]),
            )
        except (OSError, IndexError, ValueError):
            continue  # The run has written no row yet, or has just ended.


def main(program: str, *overrides: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        problem, output = Path(folder, "long.yaml"), Path(folder, "out")
        problem.write_text(PROBLEM)
        command = [program, "run", str(problem), "--output", str(output)]
        command += [word for override in overrides for word in ("--set", override)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            taken = list(samples(process, output / "history.csv"))
    if process.returncode != 0:
        sys.exit(process.returncode)
    print("tenth  CPU us/step  resident KiB")
    for tenth in range(10):
        first, *_, last = (sample for sample in taken if sample.step * 10 // STEPS == tenth)
        cost = (last.cpu_seconds - first.cpu_seconds) / (last.step - first.step)
        print(f"{tenth + 1:5} {cost * 1e6:12.1f} {last.resident_kib:13}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
