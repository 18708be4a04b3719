"""The fixture that runs the program, and the switch for tests that need many GiB."""

from pathlib import Path

import pytest

from harness import Runner


@pytest.fixture
def run(tmp_path: Path) -> Runner:
    """run(problem, overrides, ranks=, threads=, flags=, output=, status=) gives the Outputs."""
    return Runner(tmp_path)


@pytest.fixture(params=["linear", "parabolic"])
def each_scheme(request: pytest.FixtureRequest, run: Runner) -> None:
    """Makes all of a test's runs with one reconstruction, and then with the other."""
    run.always = {"solver.reconstruction": request.param}


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "large: needs many GiB or minutes; runs only with -m large")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if "large" in config.getoption("markexpr"):
        return
    for item in items:
        if item.get_closest_marker("large"):
            item.add_marker(pytest.mark.skip(reason="needs many GiB or minutes; run with -m large"))
