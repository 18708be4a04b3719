"""The command dispatch-plot."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from dispatch_tools import plots
from dispatch_tools.movie import write_movie

USUAL_COLUMNS = ["mass", "energy", "kinetic_energy"]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dispatch-plot", description="Plots a run's outputs.")
    commands = parser.add_subparsers(dest="command", required=True)

    history = commands.add_parser("history", help="columns of history.csv against time")
    history.add_argument("path", type=Path, help="the file, or the run's directory")
    history.add_argument(
        "more", nargs="*", metavar="RUN_OR_COLUMN", help="further runs, and columns"
    )

    cut = commands.add_parser("slice", help="one variable of a snapshot")
    cut.add_argument("path", type=Path, help="the snapshot")
    cut.add_argument("variable", help="such as density or velocity_x")
    cut.add_argument("--axis", choices=list("xyz"), help="the plane's normal; in 3D, z by default")
    cut.add_argument("--at", type=float, help="the plane's place; by default the middle")
    cut.add_argument("--level", type=int, help="by default the finest with up to 2048 cells a side")

    spectrum = commands.add_parser("spectrum", help="power spectra")
    spectrum.add_argument("paths", type=Path, nargs="+", help="their CSV files")

    phase = commands.add_parser("phase", help="a histogram of two values")
    phase.add_argument("path", type=Path, help="its CSV file")

    movie = commands.add_parser("movie", help="a run's pictures as a film, through ffmpeg")
    movie.add_argument(
        "frames", type=Path, nargs="+", help="PNG files, or the start of their names"
    )
    movie.add_argument("--fps", type=float, default=24, help="by default %(default)s")

    for command in (history, cut):
        command.add_argument("--log", action="store_true", help="use a logarithmic scale")
    for name, command in commands.choices.items():
        default = "movie.mp4" if command is movie else f"{name}.png"
        command.add_argument(
            "-o", "--output", type=Path, default=default, help="by default %(default)s"
        )
    return parser


def names_a_run(word: str) -> bool:
    return "/" in word or word.endswith(".csv") or Path(word, "history.csv").exists()


def draw(given: argparse.Namespace) -> Figure:
    if given.command == "history":
        runs = [Path(word) for word in given.more if names_a_run(word)]
        columns = [word for word in given.more if not names_a_run(word)]
        return plots.history([given.path, *runs], columns or USUAL_COLUMNS, given.log)
    if given.command == "phase":
        return plots.phase_diagram(given.path)
    if given.command == "spectrum":
        return plots.spectra(given.paths)
    return plots.slice_of(given.path, given.variable, given.axis, given.at, given.level, given.log)


def save(figure: Figure, path: Path) -> None:
    """In the format that the suffix names. The file gets its name only when it is whole."""
    partial = path.with_name(path.name + ".partial")
    try:
        figure.savefig(partial, format=path.suffix[1:] or "png", dpi=150)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with status 2 on bad input, and 5 if the figure cannot be written."""
    parser = make_parser()
    given = parser.parse_args(arguments)
    try:
        if given.command == "movie":
            write_movie(given.frames, given.output, given.fps)
            return print(given.output)
        figure = draw(given)
    except (OSError, ValueError) as error:
        parser.exit(2, f"error: {error}\n")
    try:
        save(figure, given.output)
    except (OSError, ValueError) as error:
        status = 2 if isinstance(error, ValueError) else 5
        parser.exit(status, f"error: cannot write {given.output}: {error}\n")
    print(given.output)
