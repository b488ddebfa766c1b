"""Runs the probe in child processes, which may run in slices."""

import contextlib
import mmap
import os
import resource
import select
import signal
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from perfrepro import deadline
from perfrepro.engine.capture import Capture
from perfrepro.spawn.policy import Met, Policy
from perfrepro.spawn.process_tree import newest_process, process_tree
from perfrepro.spawn.start import Started, start

PROBE = Path(__file__).parent.parent / "probe"
_TAIL_BYTES = 8000
_LOOK_SECONDS = 0.5
_GRACE_SECONDS = 10
_PAUSED, _GROUP, _ORIGIN, _IMPORTING = range(4)  # the numbers of `probe/pauses.py`


@dataclass(frozen=True)
class Launch:
    interpreter: str
    request: Path  # its folder also holds what `probe/slices.py` and `probe/pauses.py` open
    folder: Path
    variables: dict[str, str]
    limit: float  # seconds, without pauses
    keep: Sequence[int]  # locks that stay held until the child is gone, even if we die first
    look: Callable[[int], None] | None = None
    policy: Policy | None = None
    entry: str = "__main__.py"


@dataclass(frozen=True)
class Ended:
    status: int
    wall: float  # without pauses; time beside other children is divided among them
    stopped_at: float | None  # on the monotonic clock, if the time limit struck
    usage: resource.struct_rusage
    stdout: Capture
    stderr: Capture
    tail: str  # of both, as a terminal would show them
    met: frozenset[Met] = frozenset()
    peak_memory: int = 0


def channels(request: Path) -> list[Path]:
    """The files through which a probe that runs in slices talks with the run."""
    return [request.with_name(name) for name in ("pauses", "resumes", "page")]


def _pipe(path: Path) -> int:
    os.mkfifo(path)
    return os.open(path, os.O_RDWR)


def _page(path: Path) -> "memoryview[float]":
    path.write_bytes(bytes(4 * 8))
    with path.open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("d")


def _signal(groups: Iterable[int], number: int) -> None:
    for group in groups:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


