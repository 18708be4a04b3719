"""Does what docs/tutorial.md says, block by block."""

import os
import re
import subprocess
import sys

import pytest

from harness import PROGRAM, ROOT, environment
from results import Outputs


def test_the_tutorial_works_as_written(tmp_path):
    pytest.importorskip("unyt")
    commands = tmp_path / "bin"
    commands.mkdir()
    (commands / "dispatch").symlink_to(PROGRAM)
    (commands / "dispatch-plot").write_text(
        f'#!/bin/sh\nexec "{sys.executable}" -m dispatch_tools "$@"\n'
    )
    (commands / "dispatch-plot").chmod(0o755)
    variables = environment(
        extra={"PATH": f"{commands}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT / "tools")}
    )

    blocks = re.findall(
        r"^```(\w+)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.M | re.S
    )
    printed = ""
    for language, text in blocks:
        if language == "yaml":
            with (tmp_path / "remnant.yaml").open("a") as file:
                file.write(text)
        elif language == "text":
            assert text.strip() in printed
        else:
            shell = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}[language]
            done = subprocess.run(
                [*shell, text],
                cwd=tmp_path,
                env=variables,
                capture_output=True,
                text=True,
                check=False,
            )
            assert done.returncode == 0, text + done.stderr
            printed += done.stdout + done.stderr

    assert len(Outputs(tmp_path / "out/remnant").snapshots) > 3
    assert {"history.png", "phase.png", "movie.mp4", "sweep.png"} <= set(os.listdir(tmp_path))
