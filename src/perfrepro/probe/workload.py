"""Prepares a workload, and sees to it that a call's work is done when the clock stops."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import sys
import types
import warnings
from collections.abc import Awaitable
from typing import Any, Callable

_LAZY = (types.GeneratorType, map, filter, zip)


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
    if request["prelude"]:
        exec(request["prelude"], {})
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
