"""A Slurm cluster of one node that lives in a folder, and listens on this host alone."""

import os
import re
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import PROGRAM, ROOT, environment

CONFIGURATION = """
ClusterName=private
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket,cred_expire=5
SlurmUser=root
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
KillWait=5
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:4
PartitionName=all Nodes=ALL Default=YES
"""


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "Slurm took too long"
        time.sleep(0.2)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Slurm:
    def __init__(self, folder):
        self.environment = environment(
            extra={"SLURM_CONF": str(folder / "slurm.conf"), "DISPATCH": str(PROGRAM)}
        )

    def __call__(self, *words, env=None, cwd=None):
        return subprocess.run(
            list(map(str, words)),
            env=self.environment | (env or {}),
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def submit(self, folder, arguments, options=(), env=None):
        """Queues tools/job.slurm, with its log in `folder`. Returns the job's number."""
        words = ["--parsable", "--cpus-per-task=1", "--output=log", *options]
        done = self("sbatch", *words, ROOT / "tools" / "job.slurm", *arguments, env=env, cwd=folder)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def job(self, number):
        return dict(re.findall(r"(\w+)=(\S*)", self("scontrol", "show", "job", number).stdout))

    def outcome(self, number):
        """Waits for the end of the whole chain."""
        waiting = ("PENDING", "RUNNING", "COMPLETING", "REQUEUED")
        return wait_for(lambda: (job := self.job(number))["JobState"] not in waiting and job)


@contextmanager
def private_slurm(folder: Path):
    """Its four GPUs are stand-ins, which no program can use."""
    host = socket.gethostname().split(".")[0]
    ports = (free_port(), free_port())
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, ports=ports, folder=folder))
    (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-3]\n")
    for n in range(4):
        (folder / f"gpu{n}").touch()
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
    munge = [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]
    slurm = Slurm(folder)
    with ExitStack() as daemons:

        def start(*words):
            log = daemons.enter_context((folder / f"{words[0]}.log").open("w"))
            daemon = subprocess.Popen(words, env=slurm.environment, stdout=log, stderr=log)
            daemons.enter_context(daemon)
            daemons.callback(daemon.terminate)

        start("munged", "--foreground", "--force", *munge)
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: "idle" in slurm("sinfo").stdout, 30)
        try:
            yield slurm
        finally:
            slurm("scancel", "--partition=all")
            wait_for(lambda: not slurm("squeue", "--noheader").stdout)