class Child:
    """Starts at its first `resume`. While it is paused, all its processes are frozen."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._process: Started | None = None
        pauses, resumes, page = channels(launch.request)
        self._pauses, self._resumes, self._page = _pipe(pauses), _pipe(resumes), _page(page)
        self._groups: set[int] = set()  # those that the last pause froze
        self._newest = ""  # the machine's newest process, when those were looked for
        self._frozen_at: float | None = None  # set in a pause that it did not ask for
        self._stdout, self._stderr = Capture(), Capture()
        self._open: dict[int, Capture] = {}
        self._tail = b""
        self._wall = self._worked = self._next_look = 0.0
        self._stopped_at: float | None = None
        self.ran = 0.0  # seconds, without pauses
        self.slices = 0
        self.calls = 0  # made before its last pause
        self.ended: Ended | None = None

    @property
    def session(self) -> int:
        return self._process.pid if self._process else 0

    @property
    def is_importing(self) -> bool:
        return bool(self._page[_IMPORTING])

    @property
    def descriptors(self) -> tuple[int, ...]:
        return *self._open, self._pauses

    def _is_own(self, group: int) -> bool:
        """The sample names its group, and a stranger's code could name any."""
        with contextlib.suppress(OSError, OverflowError):
            return group > 0 and os.getsid(group) == self.session
        return False

    def _freeze(self, worker_group: int) -> None:
        """The search for helpers that left the worker's group takes time, so it comes second."""
        if not self._is_own(worker_group):
            return
        _signal([worker_group, *self._groups], signal.SIGSTOP)
        if (newest := newest_process()) != self._newest or not newest:
            groups = {process.group for process in process_tree([self.session])} - {self.session}
            self._groups, self._newest = groups | {worker_group}, newest
            _signal(self._groups, signal.SIGSTOP)

    def freeze(self) -> None:
        """Of a script, at any moment after its probe has started."""
        if group := int(self._page[_GROUP]):
            self._frozen_at = time.monotonic()
            self._freeze(group)

    def state(self) -> tuple[float, bool]:
        """Of a script: its seconds of work, or infinity at its end; and whether it is importing.

        The time of an import that is under way is not known yet, so the seconds are those before.
        """
        paused, _, origin, importing = self._page
        if origin and not importing:
            self._worked = (self._frozen_at or time.monotonic()) - paused - origin
        return self._worked, not origin or (bool(importing) and origin > 0)

    def resume(self) -> None:
        self.slices += 1
        if self._process:
            if self._frozen_at:
                self._page[_PAUSED] += time.monotonic() - self._frozen_at
            else:
                os.write(self._resumes, b".")
            self._frozen_at = None
            _signal(self._groups, signal.SIGCONT)
            return
        launch = self._launch
        self._process = start(
            [launch.interpreter, str(PROBE / launch.entry), str(launch.request)],
            variables=launch.variables,
            folder=launch.folder,
            policy=launch.policy,
            keep=launch.keep,
        )
        assert self._process.stdout and self._process.stderr
        self._open = {
            self._process.stdout.fileno(): self._stdout,
            self._process.stderr.fileno(): self._stderr,
        }

    def patience(self) -> float:
        """Seconds until it needs attention."""
        left = self._launch.limit - self.ran
        return _LOOK_SECONDS if self._stopped_at else max(min(_LOOK_SECONDS, left), 0)

    def attend(self, readable: Sequence[int], seconds: float, among: int) -> bool:
        """Accounts for `seconds` of running. True once it has paused or ended."""
        deadline.check()
        assert self._process
        self.ran += seconds
        self._wall += seconds / among
        now = time.monotonic()
        for descriptor in [one for one in self._open if one in readable]:
            if chunk := os.read(descriptor, 1 << 20):
                self._open[descriptor].add(chunk, now - self._page[_PAUSED])
                self._tail = (self._tail + chunk[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            else:
                del self._open[descriptor]
        if not self._open:
            self._reap()
            return True
        if self.ran >= self._launch.limit and self._stopped_at is None:
            self._stopped_at = now
            self._process.stop()
        if self._stopped_at and now >= self._stopped_at + _GRACE_SECONDS:
            _signal({process.group for process in process_tree([self.session])}, signal.SIGKILL)
            self._reap()
            return True
        if self._launch.look and now >= self._next_look:
            self._launch.look(self.session)
            self._next_look = now + _LOOK_SECONDS
        if self._pauses in readable:
            group, self.calls = map(int, os.read(self._pauses, 64).split())
            self._freeze(group)
            return self._stopped_at is None
        return False

    def _reap(self) -> None:
        assert self._process
        _, status, usage = os.wait4(self.session, 0)
        self._process.returncode = status = os.waitstatus_to_exitcode(status)
        tail = self._tail.decode(errors="replace")
        self.ended = Ended(
            status,
            self._wall,
            self._stopped_at,
            usage,
            self._stdout,
            self._stderr,
            tail,
            self._process.met(),
            self._process.peak_memory(),
        )

    def close(self) -> None:
        """The keeper ends all that is left, frozen or not, when its lifeline closes."""
        if self._process:
            self._process.__exit__(None, None, None)
        os.close(self._pauses)
        os.close(self._resumes)


def advance(children: Sequence[Child], at_once: int = 1) -> None:
    """Runs each child until it pauses or ends."""
    waiting = list(children)
    running: list[Child] = []
    last = time.monotonic()
    while waiting or running:
        while waiting and len(running) < at_once:
            running.append(waiting.pop(0))
            running[-1].resume()
        descriptors = [descriptor for child in running for descriptor in child.descriptors]
        readable = select.select(descriptors, [], [], min(c.patience() for c in running))[0]
        now = time.monotonic()
        running = [c for c in running if not c.attend(readable, now - last, len(running))]
        last = now


def let_run(children: Sequence[Child], seconds: float) -> None:
    """Attends to running children for this long, or until one ends."""
    last = time.monotonic()
    end = last + seconds
    while last < end and not any(child.ended for child in children):
        descriptors = [descriptor for child in children for descriptor in child.descriptors]
        readable = select.select(descriptors, [], [], end - last)[0]
        now = time.monotonic()
        for child in children:
            child.attend(readable, now - last, len(children))
        last = now
