"""Entry point for the metric `import`, run by its path: `python probe/startup.py REQUEST`.

The script must find no module loaded that Python itself would not have. So this imports only
built-in ones until the script has ended, and its request is marshalled.
"""

from __future__ import annotations

import _thread
import marshal
import os
import sys
import time

_BEGUN = time.monotonic()
_START = "(the start of Python)"
_LEAST_SECONDS = 2e-4  # a module that takes less, with its imports, counts as part of its parent


class _Clock:
    def __init__(self) -> None:
        self.modules: list[dict[str, object]] = []
        self._names, self._inner, self._thread = [""], [0.0], _thread.get_ident()
        self._bootstrap = vars(sys.modules["_frozen_importlib"])
        self._load = self._bootstrap["_find_and_load"]
        self._bootstrap["_find_and_load"] = self._timed

    def _timed(self, name: str, *rest: object) -> object:
        if name in sys.modules or _thread.get_ident() != self._thread:
            return self._load(name, *rest)
        self._names.append(name)
        self._inner.append(0.0)
        start = time.monotonic()
        try:
            return self._load(name, *rest)
        finally:
            seconds, inner = time.monotonic() - start, self._inner.pop()
            self._names.pop()
            if seconds > _LEAST_SECONDS or not self._names[1:]:
                self._inner[-1] += seconds
                own = round(seconds - inner, 6)
                self.modules.append({"name": name, "parent": self._names[-1], "seconds": own})

    def stop(self) -> None:
        self._bootstrap["_find_and_load"] = self._load


def _run(path: str, module: str | None, arguments: list[str]) -> None:
    sys.argv = [path, *arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(path))
    try:
        if module:
            __import__("runpy").run_module(module, run_name="__main__", alter_sys=True)
            return
        main = sys.modules["__main__"] = type(sys)("__main__")
        vars(main).update(__file__=path, __cached__=None)
        with open(path, "rb") as file:
            code = compile(file.read(), path, "exec", dont_inherit=True)
        exec(code, vars(main))
    except SystemExit as stop:
        if stop.code not in (None, 0):
            raise


def main() -> None:
    here, _ours = os.path.dirname(os.path.abspath(__file__)), sys.modules["__main__"]
    with open(sys.argv[1], "rb") as file:
        request = marshal.load(file)
    start = {
        "name": _START,
        "parent": "",
        "seconds": _BEGUN - float(os.environ.pop("PERFREPRO_AT")),
    }
    os.sched_setaffinity(0, request["cores"])
    for name, value in request["presets"].items():
        os.putenv(name, value)
    sys.modules.pop("__future__")
    pid, clock, error, begun = os.getpid(), _Clock(), None, time.monotonic()
    try:
        exec(request["prelude"] or "", {})
        _run(request["workload"], request["module"], request["arguments"])
    except BaseException as raised:
        error = raised
    whole = time.monotonic() - begun
    clock.stop()
    if os.getpid() != pid:
        os._exit(0)
    package = sys.modules["_probe"] = type(sys)("_probe")
    package.__path__ = [here]
    folder = sys.path.pop(0)  # where a file may have the name of a module that is needed now
    __import__("_probe.worker")
    sys.path.insert(0, folder)
    sys.modules["_probe.worker"].end_startup(request, [start, *clock.modules], whole, error)


if __name__ == "__main__":
    main()
