"""`dispatch keys` describes the keys of a problem file."""

import re

import yaml


def entries(run, *prefix):
    """The lines under each key, with single spaces."""
    blocks = re.findall(r"^(\S+)\n((?:  .*\n)+)", run.program(["keys", *prefix]).stdout, re.M)
    return {key: [" ".join(line.split()) for line in text.splitlines()] for key, text in blocks}


def test_an_entry_gives_its_kind_units_default_needs_and_restart_rule(run):
    (lines,) = entries(run, "physics.gravity").values()
    assert lines[1:] == [
        "takes: a list of 3, each a formula",
        "in units: an acceleration (cm/s^2)",
        "default: 0 for each entry",
        "needs: a gas",
        "restart: may change",
    ]


def test_what_differs_between_equations_is_given_for_each(run):
    lines = entries(run, "solver")["solver.riemann"]
    assert "default: hllc (hydro, hydro with sound_speed)" in lines
    assert "default: hlld (mhd, mhd with sound_speed)" in lines
    assert "equations: heat" in entries(run, "physics.diff")["physics.diffusivity"]


def test_a_run_records_the_defaults_that_are_printed(run):
    initial = {"density": 1, "pressure": 1}
    outputs = run({"mesh": {"cells": [16, 16, 16]}, "initial": initial, "time": {"end": 0}})
    resolved = yaml.load((outputs.directory / "problem.yaml").read_text(), yaml.BaseLoader)
    printed = entries(run)
    assert len(resolved["scheduler"]) == 3
    for key, value in resolved["scheduler"].items():
        assert ["default:", value] in (line.split()[:2] for line in printed[f"scheduler.{key}"])


def test_a_prefix_that_no_key_has_is_refused_with_the_nearest(run):
    assert "Did you mean `solver.cfl`?" in run.program(["keys", "solver.clf"], status=2).stderr
