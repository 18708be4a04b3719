"""Starts the program as a user would. Three environment variables steer it.

DISPATCH_PROGRAM      the program; by default build/dispatch
DISPATCH_TEST_DEVICE  cpu (the default) or gpu
DISPATCH_MPIRUN       the MPI launcher, with any options; by default mpirun
"""

from __future__ import annotations

import json
import os
import resource
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from results import Outputs

ROOT = Path(__file__).resolve().parents[2]
INPUTS = ROOT / "inputs"
PROGRAM = Path(os.environ.get("DISPATCH_PROGRAM", ROOT / "build" / "dispatch")).resolve()
DEVICE = os.environ.get("DISPATCH_TEST_DEVICE", "cpu")
MPIRUN = shlex.split(os.environ.get("DISPATCH_MPIRUN", "mpirun"))
TIMEOUT = 600  # Seconds. It only ends a run that hangs.

Problem = Path | str | Mapping[str, Any]
Overrides = Mapping[str, Any]
Words = Sequence[str | Path]


def environment(threads: int | None = 1, extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Lets any user start more ranks and threads than there are cores."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if name not in ("OMP_NUM_THREADS", "SLURM_JOB_END_TIME", "SLURM_STEP_NUM_TASKS")
    }
    variables |= {
        "OMP_WAIT_POLICY": "passive",
        "CUDA_DEVICE_MAX_CONNECTIONS": "2",  # Starts a GPU run several times sooner.
        "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_odls_base_sigkill_timeout": "0",
        "OMPI_MCA_pml": "ob1",
    }
    if threads is not None:
        variables["OMP_NUM_THREADS"] = str(threads)
    return variables | dict(extra or {})


def command(arguments: Words, ranks: int = 1) -> list[str]:
    """The program with its arguments, under the launcher if there are several ranks."""
    launcher = [*MPIRUN, "-n", str(ranks)] if ranks > 1 else []
    return [*launcher, str(PROGRAM), *map(str, arguments)]


def set_flags(overrides: Overrides | None) -> list[str]:
    """A --set for each key. Text is passed as it is, and anything else as JSON, which is YAML."""
    flags = []
    for key, value in (overrides or {}).items():
        flags += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    return flags


class Runner:
    """Runs problems in a scratch folder. The fixture `run` is one of these."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.always: Overrides = {}  # Set after each run's own overrides.
        self._runs = 0

    def __call__(
        self,
        problem: Problem,
        overrides: Overrides | None = None,
        *,
        ranks: int = 1,
        threads: int | None = 1,
        flags: Words = (),
        output: Path | None = None,
        status: int | None = 0,
        env: Mapping[str, str] | None = None,
    ) -> Outputs:
        """`dispatch run` into a new directory, or `output`. Asserts `status` unless it is None."""
        output = output or self.new_directory()
        arguments = self.arguments(problem, overrides, output, flags)
        done = self.program(arguments, ranks=ranks, threads=threads, status=status, env=env)
        return Outputs(output, done.returncode, done.stdout, done.stderr)

    def program(
        self,
        arguments: Words,
        *,
        ranks: int = 1,
        threads: int | None = 1,
        status: int | None = 0,
        env: Mapping[str, str] | None = None,
        largest_file: int | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """Any command of the program. `largest_file`, in bytes, stands in for a full disk."""

        def limit_files() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

        done = subprocess.run(
            command(arguments, ranks),
            cwd=self.folder,
            preexec_fn=limit_files if largest_file else None,
            env=environment(threads, env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="surrogateescape",  # The log repeats paths, which need not be UTF-8.
            timeout=TIMEOUT,
            check=False,
        )
        assert status in (None, done.returncode), (
            f"status {done.returncode} from {shlex.join(done.args)}\n{done.stdout}{done.stderr}"
        )
        return done

    def arguments(
        self, problem: Problem, overrides: Overrides | None, output: Path, flags: Words = ()
    ) -> Words:
        """The arguments of one `dispatch run`."""
        device = [] if "--device" in flags else ["--device", DEVICE]
        file = self.problem_file(problem)
        return [
            "run",
            file,
            *set_flags(overrides),
            *set_flags(self.always),
            "--output",
            output,
            *device,
            *flags,
        ]

    def problem_file(self, problem: Problem) -> Path:
        """A mapping is saved as case.yaml, and a relative path is looked up in inputs/."""
        if not isinstance(problem, Mapping):
            return INPUTS / problem
        file = self.folder / "case.yaml"
        file.write_text(yaml.safe_dump(dict(problem), sort_keys=False))
        return file

    def new_directory(self) -> Path:
        """A name that no run has had. The directory is not created."""
        self._runs += 1
        return self.folder / f"run{self._runs}"
