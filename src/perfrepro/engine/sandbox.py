"""The sandbox of a block whose code came from an issue."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from perfrepro.environments.readable import installed_at, libraries_in, readable
from perfrepro.errors import InputError
from perfrepro.model.conditions import Sandbox
from perfrepro.model.environment import Environment
from perfrepro.model.facts import Missed
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.endings import Barrier, MetTheSandbox
from perfrepro.spawn import policy as limits
from perfrepro.spawn.kernel import this_kernel
from perfrepro.spawn.policy import Met, Policy

_DENIED = re.compile(r"Permission denied|Operation not permitted|PermissionError", re.I)
# What libraries look for there is no data of a script's.
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/run", "/var", "/usr", "/lib")
_PATH = re.compile(r"""(?<![\w.:/])/[^\s'":]+""")


def left_open() -> Iterator[str]:
    """What this host cannot close."""
    kernel = this_kernel()
    if not kernel.landlock:
        yield "your files and your other processes' variables, as this kernel has no Landlock"
    if not kernel.filters:
        yield "the network, as seccomp filters are not allowed here"
    if not kernel.supervises:
        things = ["your files' modes and dates", "other processes' priorities and limits"]
        for abi, thing in (
            (limits.TRUNCATING_ABI, "your files' lengths"),
            (limits.SIGNALS_ABI, "signals to other processes"),
            (limits.SOCKETS_ABI, "your Unix sockets"),
        ):
            if kernel.landlock < abi:
                things.append(thing)
        yield f"{', '.join(things)}, as no seccomp listener can be had here"
    ours = (tempfile.gettempdir(), os.environ.get("PERFREPRO_CACHE", ""), Path.cwd())
    if any(
        Path(path).resolve().is_relative_to(Path(limits.SHARED_MEMORY).resolve()) for path in ours
    ):
        yield "perfrepro's own files, as TMPDIR, the cache or this folder lies in /dev/shm"


def require_closed(sandbox: Sandbox) -> None:
    """Raises unless code from an issue may run on this host."""
    if not (sandbox.off or sandbox.allow_partial) and (found := "; nor from ".join(left_open())):
        raise InputError(
            f"nothing was run: this host cannot keep an issue's code from {found}. "
            "To run it with that left open, add --allow-partial-sandbox"
        )


def _load_gpu_driver() -> None:
    """CUDA does this on first use, with a set-uid program that cannot work in a sandbox."""
    if not os.path.exists("/dev/nvidia-uvm") and (program := shutil.which("nvidia-modprobe")):
        subprocess.run([program, "-u", "-c=0"], capture_output=True)


def _tools(variables: Mapping[str, str]) -> Iterator[str]:
    """What the user's variables bring from outside the system, as a cluster's modules do."""
    yield from libraries_in(variables.get("LD_LIBRARY_PATH", ""))
    yield from filter(os.path.isfile, re.findall(r"/[^\s:]+", variables.get("LD_PRELOAD", "")))
    for name in (variables.get("CC", "gcc"), variables.get("CXX", "g++")):
        if program := shutil.which(name, path=variables["PATH"]):
            yield from installed_at(os.path.dirname(os.path.dirname(os.path.realpath(program))))
    for name in ("CUDA_HOME", "CUDA_PATH"):
        if os.path.isabs(folder := variables.get(name, "")):
            yield from (*installed_at(folder), f"{folder}/nvvm", f"{folder}/targets")


class Confinement:
    def __init__(self, sandbox: Sandbox, scratch: Path, has_gpu: bool) -> None:
        require_closed(sandbox)
        self._sandbox, self._home = sandbox, scratch / "home"
        self._home.mkdir()
        for path in sorted(map(Path, sandbox.allow_read)):
            self._show_at_home(path)
        if has_gpu:
            _load_gpu_driver()

    def _show_at_home(self, path: Path) -> None:
        """So that `~/data` is found where the user allowed it."""
        if Path.home().is_relative_to(path):
            for entry in Path.home().glob("[!.]*"):  # libraries write to the hidden ones
                self._show_at_home(entry)
        elif path.is_relative_to(Path.home()):
            link = self._home / path.relative_to(Path.home())
            if not os.path.lexists(link) and link.parent.resolve().is_relative_to(self._home):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(path)

    def variables(self, environment: Environment) -> dict[str, str]:
        # torch asks for the user's name, which on a cluster only a daemon knows.
        found = {"HOME": str(self._home), "USER": "sandbox"}
        found["JOBLIB_TEMP_FOLDER"] = found["HOME"]  # it needs a folder that it can list
        if user_base := readable(environment).user_base:
            found["PYTHONUSERBASE"] = user_base
        return found

    def policy(
        self,
        environment: Environment,
        variables: Mapping[str, str],
        folders: Sequence[Path],
        read: Sequence[Path],
        written: Sequence[Path],
        gpu: bool,
    ) -> Policy:
        """`variables` are the user's, without the case's, which must not widen what it reads."""
        own = readable(environment)
        return Policy(
            this_kernel(),
            folders=tuple(map(str, (*folders, self._home))),
            read=(*own.paths, *_tools(variables), *map(str, read), *self._sandbox.allow_read),
            listed=own.listed,
            written=tuple(map(str, written)),
            network=self._sandbox.allow_network,
            gpu=gpu,
            most_tasks=max(limits.MOST_TASKS, limits.TASKS_PER_CORE * len(os.sched_getaffinity(0))),
        )

    def missed(self, tried: Iterable[Missed], environment: Environment) -> Iterator[Missed]:
        """Of what a sample tried in vain, that which it might have had without the sandbox."""
        own = readable(environment)
        allowed = (*own.paths, *own.listed, *self._sandbox.allow_read)
        for one in tried:
            path = Path(one.path)
            if path.is_relative_to(self._home):
                below = path.relative_to(self._home)
                if one.written or str(below).startswith("."):  # libraries' settings and caches
                    continue
                path, one = Path.home() / below, replace(one, path=f"~/{below}")
            others = (str(self._home.parent), *_SYSTEM, *(() if one.written else allowed))
            is_there = os.path.exists(path.parent if one.written else path)
            if (is_there or one.listed) and not any(map(path.is_relative_to, others)):
                yield replace(one, is_there=is_there)

    def explained(
        self, error: Reason, met: Collection[Met], missed: Sequence[Missed], last_words: str
    ) -> Reason:
        """With what it was denied, if it may have failed only because it was confined."""
        if caps := sorted(set(met) - {Met.NETWORK}):
            return MetTheSandbox(error, Barrier(caps[0].value))
        denied = [one for one in missed if one.is_there]
        # Of native code and of children, only their words tell.
        lines = [line for line in last_words.splitlines() if _DENIED.search(line)]
        named = _PATH.findall(lines[-1]) if lines else []
        if Met.NETWORK in met and not (denied or named):
            return MetTheSandbox(error, Barrier.NETWORK)
        if denied:
            barrier = Barrier.WRITING if denied[-1].written else Barrier.READING
            return MetTheSandbox(error, barrier, denied[-1].path)
        return MetTheSandbox(error, Barrier.FILE, *named[-1:]) if lines else error
