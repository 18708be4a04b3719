import itertools

import pytest

from check_includes import violations

HEIGHT = {"patches": 0, "physics": 1, "scheduler": 1, "io": 2, "src": 3}


def check(root, folder, line):
    source = root / folder / "part" / "kernel.cu"
    source.parent.mkdir(parents=True)
    source.write_text(f"#include <sys/types.h>\n{line}\n")
    return violations(root)


@pytest.mark.parametrize(("folder", "included"), list(itertools.product(HEIGHT, repeat=2)))
def test_a_folder_includes_only_itself_and_those_below(tmp_path, folder, included):
    found = check(tmp_path, folder, f'#include "{included}/header.hpp"')
    allowed = folder == included or HEIGHT[included] < HEIGHT[folder]
    places = [message.split(": ")[0] for message in found]
    assert places == ([] if allowed else [f"{folder}/part/kernel.cu:2"])


@pytest.mark.parametrize(
    "line",
    ["#include <io/a.hpp>", ' #  include "../../io/a.hpp"', '#include "tests/unit/a.hpp"'],
)
def test_other_spellings_are_caught(tmp_path, line):
    assert len(check(tmp_path, "physics", line)) == 1
