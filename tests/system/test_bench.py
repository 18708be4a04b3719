"""Each study writes its table and plot, and bad choices are refused. No speed is judged."""

import csv

import pytest

from harness import DEVICE, INPUTS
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


def test_the_loopback_sends_the_periodic_borders_no_faster_than_its_network(run):
    """The study itself fails if a run with messages ends otherwise than one without."""
    bench(run, "halo", "--cells", "32", "--equations", "mhd", "--bandwidth", "0.5", "--delay", "9")
    rows = {row["part"]: row for row in rows_of(run, "halo")}
    looped = [row for name, row in rows.items() if name.endswith(("host", "staged"))]
    assert [row["part"].split(",")[0] for row in looped] == ["loopback 32^3", "loopback adaptive"]
    assert float(looped[0]["megabytes"]) >= 6 * 32**2 * 2 * 8 * 4e-6
    for row in looped:
        assert float(row["milliseconds"]) >= float(row["megabytes"]) / 0.5
        assert 0 < float(row["model_pct"]) < float(row["speed_pct"])
    assert 0 < float(rows["self-gravity 32^3, no messages"]["model_pct"]) < 100


def test_the_speed_study_makes_whole_runs(run):
    bench(run, "speed", "--cells", "16", "--equations", "hydro", "--precision", "single")
    rows = {row["case"]: row for row in rows_of(run, "speed")}
    assert float(rows["hydro single 16^3 blast"]["million_updates"]) == pytest.approx(0.4096)


def physics_rows(run, *words):
    bench(run, "physics", "--cells", "16", *words)
    return {row["case"]: row for row in rows_of(run, "physics")}


def test_the_physics_study_sets_each_feature_against_its_plain_step(run):
    rows = physics_rows(run, "--rows", "features")
    assert len(rows) == 35
    for name, row in rows.items():
        is_refined = "adaptive" in name or "levels" in name
        plain = rows["mhd" if name.startswith("mhd") else "hydro"]
        if is_refined:
            plain = rows[name.removesuffix("_gravity")]
        ratio = float(row["ns_per_cell"]) / float(plain["ns_per_cell"])
        assert float(row["over_plain"]) == pytest.approx(ratio, rel=2e-3)
        if is_refined:
            continue
        assert float(row["million_updates"]) == pytest.approx(40 * 16**3 / 1e6, rel=1e-3)
        assert int(row["history_rows"]) == (41 if name.endswith("_sums") else 5)


def test_the_physics_study_carries_its_jobs_with_it(run):
    rows = physics_rows(run, "--rows", "jobs")
    jobs = sorted((INPUTS / "jobs").glob("*.yaml"))
    assert list(rows) == [job.stem for job in jobs]
    for job in jobs:
        assert (run.folder / "tables/physics_inputs/jobs" / job.name).read_text() == job.read_text()
    on_its_own = run(
        INPUTS / "jobs/two_phases.yaml", {"mesh.cells": [16] * 3, "time.max_steps": 40}
    )
    assert int(rows["two_phases"]["history_rows"]) == len(on_its_own.history["step"])


def test_chosen_rows_bring_only_the_plain_step_that_they_need(run):
    assert list(physics_rows(run, "--rows", "cluster,mhd_all")) == ["mhd", "mhd_all", "cluster"]


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["lunch"], 2, "launch, sweep"),
        (["physics", "--rows", "jett"], 2, "Did you mean `jet`?"),
        (["physics", "--rows", "cooling", "--equations", "mhd"], 2, "leaves none"),
        (["speed", "--rows", "jet"], 2, "only the study `physics`"),
        (["launch", "--cells", "100"], 2, "nearest is 96"),
        (["launch", "--cells", "8192"], 4, "Use --cells"),
    ],
)
def test_a_bad_choice_is_refused_with_the_good_ones(run, words, status, said):
    assert said in bench(run, *words, status=status).stderr
