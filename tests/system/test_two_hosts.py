"""A run over TCP between two network namespaces with their own host names. Needs root, and `ip`."""

import os
import shutil
import subprocess

import pytest

from harness import DEVICE, MPIRUN, PROGRAM, TIMEOUT, environment
from results import differing_results
from small_problems import blast

pytestmark = [
    pytest.mark.large,
    pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("ip"), reason="root, iproute2"),
]

ADDRESSES = ("10.77.0.1", "10.77.0.2")
# In place of ssh. The namespaces have no route but to each other.
REMOTE_SHELL = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
host={prefix}${{1##*.}}
shift
exec ip netns exec $host unshare --uts sh -c "hostname $host; $*"
"""


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


@pytest.fixture
def hosts():
    names = [f"dispatch{os.getpid()}-{n}" for n in (1, 2)]
    try:
        for name in names:
            ip(f"netns add {name}")
        ip(f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}")
        for name, address in zip(names, ADDRESSES, strict=True):
            ip(f"-n {name} address add {address}/24 dev wire")
            ip(f"-n {name} link set wire up")
            ip(f"-n {name} link set lo up")
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def bytes_sent(host):
    words = ["ip", "netns", "exec", host, "cat", "/proc/net/dev"]
    (line,) = (row for row in subprocess.check_output(words).splitlines() if b"wire" in row)
    return int(line.split(b":")[1].split()[8])


def test_two_hosts_change_no_bit(run, hosts):
    problem, directory = blast(2, "mhd", levels=2), run.new_directory()
    shell = run.folder / "remote_shell"
    shell.write_text(REMOTE_SHELL.format(prefix=hosts[0][:-1]))
    shell.chmod(0o755)
    settings = {
        "OMPI_MCA_plm_rsh_agent": str(shell),
        "OMPI_MCA_btl": "self,vader,tcp",
        "HYDRA_LAUNCHER": "ssh",
        "HYDRA_LAUNCHER_EXEC": str(shell),
        "HYDRA_IFACE": "wire",
    }
    launch = [*MPIRUN, "-host", ",".join(f"{address}:2" for address in ADDRESSES), "-n", "4"]
    words = [*launch, PROGRAM, *run.arguments(problem, {}, directory)]
    done = subprocess.run(
        [shell, ADDRESSES[0], *map(str, words)],
        env=environment(extra=settings),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert differing_results(run(problem).directory, directory) == []
    assert bytes_sent(hosts[1]) > 1e6
    if DEVICE == "gpu":
        assert all(f"on {host}" in done.stdout for host in hosts)
