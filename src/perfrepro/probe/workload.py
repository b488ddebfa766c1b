"""Prepares a workload, and sees to it that a call's work is done when the clock stops."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import sys
import threading
import types
import warnings
from collections.abc import Awaitable
from time import perf_counter
from typing import Any, Callable

from .origins import LIBRARY, origin

_LAZY = (types.GeneratorType, map, filter, zip)
_LONGEST_WAIT = 1.0  # for threads that the calls left behind


@functools.lru_cache(maxsize=None)
def _loop() -> Any:
    """One for `prepare` and all calls, which may share what is bound to it."""
    asyncio = importlib.import_module("asyncio")
    with warnings.catch_warnings(), contextlib.suppress(RuntimeError):
        warnings.simplefilter("ignore")
        if not asyncio.get_event_loop().is_closed():
            return asyncio.get_event_loop()
    asyncio.set_event_loop(asyncio.new_event_loop())
    return asyncio.get_event_loop()


async def _drained(items: Any) -> list[Any]:
    return [item async for item in items]


@functools.lru_cache(maxsize=None)
def _finisher(kind: Any) -> Callable[[Any], Any] | None:
    names = {f"{base.__module__}.{base.__name__}" for base in kind.__mro__}
    if "concurrent.futures._base.Future" in names:
        return lambda future: future.result()
    if "multiprocessing.pool.ApplyResult" in names:
        return lambda task: task.get()
    if issubclass(kind, Awaitable):
        return lambda waiting: _loop().run_until_complete(waiting)
    if kind is types.AsyncGeneratorType:
        return lambda items: _loop().run_until_complete(_drained(items))
    return list if kind in _LAZY else None


def finished(result: Any) -> Any:
    """A coroutine, a future or a generator has not done its work yet."""
    kind: Any = type(result)
    finish = _finisher(kind)
    if finish:
        return finished(finish(result))
    if (kind is list or kind is tuple) and result:
        ends: Any = type(result[0]), type(result[-1])
        if _finisher(ends[0]) or _finisher(ends[1]):
            return [finished(item) for item in result]
    return result


def prepared(request: dict[str, Any]) -> Callable[[], Any]:
    path = request["workload"]
    name = os.path.splitext(os.path.basename(path))[0]
    sys.argv = [path]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    spec.loader.exec_module(module)
    if not hasattr(module, "prepare"):
        raise TypeError(f"{name}.py has no function prepare(device, **params)")
    params = dict(request["params"])
    code = getattr(module.prepare, "__code__", None)
    if code and "calls" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
        params["calls"] = request["calls"]
    call: Callable[[], Any] = module.prepare(request["device"], **params)
    if isinstance(call, types.CoroutineType):
        call = finished(call)
    if not callable(call):
        raise TypeError(f"prepare() must return the function to time, not {call!r:.60}")
    return call


def _is_the_users(thread: threading.Thread) -> bool:
    target = getattr(thread, "_target", None) or type(thread).run
    file = getattr(getattr(target, "__code__", None), "co_filename", "<built-in>")
    return origin(file) != LIBRARY and "concurrent" not in file and "multiprocessing" not in file


def background_seconds(earlier: list[threading.Thread]) -> float:
    """How long pools, and the threads that the calls started, work on after the last call."""
    if threading.active_count() == 1:
        return 0.0
    start = end = perf_counter()
    pools: Any = sys.modules.get("concurrent.futures.thread")
    draining = threading.Thread(target=pools._python_exit if pools else int, daemon=True)
    started = [one for one in threading.enumerate() if one not in earlier and _is_the_users(one)]
    draining.start()
    for thread in (draining, *started):
        thread.join(max(start + _LONGEST_WAIT - perf_counter(), 0))
        if thread is draining or not thread.is_alive():  # any other may be idle for ever
            end = perf_counter()
        else:
            break
    return end - start
