"""The start and the end of a run that measures. Planning does none of this."""

import atexit
import contextlib
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from perfrepro.engine import layout
from perfrepro.errors import INTERRUPTED, BuildError, InputError
from perfrepro.output_lock import output_lock
from perfrepro.owned import claim_folder

_INTERRUPTED_AFRESH = "interrupted; to go on from here, leave out --fresh or --forceall"
_DEFAULT_RATE = (100, 1)  # Snakemake's: jobs, and seconds


def _leave(message: object, status: int) -> NoReturn:
    print(f"perfrepro: {message}", file=sys.stderr, flush=True)
    os._exit(status)


@contextlib.contextmanager
def without_traceback() -> Iterator[None]:
    """Snakemake would print one, and make every exit status 1."""
    try:
        yield
    except (InputError, BuildError, OSError) as error:
        _leave(error, 2 if isinstance(error, InputError) else 1)


def _records() -> dict[Path, int]:
    found: dict[Path, int] = {}
    builds, answers = layout.BUILD.format(environment="*"), layout.ANSWER.format(case="*", step="*")
    for pattern in (builds, layout.record_of("*/*"), answers, layout.PLAN):
        with contextlib.suppress(OSError):
            found |= {path: path.stat().st_mtime_ns for path in Path().glob(pattern)}
    return found


def _let_rest(scheduler: Any) -> None:
    """Under a rate limit, each job that ends adds one scheduling pass a second, for good.

    That takes cores from the measuring. No option lifts the limit, and no run reaches the default.
    """
    limit = scheduler.job_rate_limiter
    if limit and (limit.max_jobs, limit.timespan) == _DEFAULT_RATE:
        scheduler.job_rate_limiter = None


class Lifecycle:
    def __init__(self, workflow: Any) -> None:
        self._workflow, self._planned_with = workflow, _records()
        self._begun = self._interrupted = self.is_afresh = False
        self.jobs: set[subprocess.Popen[str]] = set()
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        """Snakemake still cancels its jobs, on a cluster too, but says nothing more."""
        if not self._begun:
            _leave(INTERRUPTED, 128 + signal.SIGINT)
        if not self._interrupted:
            self._interrupted = True
            logging.disable()
            for job in list(self.jobs):
                job.send_signal(signal.SIGINT)
            raise KeyboardInterrupt

    def take_folder(self) -> None:
        """If another run has worked here since the planning, the whole command starts again."""
        until_exit = contextlib.ExitStack()
        atexit.register(until_exit.close)
        until_exit.enter_context(output_lock(Path.cwd()))
        claim_folder(Path(layout.RESULTS))
        if _records() != self._planned_with:
            os.chdir(self._workflow.workdir_init)
            os.execv(sys.executable, sys.orig_argv)

    def begin(self) -> None:
        _let_rest(self._workflow.scheduler)
        self._begun = True

    def end(self) -> None:
        if self._interrupted:
            _leave(_INTERRUPTED_AFRESH if self.is_afresh else INTERRUPTED, 128 + signal.SIGINT)
