"""A checkpoint that was edited, and its checksums made right, ends a run with a clear error."""

import struct
import zlib

import h5py
import pytest

from small_problems import blast

HEADER_BYTES = 512
PROBLEM = blast(2, levels=2) | {"time": {"end": 1, "max_steps": 2, "stepping": "local"}}


def forge(path, dataset, where, value):
    with h5py.File(path) as file:
        values, offset = file[dataset][...], file[dataset].id.get_offset()
        state_offset, leaves = file["state"].id.get_offset(), len(file["leaves"])
        state_end = state_offset + file["state"].nbytes
    values[where] = value
    data = bytearray(path.read_bytes())
    data[offset : offset + values.nbytes] = values.tobytes()
    size = (state_end - state_offset) // leaves
    starts = range(state_offset, state_end, size)
    states = sum(zlib.crc32(data[at : at + size], leaf) for leaf, at in enumerate(starts))
    rest = zlib.crc32(data[HEADER_BYTES:state_offset] + data[state_end:])
    struct.pack_into("<QQ", data, 40, states, rest)
    struct.pack_into("<Q", data, 16, 0)
    struct.pack_into("<Q", data, 16, zlib.crc32(data[:HEADER_BYTES]))
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("dataset", "where", "value", "cause"),
    [
        ("leaves", (0, 1), 2**40, "leaf 0 is [1099511627776, 0, 0]"),
        ("leaves", (3, 0), 60, "leaf 3 is on level 60"),
        ("rates", 5, float("nan"), "has the rate nan"),
    ],
)
def test_nonsense_is_refused_by_a_restart_and_as_initial_state(run, dataset, where, value, cause):
    checkpoint = run(PROBLEM).checkpoints[-1]
    forge(checkpoint, dataset, where, value)
    resumed = run(PROBLEM, {"time.max_steps": 4}, flags=["--restart", checkpoint], status=5)
    started = run(PROBLEM | {"initial": {"file": str(checkpoint)}}, status=5)
    for refused in (resumed, started):
        assert checkpoint.name in refused.stderr and cause in refused.stderr


@pytest.mark.parametrize("value", [float("nan"), -1.0])
def test_an_impossible_state_is_a_numerical_failure(run, value):
    checkpoint = run(PROBLEM).checkpoints[-1]
    forge(checkpoint, "state", 0, value)
    resumed = run(PROBLEM, {"time.max_steps": 4}, flags=["--restart", checkpoint], status=3)
    assert "density" in resumed.stderr


def test_rates_of_zero_give_one_step_to_the_end(run):
    uniform = PROBLEM | {"initial": {"density": 1, "pressure": 1}, "output": {}}
    checkpoint = run(uniform).checkpoints[-1]
    forge(checkpoint, "rates", slice(None), 0)
    resumed = run(uniform, {"time.max_steps": 4}, flags=["--restart", checkpoint])
    assert (resumed.last.step, resumed.last.time) == (3, 1)
