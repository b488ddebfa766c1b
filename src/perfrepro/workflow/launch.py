"""Starts Snakemake, and the processes of its jobs."""

import functools
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

from perfrepro import bundle
from perfrepro.errors import InputError
from perfrepro.lifetime import die_with_parent
from perfrepro.model.progress import Say

INTERRUPTED = 128 + signal.SIGINT  # Snakemake has then said so


def find_profile(name: str) -> Path:
    for folder in (Path(name), Path("profiles", name), bundle.ROOT / "profiles" / name):
        if any(folder.glob("*.yaml")):
            return folder.absolute()
    raise InputError(f"{name}: is not a folder with a Snakemake profile")


def require_plain_path() -> None:
    if " " in sys.executable:
        raise InputError(
            f"{sys.executable}: Snakemake cannot start cluster jobs from a path with a "
            "space; install perfrepro under one without"
        )


def snakemake_command(snakefile: str, out: Path, profile: Path | None) -> list[str]:
    return [
        *(sys.executable, "-P", "-m", "snakemake", f"--directory={out.absolute()}"),
        f"--snakefile={bundle.ROOT / 'workflow' / snakefile}",
        f"--workflow-profile={bundle.ROOT / 'profiles/default'}",
        f"--profile={profile}" if profile else "--cores=all",
        *("--quiet", "rules", "progress", "host"),
    ]


def job_command() -> list[str]:
    """It takes its job on standard input, and dies with this process."""
    return [sys.executable, "-P", "-m", "perfrepro.workflow", str(os.getpid())]


def _relay(lines: Iterable[str], say: Say) -> None:
    for line in lines:
        say(line.rstrip("\n"))


def run_snakemake(command: Sequence[str], say: Say, secrets: dict[str, str] | None = None) -> int:
    """`secrets` are variables that this process has taken out of its own."""
    tie = functools.partial(die_with_parent, os.getpid())
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE if sys.stderr.isatty() else sys.stderr,
        stderr=subprocess.STDOUT,
        errors="replace",
        preexec_fn=tie,
        env=os.environ | (secrets or {}),
    ) as process:
        relay = threading.Thread(target=_relay, args=(process.stdout or (), say), daemon=True)
        relay.start()
        try:
            return process.wait()
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            process.send_signal(signal.SIGINT)  # a signal to this process alone does not reach it
            if process.wait() != INTERRUPTED:  # it may have cluster jobs to cancel
                raise
            return INTERRUPTED
        finally:
            relay.join()
