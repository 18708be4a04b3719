"""Checks that includes point one way: patches <- physics, scheduler <- io <- src."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_INCLUDE = {
    "patches": {"patches"},
    "physics": {"patches", "physics"},
    "scheduler": {"patches", "scheduler"},
    "io": {"patches", "physics", "scheduler", "io"},
    "src": {"patches", "physics", "scheduler", "io", "src"},
}
PROJECT_FOLDERS = {*MAY_INCLUDE, "tests", "tools"}
SOURCE_SUFFIXES = {".cpp", ".hpp", ".cu", ".cuh", ".h"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def folder_of(header: str, source: Path) -> str:
    """The top-level folder of a header that `source`, a path from the root, includes."""
    path = source.parent / header if header.startswith(".") else header
    return Path(os.path.normpath(path)).parts[0]


def wrong_includes(root: Path, source: Path) -> Iterator[str]:
    allowed = MAY_INCLUDE[source.parts[0]]
    lines = (root / source).read_text(encoding="utf-8").splitlines()
    for number, line in enumerate(lines, start=1):
        match = INCLUDE.match(line)
        if match and folder_of(match[1], source) in PROJECT_FOLDERS - allowed:
            yield (
                f"{source}:{number}: includes {match[1]}, but {source.parts[0]} may include only "
                f"{', '.join(sorted(allowed))}"
            )


def violations(root: Path) -> list[str]:
    return [
        message
        for folder in MAY_INCLUDE
        for path in sorted((root / folder).rglob("*"))
        if path.suffix in SOURCE_SUFFIXES
        for message in wrong_includes(root, path.relative_to(root))
    ]


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).resolve().parent.parent)) or 0)
