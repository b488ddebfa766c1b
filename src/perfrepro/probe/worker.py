"""The measured process from its request to its exit."""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import signal
import sys
import traceback
from typing import Any

from . import origins
from .events import Events
from .loaded import loaded
from .notice.absent import missing_for, watch_imports
from .notice.variables import watch_variables
from .sampler import Sampler

_SHUTDOWN_SECONDS = 60  # a framework may hang in its shutdown
_exit = os._exit


def _as_python_would(request: dict[str, Any], at_start: set[str]) -> None:
    folder = os.path.dirname(os.path.realpath(request["workload"]))
    sys.path.insert(0, folder)
    # A module of the user's is not to lose against one of the same name that only we have loaded.
    for name in set(sys.modules) - at_start - set(sys.builtin_module_names):
        if os.path.exists(os.path.join(folder, f"{name}.py")):
            del sys.modules[name]
    stdout: Any = sys.stdout
    stdout.reconfigure(line_buffering=True)  # as on a terminal


def _report(error: BaseException, events: Events) -> None:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith((origins.PROBE, "<frozen")):
        frames = frames.tb_next
    if not isinstance(error, SystemExit):
        traceback.print_exception(type(error), error, frames)
    elif not isinstance(error.code, (int, type(None))):
        print(error.code, file=sys.stderr)
    message = f"{type(error).__name__}: {error}".strip().splitlines()[0][:200]
    events.emit("facts", {"error": message, "missing": missing_for(error)})


def end_startup(
    request: dict[str, Any], modules: list[Any], seconds: float, error: BaseException | None
) -> None:
    """Of a script that `startup.py` has run."""
    events = Events(request["events"])
    origins.set_home(os.path.dirname(request["workload"]))
    if error:
        _report(error, events)
        if isinstance(error, ModuleNotFoundError):
            events.emit("facts", {"missing": error.name})
        sys.exit(1)
    imported = sum(one["seconds"] for one in modules[1:])
    events.emit("facts", {"setup": 0.0, "imports": imported, "gauge": {"modules": modules}})
    events.emit("call", max(seconds - imported, 1e-6))
    events.note("code", **loaded())
    events.emit("done")
    signal.alarm(_SHUTDOWN_SECONDS)


def main(request_file: str, at_start: set[str]) -> None:
    """`at_start` are the modules that the interpreter had loaded by itself."""
    with open(request_file, encoding="utf-8") as file:
        request = json.load(file)
    os.sched_setaffinity(0, request["cores"])
    for name, value in request["presets"].items():
        os.putenv(name, value)  # not in os.environ, where it would outrank a `setdefault`
    kind = Sampler
    if request.get("observe"):
        kind = importlib.import_module(".observe.observer", __package__).Observer
    sampler, status = kind(request), 0
    try:
        _as_python_would(request, at_start)
        watch_imports()
        watch_variables(request["withheld"], sampler.events)
        sampler.run()
    except BaseException as error:
        if sampler.events.in_fork and isinstance(error, SystemExit):
            raise
        status = 1
        _report(error, sampler.events)
    if request["script"]:
        if not sampler.events.in_fork:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(_SHUTDOWN_SECONDS)
        sys.exit(status)
    sampler.files.flush()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    _exit(status)  # frameworks take up to a second to shut down
