"""`dispatch schema` for editors, and the YAML that they help to write."""

import json

import pytest
import yaml

from harness import INPUTS
from small_problems import blast

jsonschema = pytest.importorskip("jsonschema")


@pytest.fixture
def validator(run):
    schema = json.loads(run.program(["schema"]).stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_it_accepts_every_shipped_problem_and_what_runs_resolve_them_to(run, validator):
    files = sorted(INPUTS.rglob("*.yaml"))
    files.append(run("wind_bubble.yaml", {"time.max_steps": 0}).directory / "problem.yaml")
    for file in files:
        assert [
            error.message for error in validator.iter_errors(yaml.safe_load(file.read_text()))
        ] == [], file
    assert validator.is_valid(blast() | {"solver": {"riemann": "HLLD", "dual_energy": "True"}})


@pytest.mark.parametrize(
    "slip",
    [
        {"mseh": {}},
        {"mesh": {"boundry": "outflow"}},
        {"mesh": {"boundary": "outlfow"}},
        {"mesh": {"boundary": {"x": [{"densty": 1}, "outflow"]}}},
        {"initial": {"densty": 1}},
        {"initial": {"velocity": [1, 0]}},
        {"physics": {"scalars": ["dye"], "cooling": {"flor": 1}}},
        {"output": {"images": [{"slise": "density"}]}},
        {"tables": {"f": {"row": []}}},
    ],
    ids=str,
)
def test_it_rejects_a_slip(validator, slip):
    assert not validator.is_valid(blast() | slip)


def test_it_explains_every_key(run, validator):
    def descriptions(part):
        if isinstance(part, dict) and isinstance(part.get("description"), str):
            yield part["description"]
        for child in (
            part.values() if isinstance(part, dict) else part if isinstance(part, list) else []
        ):
            yield from descriptions(child)

    text = "\n".join(descriptions(validator.schema))
    lines = run.program(["keys"]).stdout.splitlines()
    meanings = [line.split(None, 1)[1] for line in lines if line.startswith("  meaning:")]
    assert len(meanings) > 150
    assert [meaning for meaning in meanings if meaning.rsplit(". (", 1)[0] not in text] == []


def test_merge_keys_give_way_to_own_keys_and_to_earlier_ones(run):
    file = run.folder / "merged.yaml"
    file.write_text("""
initial: &gas {density: 2, pressure: 3}
mesh:
  cells: [16]
  boundary:
    x:
      - &fast {pressure: 5, <<: *gas, velocity: [1, 0, 0]}
      - {<<: [*gas, *fast]}
time: {end: 0}
""")
    resolved = yaml.safe_load((run(file).directory / "problem.yaml").read_text())
    assert [
        [side[key] for key in ("density", "pressure", "velocity")]
        for side in resolved["mesh"]["boundary"]["x"]
    ] == [[2, 5, [1, 0, 0]], [2, 3, [1, 0, 0]]]
    file.write_text("mesh:\n  <<: 3\n")
    assert "merged.yaml:2: `<<` merges maps" in run(file, status=2).stderr


@pytest.mark.parametrize("levels", [0, 1])
def test_fewer_levels_for_a_quick_try_lower_the_deeper_ones(run, levels):
    problem = blast(levels=3)
    problem["refinement"]["criteria"][0]["max_level"] = 3
    problem["refinement"]["regions"] = [{"lower": [0, 0], "upper": [0.1, 0.1], "level": 2}]
    problem["output"]["spectra"] = [{"value": "density", "level": 2}]
    outputs = run(problem, {"refinement.levels": levels, "time.max_steps": 1})
    assert outputs.last.levels.max() == levels
    assert run(outputs.directory / "problem.yaml").last.levels.max() == levels
    problem["refinement"]["levels"] = 1
    assert "Lower this, or raise that" in run(problem, status=2).stderr
