"""Results whose work is done only when they are read."""

from __future__ import annotations

import inspect
from typing import Any

from .inputs import is_iterator, is_used_up

# How dask's collections and polars' lazy frames make themselves known.
_PLANS = ("__dask_graph__", "collect_async")


def _work_left(value: Any) -> str | None:
    kind = type(value)
    if inspect.iscoroutine(value):
        return "coroutine" if value.cr_frame else None
    if any(base.__name__ == "Future" for base in kind.__mro__) and hasattr(kind, "done"):
        return None if value.done() else "task"
    if is_iterator(value):
        return None if is_used_up(value) else "lazy result"
    # xarray has that method for all its arrays, and gives no graph for one in memory.
    is_plan = any(hasattr(kind, name) for name in _PLANS)
    if is_plan and getattr(value, "__dask_graph__", dict)() is not None:
        return "lazy result"
    return "lazy result" if inspect.isasyncgen(value) else None


def unfinished(result: Any) -> dict[str, str] | None:
    """The fields of `Unfinished`, if the result or the last of its items is yet to be computed."""
    last = result[-1:] if type(result) in (list, tuple) else ()
    for value in (result, *last):
        if kind := _work_left(value):
            return {"kind": kind, "what": type(value).__name__}
    return None
