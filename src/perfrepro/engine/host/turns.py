"""Blocks take turns at what they use: a GPU, and a set of cores.

Each of those has a lock, and a second one for whoever is next. A block that sees the second taken
gives way between two rounds, and queues up behind.
"""

import contextlib
import os
import pwd
import re
import time
from collections.abc import Iterator, Sequence
from io import FileIO
from pathlib import Path

from perfrepro.engine.host import load
from perfrepro.engine.host.gpu import Gpu
from perfrepro.engine.host.machine import siblings
from perfrepro.files import acquire, locked
from perfrepro.spawn.procfs import system_file

# For all users and runs of a node. Not under TMPDIR, which may differ from job to job.
FOLDER = Path("/tmp/perfrepro-turns")
_LEAST_TURN = 30.0  # seconds, of a block that had to wait for it


class _Waiting:
    """This process's time in queues."""

    seconds = 0.0
    since: float | None = None


def working_time() -> float:
    """A monotonic clock that stands still while this process waits for a turn."""
    return (_Waiting.since or time.monotonic()) - _Waiting.seconds


def _described(pid: str) -> str:
    words = system_file(f"/proc/{pid}/cmdline").split("\0")
    start = next((i for i, word in enumerate(words) if "perfrepro" in os.path.basename(word)), 0)
    command = " ".join([os.path.basename(words[start]), *words[start + 1 :]]).strip()
    about = f"process {pid}"
    with contextlib.suppress(OSError, KeyError):
        about += f" of {pwd.getpwuid(os.stat(f'/proc/{pid}').st_uid).pw_name}"
        about += f" in {os.readlink(f'/proc/{pid}/cwd')}"
    return "".join(c if c.isprintable() else " " for c in f"{about}: {command[:150]}")


def _holders(lock: int) -> list[str]:
    """The kernel knows who holds a lock, unless that process is in another container."""
    pattern = rf"(?m)^\d+: FLOCK +\w+ +\w+ +([1-9]\d*) \w+:\w+:{lock} "
    return re.findall(pattern, system_file("/proc/locks"))


def _file(name: str) -> Path:
    with contextlib.suppress(FileExistsError):
        FOLDER.mkdir()
        FOLDER.chmod(0o1777)
    return FOLDER / name


def _is_taken(name: str) -> bool:
    with contextlib.suppress(BlockingIOError), locked(_file(name)):
        return False
    return True


def _queue_for(path: Path, what: str) -> FileIO:
    def begin() -> str:
        _Waiting.since = time.monotonic()
        holders = map(_described, _holders(path.stat().st_ino))
        held = "; ".join(holders)  # none if it has just let go, or runs in another container
        return f"waiting for {what}" + f", which is held by {held}" * bool(held)

    try:
        return acquire(path, waiting=begin)
    finally:
        if _Waiting.since:
            _Waiting.seconds, _Waiting.since = time.monotonic() - working_time(), None


def _free_first(ranked: Sequence[int], count: int) -> list[int]:
    """Free ones, with a physical core to themselves where that can be."""
    taken = {core for core in ranked if _is_taken(f"core-{core}")}
    places = {core: sorted(siblings(core) & {*ranked}).index(core) for core in ranked}
    best = sorted(ranked, key=lambda c: (c in taken, bool(siblings(c) & taken), places[c]))
    return sorted(best[:count])


class Turn:
    def __init__(self, threads: int, gpus: Sequence[Gpu]) -> None:
        """Takes one of `gpus`, if there are any."""
        self._held: list[FileIO] = []
        self._until = 0.0
        ranked = load.idlest_first(threads)
        self._has_room = min(threads, len(ranked)) * 2 <= (os.cpu_count() or 1)
        self._let_heavy_work_end(not self._has_room)
        try:
            self._choose(ranked, threads, gpus)
            self._take()
        except BaseException:
            self.close()
            raise

    def _choose(self, ranked: Sequence[int], threads: int, gpus: Sequence[Gpu]) -> None:
        with locked(_file("choosing"), waiting=""):
            free = (gpu for gpu in gpus if not _is_taken(gpu.uuid.replace("/", "-")))
            self.gpu = next(free, gpus[0]) if gpus else None
            self.cores = _free_first(ranked, threads)
            # One order for all, so that no two wait for each other.
            self._names = [self.gpu.uuid.replace("/", "-")] if self.gpu else []
            self._names += [f"core-{core}" for core in self.cores]
            if not any(_is_taken(name + end) for name in self._names for end in ("", ".next")):
                self._take_own()

    @property
    def locks(self) -> list[int]:
        """A sample holds them too, in case it outlives this process."""
        return [file.fileno() for file in self._held]

    def _take_own(self) -> None:
        for name in self._names:
            what = f"the turn to measure on {name.replace('core-', 'core ')}"
            with _queue_for(_file(f"{name}.next"), f"a place in the queue for {what}"):
                self._held.append(_queue_for(_file(name), what))

    def _take(self) -> None:
        waited = _Waiting.seconds
        if not self._held:
            self._take_own()
        self._until = time.monotonic() + _LEAST_TURN * (_Waiting.seconds > waited)

    def _let_heavy_work_end(self, is_wanted: bool) -> None:
        if is_wanted:
            _queue_for(_file("heavy-work"), "the end of a build or a report").close()

    def give_way(self, was_disturbed: bool) -> None:
        """Call between rounds. A build is waited for, unless it seems to have cores to itself."""
        wants_quiet = (was_disturbed or not self._has_room) and _is_taken("heavy-work")
        is_over = time.monotonic() >= self._until
        if wants_quiet or (is_over and any(_is_taken(f"{name}.next") for name in self._names)):
            self.close()
            self._let_heavy_work_end(wants_quiet)
            self._take()

    def has_company(self) -> bool:
        """Whether another block is measuring on this machine."""
        cores = {path.name for path in FOLDER.glob("core-*") if not path.suffix}
        with locked(_file("choosing"), waiting=""):  # or looking would pass for holding
            return any(map(_is_taken, cores - {*self._names}))

    def close(self) -> None:
        while self._held:
            self._held.pop().close()


@contextlib.contextmanager
def heavy_work() -> Iterator[None]:
    """For heavy work that is no measuring. It starts at once, and blocks wait after their round."""
    with locked(_file("heavy-work"), shared=True, waiting=""):
        yield
