"""Records every compilation and trace: of which code, for how long, and what had changed."""

from __future__ import annotations

import functools
import inspect
import re
import sys
import time
from types import CodeType, FrameType
from typing import Any, Callable

from ..hooks import wrap
from ..origins import PROBE
from .places import Places, Site, library_path, outwards

_GUARDS = (
    ("grad mode", r"GLOBAL_STATE|grad_mode|is_grad_enabled|dispatch key|requires_grad"),
    ("shape", r"size mismatch|stride mismatch|rank mismatch|size\(\)\[|dtype mismatch|len\("),
    ("function object", r"check_obj_id|__code__|check_type_id"),
    ("Python value", r"=="),
)
_MOST_LEAVES = 500


def _code_of(function: Any) -> CodeType | None:
    for _ in range(20):
        if isinstance(function, functools.partial):
            function = function.func
        elif getattr(function, "__wrapped__", None) is not None:
            function = function.__wrapped__
        else:
            break
    return getattr(function, "__code__", None)


def _described(arguments: Any) -> tuple[list[str], list[str]]:
    """The shapes of the arrays, and the plain Python values."""
    shapes: list[str] = []
    values: list[str] = []
    waiting = [arguments]
    while waiting and len(shapes) + len(values) < _MOST_LEAVES:
        value = waiting.pop()
        if isinstance(value, (list, tuple)):
            waiting += value[:_MOST_LEAVES]
        elif isinstance(value, dict):
            waiting += list(value.values())[:_MOST_LEAVES]
        elif isinstance(value, (bool, int, float, str)):
            values.append(repr(value))
        elif hasattr(type(value), "dtype"):
            shapes.append(f"{getattr(value, 'shape', None)}{value.dtype}")
    return shapes, values


class Unit:
    """One piece of code, with all its compilations."""

    def __init__(self, number: int, name: str, site: Site, own: bool) -> None:
        self.number, self.name, self.site, self.own = number, name, site, own
        self.starts: list[float] = []
        self.changes: dict[str, int] = {}
        self.after_break = False
        self._last: tuple[Any, list[str], list[str]] | None = None

    def changed(self, what: str) -> None:
        self.changes[what] = self.changes.get(what, 0) + 1

    def begin(self, start: float, function: Any, arguments: Any) -> None:
        self.starts.append(start)
        last, now = self._last, (function, *_described(arguments))
        self._last = now
        if last and self.own and last[0] is not function:
            self.changed("function object")
        elif last and last[1] != now[1]:
            self.changed("shape")
        elif last:
            self.changed("Python value" if last[2] != now[2] else "function object or Python value")


