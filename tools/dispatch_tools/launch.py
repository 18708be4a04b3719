"""Starts the program from Python."""

import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import unyt

from dispatch_tools.outputs import Run

BAD_INPUT = 2


class RunError(RuntimeError):
    """The run has not finished. `status` is the program's, and `directory` has what it wrote."""

    def __init__(self, message: str, status: int, directory: Path) -> None:
        super().__init__(message)
        self.status = status
        self.directory = directory


class ProblemError(ValueError):
    """The program has refused its input, with this message."""


def plain(value: Any) -> Any:
    """For what JSON does not know."""
    if isinstance(value, unyt.unyt_array) and value.ndim == 0:
        cgs = value.in_cgs()
        unit = "" if cgs.units.is_dimensionless else str(cgs.units).replace("**", "^")
        return f"{float(cgs)!r} {unit}".replace(" 1/", " /1 ").strip()
    if isinstance(value, np.ndarray) and value.ndim > 0:
        return list(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a problem cannot hold {value!r}")


def as_yaml(value: Any) -> str:
    return json.dumps(value, default=plain, ensure_ascii=False)


def new_directory(name: str) -> Path:
    """The first of out/NAME_1, out/NAME_2 and so on that does not exist, also among other calls."""
    Path("out").mkdir(exist_ok=True)
    for number in itertools.count(1):
        try:
            (directory := Path("out", f"{name}_{number}")).mkdir()
            return directory
        except FileExistsError:
            continue
    raise AssertionError


def find_program(program: str | Path | None) -> str:
    name = program or os.environ.get("DISPATCH_PROGRAM", "dispatch")
    found = shutil.which(name)
    if found is None:
        raise FileNotFoundError(
            f"there is no program {name}. Put dispatch on the PATH, "
            "or give its path as program= or in DISPATCH_PROGRAM."
        )
    return str(found)


def run(
    problem: str | Path | Mapping[str, Any],
    set: Mapping[str, Any] | None = None,
    *,
    output: str | Path | None = None,
    options: Sequence[str] = (),
    launcher: Sequence[str] = (),
    program: str | Path | None = None,
) -> Run:
    """Runs a problem file, or a dict with its contents, and waits for the end.

    `set` maps keys such as "mesh.cells" to values, as --set does. Without `output`, each call gets
    a new directory under out/. `options` are further words for `dispatch run`, such as
    ["--restart", "auto"], and `launcher` goes before it, such as ["mpirun", "-n", "4"].
    """
    command = [*launcher, find_program(program), "run"]
    for key, value in (set or {}).items():
        command += ["--set", f"{key}={value if isinstance(value, str) else as_yaml(value)}"]
    with ExitStack() as cleanup:
        if isinstance(problem, Mapping):
            name = str(problem.get("name", "problem"))
            # In the working directory, from which its relative paths then count.
            file = cleanup.enter_context(
                tempfile.NamedTemporaryFile(
                    "w", encoding="utf-8", prefix=".problem_", suffix=".yaml", dir="."
                )
            )
            entries = {"name": name} | dict(problem)
            file.writelines(f"{as_yaml(key)}: {as_yaml(value)}\n" for key, value in entries.items())
            file.flush()
            path = Path(file.name)
        else:
            path = Path(problem)
            name = path.stem
        directory = new_directory(Path(name).name) if output is None else Path(output)
        command += ["--output", str(directory), *options, "--", str(path)]
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    if done.returncode == 0:
        result = Run(directory, done.stdout)
        for line in result.summary["warnings"]:
            warnings.warn(line.removeprefix("warning: "), RuntimeWarning, stacklevel=2)
        return result
    if output is None and not any(directory.iterdir()):
        directory.rmdir()
    message = (done.stderr.partition("error: ")[2] or done.stderr + done.stdout[-1000:]).strip()
    if isinstance(problem, Mapping):
        message = re.sub(rf"{re.escape(str(path))}(:\d+)?", "the problem", message)
    if done.returncode == BAD_INPUT:
        raise ProblemError(message)
    raise RunError(
        message or f"the program has ended with status {done.returncode}",
        done.returncode,
        directory,
    )
