"""Takes looks at a child for as long as it runs, from a thread of the run."""

import contextlib
import random
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from perfrepro.engine.child import Child
from perfrepro.profiling.interpreter import Layout
from perfrepro.profiling.looks import Look, Tree
from perfrepro.profiling.native import Libraries

_IDLE_SECONDS = 0.001
_MOST_MOMENTS = 20_000  # then looks come half as often, and so on


@dataclass(frozen=True)
class Moment:
    at: float  # on the monotonic clock, which all processes share
    seconds: float  # since the one before, less those for which the work was held up
    looks: list[Look]


class Sampling:
    def __init__(
        self, layout: Callable[[], Layout | None], libraries: Libraries, interval: float
    ) -> None:
        """`layout` gives None until the probe has written it."""
        self._layout, self._libraries, self._interval = layout, libraries, interval
        self._ended = threading.Event()
        self.moments: list[Moment] = []
        self.interpreter: str | None = None  # its file
        self.refusal: PermissionError | None = None

    def _sample(self, child: Child, tree: Tree) -> None:
        last = time.monotonic()
        while not self._ended.is_set():
            pause = self._interval * 2 ** (len(self.moments) // _MOST_MOMENTS)
            # Not at even intervals, which a loop could keep step with.
            time.sleep(_IDLE_SECONDS if child.is_importing else pause * random.uniform(0.5, 1.5))
            start, tree.held = time.monotonic(), 0.0
            try:
                looks = [] if child.is_importing else tree.looks()
            except OSError as error:
                looks = []
                self.refusal = error if isinstance(error, PermissionError) else self.refusal
            now = time.monotonic()
            if looks:
                self.moments.append(Moment(start, max(now - last - tree.held, pause / 10), looks))
            last = now

    def _run(self, child: Child) -> None:
        while not (layout := self._layout()):
            if self._ended.wait(_IDLE_SECONDS):
                return
        # The sampled code has had a chance to write the layout, so it may be anything.
        wrong = (LookupError, TypeError, ValueError, OverflowError, MemoryError)
        with contextlib.suppress(*wrong):
            tree = Tree(child.session, layout, self._libraries)
            with contextlib.closing(tree), contextlib.suppress(*wrong):
                self._sample(child, tree)
            self.interpreter = tree.interpreter

    @contextlib.contextmanager
    def beside(self, child: Child) -> Iterator[None]:
        thread = threading.Thread(target=self._run, args=[child], daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._ended.set()
            thread.join()
