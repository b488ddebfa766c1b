"""One file with inline script metadata (PEP 723). Each side's code stays as it was written."""

import ast
import itertools
import json
import re
import textwrap
from collections.abc import Sequence

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from perfrepro.errors import InputError
from perfrepro.exports.closures import docstring, function, rebinding
from perfrepro.exports.pieces import leading_imports, parsed, piece_of, text, waiting
from perfrepro.inputs import scripts
from perfrepro.model import gauges
from perfrepro.model.subject import Program, Subject

_SIDE = "REPRO_SIDE"
_LOOPS = """\
from timeit import Timer

run()  # a first call may compile, or fill a cache
loops, seconds = Timer(run).autorange()
print(f"{seconds / loops:.3g} s per call")"""
_CLOCK = """\
import atexit
from time import perf_counter

_began = perf_counter()
atexit.register(lambda: print(f"{perf_counter() - _began:.3g} s after the imports"))"""
_PEAK = """\
import atexit
from resource import RUSAGE_SELF, getrusage

_before = getrusage(RUSAGE_SELF).ru_maxrss
atexit.register(lambda: print((getrusage(RUSAGE_SELF).ru_maxrss - _before) >> 10, "MiB more"))"""
_STARTER = f"""\
import os
import subprocess
import sys


def start(side, about, command, variables=()):
    print(f"== {{about}}", flush=True)
    subprocess.run(command, env={{**os.environ, **dict(variables), "{_SIDE}": side}}, check=True)


if "{_SIDE}" not in os.environ:  # each side runs in a process of its own"""


def pins(side: Program, subject: Subject) -> list[str]:
    """Of the packages that were loaded. A build such as `+cpu` is not on the index."""
    modules = {*subject.loaded, *scripts.imported(side.code)} - set(side.modules)
    names = {*map(scripts.package_of, modules), *map(canonicalize_name, modules)}
    found = []
    for name, version in sorted(side.environment.packages.items()):
        if names & {name, name.removeprefix("python-"), name.removesuffix("-cpu")}:
            try:
                found.append(f"{name}=={Version(version).public}")
            except InvalidVersion:
                found.append(name)
    return found


def _statements(code: str) -> list[str]:
    """Each with the comments above it. A timer whose result nobody shows has it printed."""
    lines, found, start = code.split("\n"), [], 0
    every = parsed(code)
    shared = {b.lineno for a, b in itertools.pairwise(every) if a.end_lineno == b.lineno}
    for one in every:
        end = one.end_lineno or start
        own = text([one]) if shared & {one.lineno, end} else "\n".join(lines[start:end])
        if re.match(r"(timeit\.)?(timeit|repeat)\(", plain := ast.unparse(one)):
            own = f"print({plain})"
        found.append(own)
        start = end
    return found


def _body(side: Program, subject: Subject) -> list[str]:
    if side.is_statement and side.stopwatch and side.stopwatch.by == "timeit":
        piece = piece_of(side, subject)
        shared = f"global {names}\n" if (names := rebinding(piece)) else ""
        run = function("run", shared + text(piece.timed))
        return [*(text([one]) for one in piece.setup), f"\n{run}", f"\n{_LOOPS}"]
    every = _statements(side.code)
    if side.stopwatch or subject.metric == "printed":
        return every
    count = leading_imports(parsed(side.code))
    if subject.metric == gauges.IMPORT:
        shown = 'print(f"{perf_counter() - _began:.3g} s to import")'
        clock = "from time import perf_counter\n\n_began = perf_counter()"
        return [clock, *every[: count or None], shown]
    gauge = _PEAK if subject.metric == gauges.MEMORY else _CLOCK
    return [*every[:count], f"{gauge}\n", *every[count:], waiting(subject, "jax.live_arrays()")]


def _indented(code: str) -> str:
    """Without changing a string of several lines."""
    changed = textwrap.indent(code, "    ")
    is_same = text(vars(parsed(f"if 1:\n{changed}")[0])["body"]) == text(parsed(code))
    return changed if is_same else textwrap.indent(text(parsed(code)), "    ")


def _shared_start(lists: Sequence[list[str]]) -> list[str]:
    rows = itertools.takewhile(lambda row: len(set(row)) == 1, zip(*lists, strict=False))
    return [row[0] for row in rows]


def _merged(bodies: dict[str, list[str]]) -> str:
    """What the sides share stands once."""
    every = list(bodies.values())
    above = _shared_start(every)
    below = _shared_start([one[len(above) :][::-1] for one in every])[::-1]
    own = {
        name: "\n".join(one[len(above) : len(one) - len(below)]).strip("\n")
        for name, one in bodies.items()
    }
    branches = [
        f'\nif os.environ["{_SIDE}"] == "{name}":\n{_indented(code)}'
        for name, code in own.items()
        if code
    ]
    return "\n".join([*above, *branches, *below]).strip("\n")


def _start(name: str, side: Program, subject: Subject) -> str:
    first, own = subject.sides[0], pins(side, subject)
    python = "sys.executable"
    if (own, side.environment.minor) != (pins(first, subject), first.environment.minor):
        options = [f"--python {side.environment.minor}", *(f"--with {pin}" for pin in own)]
        python = f"*{' '.join(['uv run --isolated --no-project', *options, 'python'])!r}.split()"
    command = ", ".join([python, "__file__", *map(repr, side.arguments)])
    words = [
        repr(name),
        repr(side.name),
        f"[{command}]",
        *[repr(side.variables)] * bool(side.variables),
    ]
    return f"    start({', '.join(words)})"


def _processes(sides: Sequence[Program]) -> dict[str, Program]:
    """The stopwatches of one script are all read from one."""
    names = ["slow", *(f"side-{n}" for n in range(2, len(sides))), "fast"]
    found = dict[str, tuple[str, Program]]()
    for name, side in zip(names, sides, strict=False):
        key = side.code, side.environment.identity, side.variables, side.arguments
        found.setdefault(repr(key), (name, side))
    return dict(found.values())


def script(subject: Subject) -> str:
    if subject.metric in gauges.OF_ONE_SIDE:
        raise InputError("a leak or a drift shows turn by turn, which takes perfrepro's own probe")
    first, processes = subject.sides[0], _processes(subject.sides)
    if first.revision:
        raise InputError("its sides are revisions of your repository, which no pin can name")
    bodies = {name: _body(side, subject) for name, side in processes.items()}
    lifted = (one for body in bodies.values() for one in body if "from __future__ import" in one)
    future = dict.fromkeys(lifted)
    bodies = {name: [one for one in body if one not in future] for name, body in bodies.items()}
    starter = ""
    if len(processes) > 1 or first.variables or first.arguments:
        starts = (_start(name, side, subject) for name, side in processes.items())
        starter = "\n".join([_STARTER, *starts, "    sys.exit()"])
    metadata = [
        "/// script",
        f'requires-python = "=={first.environment.minor}.*"',
        f"dependencies = {json.dumps(pins(first, subject))}",
        "///",
    ]
    head = "".join(f"# {line}\n" for line in metadata) + docstring(
        subject, "Run it with: uv run FILE"
    )
    return "\n\n".join(filter(None, [head, *future, starter, _merged(bodies)])) + "\n"
