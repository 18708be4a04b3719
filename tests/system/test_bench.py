"""Each study writes its table and plot, and bad choices are refused. No speed is judged."""

import csv

import pytest

from harness import DEVICE
from measures import ON_GPU


def bench(run, *words, **options):
    return run.program(["bench", *words, "--device", DEVICE, "--output", "tables"], **options)


def rows_of(run, study):
    assert (run.folder / "tables" / f"{study}.png").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader((run.folder / "tables" / f"{study}.csv").read_text().splitlines()))
    assert max(float(row["ns_per_cell"]) for row in rows) > 0
    return rows


@pytest.mark.parametrize(
    ("study", "said"),
    [
        ("launch", "bunches of 512"),
        ("sweep", "scheduler: {bunch:"),
        ("latency", "asynchronous"),
        ("transfer", "allocation on every step"),
        ("crossover", "faster than one core"),
    ],
)
def test_a_study_prints_and_saves_its_table(run, study, said):
    log = bench(run, study, "--cells", "32").stdout
    assert said in log
    assert "copy bandwidth" in log
    assert ("Skipped without a GPU" in log) != ON_GPU
    assert all(int(row["repeats"]) >= 3 for row in rows_of(run, study))


def test_the_halo_study_times_each_part_of_an_exchange(run):
    bench(run, "halo", "--cells", "32", "--equations", "mhd", "--precision", "double", ranks=2)
    parts = {row["part"].split(", ")[-1] for row in rows_of(run, "halo")}
    assert parts >= {"pack", "transfer", "exposed wait"}


def test_the_speed_study_makes_whole_runs(run):
    bench(run, "speed", "--cells", "16", "--equations", "hydro", "--precision", "single")
    rows = {row["case"]: row for row in rows_of(run, "speed")}
    assert float(rows["hydro single 16^3 blast"]["million_updates"]) == pytest.approx(0.4096)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["lunch"], 2, "launch, sweep"),
        (["launch", "--cells", "100"], 2, "nearest is 96"),
        (["launch", "--cells", "8192"], 4, "Use --cells"),
    ],
)
def test_a_bad_choice_is_refused_with_the_good_ones(run, words, status, said):
    assert said in bench(run, *words, status=status).stderr
