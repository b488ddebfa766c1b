"""What a side was given before it ran: by its command, and by the text of its script."""

import ast
import contextlib
import functools
import operator
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePath

from perfrepro.model.case import Cell
from perfrepro.model.environment import Environment

_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Mult: operator.mul,
    ast.Pow: operator.pow,
    ast.LShift: lambda number, bits: number * 2**bits,
}
# What tells a script the cost of its work, in numbers that no racing clock changes.
_METERS = re.compile(
    r"(?:cProfile|profile|pstats|tracemalloc|psutil|pympler|memory_profiler|line_profiler"
    r"|pyinstrument|yappi|guppy|pynvml)\..*|resource\.getrusage|os\.times|gc\.get_\w+"
    r"|sys\.(?:getsizeof|getallocatedblocks)|torch\.(?:autograd\.)?profiler\..*"
    r"|torch\.cuda\.(?:max_)?mem\w+|.*\.(?:__sizeof__|memory_usage|memory_stats|get_memory_info)"
)


@dataclass(frozen=True)
class Given:
    """Texts are in the form that `plain` gives."""

    passed: frozenset[str] = frozenset()  # its arguments, variables, script's name and versions
    own: frozenset[str] = frozenset()  # those of them that the other side was not passed
    constants: frozenset[str] = frozenset()  # that its script works with
    wording: frozenset[str] = frozenset()  # words of its messages that the other script lacks
    vocabulary: frozenset[str] = frozenset()  # all words of its script
    environment: str = ""
    phrases: frozenset[tuple[str, ...]] = frozenset()  # of its messages
    has_meter: bool = False  # it calls a profiler or a memory meter


def plain(text: str) -> str:
    """So that 1e3 and 1_000 are one number, and Loop and loop one word."""
    try:
        return repr(float(text))
    except ValueError:
        return text.lower()


def _parts(text: str) -> set[str]:
    pieces = [text, PurePath(text).name, *re.split(r"[=,\s]", text)]
    words = re.findall(r"\w*[^\W\d]\w*", text) + re.findall(r"[^\W\d_]+", text)
    return {plain(piece) for piece in pieces + words if piece}


def _passed(cell: Cell, environment: Environment) -> set[tuple[str, str]]:
    """Each text with what it is for, since two sides may swap the values of two options."""
    found = {*pairwise(("", *cell.arguments)), *cell.variables.items()}
    found |= {(value, name) for name, value in cell.variables.items()}
    found |= {("script", cell.module or PurePath(cell.workload).name)}
    return found | {("device", cell.device or ""), ("python", environment.python)}


def _number(node: ast.AST) -> float | None:
    """Of a constant such as 4096 or 10**6."""
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        with contextlib.suppress(OverflowError):
            return float(vars(node)["value"])
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        left, right = _number(node.left), _number(node.right)
        with contextlib.suppress(ArithmeticError):
            if left is not None and right is not None:
                return _OPERATORS[type(node.op)](left, right)
    return None


def _is_print(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print"


def _working(nodes: Iterable[ast.AST], skips: Callable[[ast.AST], bool]) -> list[ast.AST]:
    found = list(nodes)
    for node in found:
        found.extend(child for child in ast.iter_child_nodes(node) if not skips(child))
    return found


def _constants(tree: ast.Module) -> Iterator[str]:
    """A number that is only ever printed sets nothing up, so it stands for a result."""
    names = (node for node in _working([tree], _is_print) if isinstance(node, ast.Name))
    used = {name.id for name in names if isinstance(name.ctx, ast.Load)}

    def is_only_printed(node: ast.AST) -> bool:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            is_computed = any(isinstance(part, ast.Call) for part in ast.walk(node.value))
            return not is_computed and node.targets[0].id not in used
        return _is_print(node)

    for node in _working([tree], is_only_printed):
        if (number := _number(node)) is not None:
            yield repr(number)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield plain(node.value)


def _texts(node: ast.AST) -> Iterator[str]:
    """The fixed parts of a message."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.JoinedStr | ast.BinOp | ast.Attribute | ast.keyword):
        for part in ast.iter_child_nodes(node):
            yield from _texts(part)


def _wording(tree: ast.Module) -> Iterator[str]:
    """Not the texts in a list or a table, among which a script may choose its result."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            yield node.name.lower()
        elif isinstance(node, ast.Call):
            for text in (text for part in ast.iter_child_nodes(node) for text in _texts(part)):
                yield from re.findall(r"\w+", text.lower())


def phrases_in(text: str) -> set[tuple[str, ...]]:
    """Each two words that follow each other, or the only word."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    return {(words[0],)} if len(words) == 1 else set(pairwise(words))


def _phrases(tree: ast.Module) -> Iterator[tuple[str, ...]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call | ast.Assign):
            for text in (text for part in ast.iter_child_nodes(node) for text in _texts(part)):
                yield from phrases_in(text)
                yield from phrases_in(text.partition(":")[2])  # a level is cut from its line


def _calls_meter(tree: ast.Module) -> bool:
    imported: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported |= {one.asname: one.name for one in node.names if one.asname}
            imported |= {one.name: one.name for one in node.names if not one.asname}
        elif isinstance(node, ast.ImportFrom):
            imported |= {one.asname or one.name: f"{node.module}.{one.name}" for one in node.names}

    def full_name(node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return f"{full_name(node.value)}.{node.attr}"
        return imported.get(node.id, "") if isinstance(node, ast.Name) else ""

    return any(_METERS.fullmatch(full_name(node)) for node in ast.walk(tree))


@functools.lru_cache(maxsize=64)
def _read(script: str) -> Given:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(script.removeprefix("\ufeff"))
        return Given(
            constants=frozenset(_constants(tree)),
            wording=frozenset(_wording(tree)),
            phrases=frozenset(_phrases(tree)),
            has_meter=_calls_meter(tree),
        )
    except (SyntaxError, ValueError, RecursionError):  # it may be written for a newer Python
        return Given()


def given(
    cell: Cell, other: Cell, environments: dict[str, Environment], scripts: dict[str, str]
) -> Given:
    """`scripts` are the texts of the workloads."""
    ours, theirs = (_passed(one, environments[one.environment]) for one in (cell, other))
    script = scripts.get(cell.workload, "")
    read = _read(script)
    return replace(
        read,
        passed=frozenset(part for _, text in ours for part in _parts(text)),
        own=frozenset(part for _, text in ours - theirs for part in _parts(text)),
        wording=read.wording - _read(scripts.get(other.workload, "")).wording,
        vocabulary=frozenset(re.findall(r"[^\W_]+", script.lower())),
        environment=cell.environment,
    )
