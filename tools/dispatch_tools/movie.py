"""A series of pictures as a film."""

import contextlib
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, UnidentifiedImageError


def frames_of(paths: Sequence[Path]) -> list[Path]:
    """Files stay in their order. The start of a name, or a directory, stands for one series."""
    if len(paths) > 1 or paths[0].is_file():
        return list(paths)
    folder, start = (paths[0], "") if paths[0].is_dir() else (paths[0].parent, paths[0].name)
    series: dict[str, dict[int, Path]] = {}
    for path in folder.glob("*.png"):
        if path.name.startswith(start) and (parts := re.fullmatch(r"(.*)_(\d{4,})", path.stem)):
            series.setdefault(parts[1], {})[int(parts[2])] = path
    if not series:
        raise ValueError(f"{paths[0]} names no numbered pictures. Does the run have output.images?")
    if len(series) > 1 and start not in series:
        raise ValueError(f"name one of {', '.join(str(folder / name) for name in sorted(series))}")
    frames = series.get(start) or next(iter(series.values()))
    return [frames[number] for number in sorted(frames)]


def size_of(frame: Path) -> tuple[int, int]:
    """Its height and width, from the header alone."""
    try:
        with Image.open(frame, formats=["PNG"]) as image:
            return image.height, image.width
    except UnidentifiedImageError:
        raise ValueError(f"{frame} is not a PNG file") from None


def write_movie(paths: Sequence[Path], output: Path, fps: float) -> None:
    """In the format that the suffix names. The file gets its name only when it is whole."""
    ffmpeg = shutil.which("ffmpeg")
    if ffmpeg is None:
        raise ValueError("a movie needs the program ffmpeg, which is not on the PATH")
    if not 0 < fps <= 1000:
        raise ValueError(f"--fps is {fps}, and must be above 0 and at most 1000")
    frames = frames_of(paths)
    # Long labels widen a frame, and encoders want one even size.
    sizes = zip(*map(size_of, frames), strict=True)
    height, width = ((max(each) + 1) // 2 * 2 for each in sizes)
    partial = output.with_name(f"{output.stem}.partial{output.suffix}").absolute()
    command = [ffmpeg, "-loglevel", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24"]
    command += ["-s", f"{width}x{height}", "-r", str(fps), "-i", "-"]
    command += [] if output.suffix.lower() == ".gif" else ["-pix_fmt", "yuv420p"]
    try:
        with subprocess.Popen(
            [*command, partial], stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
        ) as encoder:
            assert encoder.stdin is not None
            with contextlib.suppress(BrokenPipeError):  # Its own message says why.
                for frame in frames:
                    canvas = Image.new("RGB", (width, height), "white")
                    with Image.open(frame) as image:
                        canvas.paste(image.convert("RGB"))
                    encoder.stdin.write(canvas.tobytes())
            message = encoder.communicate()[1].decode(errors="replace").strip()
        if encoder.returncode != 0:
            raise ValueError(f"ffmpeg cannot write {output}: {message}")
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)
