"""A real one-node SLURM, from Debian's packages."""

import contextlib
import os
import socket
import stat
import subprocess
import tempfile
from pathlib import Path

from making import wait_until

SETTINGS = Path("/etc/slurm")


class AlreadyConfigured(Exception):
    pass


def ask(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout.strip()


def _configuration(folder):
    name = socket.gethostname().partition(".")[0]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{name}(127.0.0.1)",
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "SlurmUser": "root",
        "AuthInfo": f"socket={folder}/munge.socket",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core",
        "SlurmdParameters": "config_overrides",
        "MpiDefault": "none",
        "GresTypes": "gpu",
        "KillWait": "2",
        "StateSaveLocation": f"{folder}/state",
        "SlurmdSpoolDir": f"{folder}/spool",
        "SlurmctldPidFile": f"{folder}/slurmctld.pid",
        "SlurmdPidFile": f"{folder}/slurmd.pid",
        "NodeName": f"{name} NodeAddr=127.0.0.1 CPUs=4 RealMemory={max(memory, 16000)} Gres=gpu:1",
        "PartitionName": f"test Nodes={name} Default=YES\n"
        f"PartitionName=urgent Nodes={name} PriorityTier=2",
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "CANCEL",
    }
    return {
        "slurm.conf": "".join(f"{key}={value}\n" for key, value in settings.items()),
        "gres.conf": f"Name=gpu File={folder}/gpu0\n",
    }


def _stop(process):
    process.terminate()
    process.wait(60)


def _cancel_all():
    ask("scancel", "--user=root")
    wait_until(lambda: not ask("squeue", "--noheader"))


@contextlib.contextmanager
def one_node(settings=SETTINGS):
    if os.environ.get("SLURM_CONF") or any(
        os.path.lexists(settings / n) for n in ("slurm.conf", "gres.conf")
    ):
        raise AlreadyConfigured("this machine has a SLURM configuration, which is left alone")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "key").chmod(0o600)
        os.mknod(folder / "gpu0", stat.S_IFCHR | 0o666, os.makedev(1, 3))
        for name, text in _configuration(folder).items():
            (folder / name).write_text(text)
            (settings / name).symlink_to(folder / name)
            stack.callback((settings / name).unlink)
        files = {
            "socket": "munge.socket",
            "key-file": "key",
            "pid-file": "pid",
            "seed-file": "seed",
        }
        munge = [
            "munged",
            "--foreground",
            "--force",
            *(f"--{k}={folder / v}" for k, v in files.items()),
        ]
        for daemon, *options in (munge, ["slurmctld", "-D"], ["slurmd", "-D"]):
            stack.callback(_stop, subprocess.Popen([f"/usr/sbin/{daemon}", *options]))
            wait_until((folder / "munge.socket").exists)
        wait_until(lambda: ask("sinfo", "--noheader", "--format=%t") == "idle")
        stack.callback(_cancel_all)
        yield