class Compiles:
    def __init__(self, places: Places, stop_counting: Callable[[], None]) -> None:
        self._places, self._stop_counting = places, stop_counting
        self._clock = time.perf_counter
        self.units: dict[Any, Unit] = {}
        self.spans: list[tuple[float, float, str]] = []
        self.breaks: dict[tuple[Site, str], int] = {}
        self.callbacks: dict[str, Site] = {}  # where Python was put into a step or a pipeline
        self.unhooked: list[str] = []
        self._tracing = self._is_new = False
        self._call: FrameType | None = None
        self._last_unit = Unit(-1, "", (None, None), own=False)

    def _unit(self, key: Any, name: str, site: Site, own: bool) -> Unit:
        if key not in self.units:
            self.units[key] = Unit(len(self.units), name, site, own)
        return self.units[key]

    def _span(self, unit: Unit, start: float) -> None:
        again = len(unit.starts) > 1
        self.spans.append(
            (start, self._clock(), f"{'again' if again else 'compile'}:{unit.number}")
        )

    def _of(self, function: Any, site: Site) -> Unit:
        code = _code_of(function)
        own = bool(code and self._places.own(code.co_filename))
        name = str(getattr(function, "__name__", "a function"))
        return self._unit((site, name, code), name, site, own)

    def _dynamo(self, compile_: Any, code: CodeType, *rest: Any, **keywords: Any) -> Any:
        if code.co_filename.startswith(PROBE):
            return compile_(code, *rest, **keywords)
        file = self._places.own(code.co_filename)
        site = (file, code.co_firstlineno) if file else self._places.site()
        key = (code.co_filename, code.co_firstlineno, code.co_name)
        unit, start = self._unit(key, code.co_name, site, own=True), self._clock()
        unit.after_break = bool(re.match("torch_dynamo_resume_in|<resume in", code.co_name))
        unit.starts.append(start)
        try:
            return compile_(code, *rest, **keywords)
        finally:
            self._span(unit, start)
            failed = str(sys.modules["torch._dynamo.utils"].guard_failures.get(code, [""])[-1:])
            if len(unit.starts) > 1:
                known = (what for what, words in _GUARDS if re.search(words, failed))
                unit.changed(next(known, "something that the guards do not name"))

    def _subgraph(self, compile_: Any, *arguments: Any, **keywords: Any) -> Any:
        reason = keywords.get("reason") or next(
            (a for a in arguments if hasattr(a, "user_stack")), None
        )
        if reason is not None and reason.graph_break:
            self._broke(reason.user_stack, reason.reason)
        return compile_(*arguments, **keywords)

    def _unsupported(self, count: Any, error: Any, *arguments: Any, **keywords: Any) -> Any:
        """A break within a loop makes Dynamo give up the frame, and compile no subgraph."""
        if not self.breaks and getattr(error, "real_stack", None):
            self._broke(error.real_stack, getattr(error, "msg", ""))
        return count(error, *arguments, **keywords)

    def _broke(self, stack: Any, why: str) -> None:
        own = [(self._places.own(entry.filename), entry.lineno) for entry in stack]
        site = next((place for place in reversed(own) if place[0]), None) or self._places.site()
        key = (site, str(why).strip().partition("\n")[0][:100])
        self.breaks[key] = self.breaks.get(key, 0) + 1

    def _optimizing(self, begin: Any, *arguments: Any, **keywords: Any) -> Any:
        self._stop_counting()  # or Dynamo would trace the counting too
        return begin(*arguments, **keywords)

    def _jax_event(self, event: str, seconds: float, **about: Any) -> None:
        if not event.startswith("/jax/core/compile/"):
            return
        start = self._clock() - seconds
        calls = [f for f in outwards(sys._getframe(1)) if f.f_code.co_name == "cache_miss"]
        call = calls[-1] if calls and "fun" in calls[-1].f_code.co_freevars else None
        if call is None:
            site, name = (
                self._places.site(),
                re.sub(r"^jit[(_]|\)$", "", about.get("fun_name", "a function")),
            )
            unit = self._unit((site, name), name, site, own=False)
            if event.endswith("backend_compile_duration"):
                unit.begin(start, None, ())
        elif call is self._call:
            unit = self._last_unit
        else:
            values = call.f_locals
            unit = self._last_unit = self._of(values["fun"], self._places.site(call))
            self._call, self._is_new = call, True
        if call is not None and self._is_new and event.endswith("backend_compile_duration"):
            values = call.f_locals
            unit.begin(start, values["fun"], (values.get("args"), values.get("kwargs")))
            self._is_new = False
        # Tracing comes before the compilation that it belongs to.
        again = len(unit.starts) > (0 if self._is_new and call else 1)
        self.spans.append(
            (start, start + seconds, f"{'again' if again else 'compile'}:{unit.number}")
        )

    def _tensorflow(self, trace: Any, *arguments: Any, **keywords: Any) -> Any:
        if self._tracing:
            return trace(*arguments, **keywords)
        given = inspect.signature(trace).bind(*arguments, **keywords).arguments
        function = given["python_func"]
        unit, start = self._of(function, self._places.site()), self._clock()
        # Each trace wraps the function anew; the tf.function around it is what stays or not.
        frames = (f for f in outwards(sys._getframe(1)) if f.f_code.co_name == "_call")
        owner = next((frame.f_locals.get("self") for frame in frames), function)
        unit.begin(start, owner, (given.get("args"), given.get("kwargs")))
        self._tracing = True
        try:
            return trace(*arguments, **keywords)
        finally:
            self._tracing = False
            self._span(unit, start)

    def _callback(self, make: Any, *arguments: Any, **keywords: Any) -> Any:
        paths = [library_path(frame) for frame in outwards(sys._getframe(1))]
        piped = any(path.startswith("tensorflow/python/data/") for path in paths)
        self.callbacks.setdefault("pipeline" if piped else "step", self._places.site())
        return make(*arguments, **keywords)

    def _hook(self, what: str, owner: Any, name: str, around: Callable[..., Any]) -> None:
        if not wrap(owner, name, around):
            self.unhooked.append(what)

    def attach(self, name: str, module: Any) -> None:
        if name == "torch._dynamo":
            module.config.report_guard_failures = True  # off by default in older releases
            graph = getattr(sys.modules.get("torch._dynamo.output_graph"), "OutputGraph", None)
            self._hook("compiles", module.convert_frame, "_compile", self._dynamo)
            self._hook("graph-breaks", graph, "compile_subgraph", self._subgraph)
            wrap(module.exc.Unsupported, "add_to_stats", self._unsupported)
            wrap(module.eval_frame.OptimizeContext, "__init__", self._optimizing)
        elif name == "jax":
            sys.modules["jax._src.monitoring"].register_event_duration_secs_listener(
                self._jax_event
            )
            wrap(module, "pure_callback", self._callback)
        elif name == "tensorflow":
            graphs = sys.modules.get("tensorflow.python.framework.func_graph")
            self._hook("compiles", graphs, "func_graph_from_py_func", self._tensorflow)
            wrap(
                sys.modules.get("tensorflow.python.ops.script_ops"),
                "_internal_py_func",
                self._callback,
            )
