"""Pieces as functions: `prepare` sets up, and returns the function that is timed."""

import ast
import textwrap
from collections.abc import Sequence

from perfrepro.errors import InputError
from perfrepro.exports.pieces import Block, Piece, bound, parsed, piece_of, text
from perfrepro.model.subject import Program, Subject

_WIDTH = 96


def docstring(subject: Subject, *more: str) -> str:
    """Whatever a title holds, it stays text."""
    modules = dict.fromkeys(name for side in subject.sides for name in side.modules)
    needs = f"These must be importable: {', '.join(modules)}." if modules else None
    source = subject.url and f"Reported in {subject.url}"
    parts = filter(None, (subject.title, source, subject.finding, *more, needs))
    filled = (
        textwrap.fill(" ".join(one.split()), _WIDTH, break_long_words=False, break_on_hyphens=False)
        for one in dict.fromkeys(parts)
    )
    return text([ast.Expr(ast.Constant("\n\n".join(filled) + "\n"))])


class _Enclosed(ast.NodeTransformer):
    """What was global belongs to the enclosing function now."""

    def __init__(self, names: set[str]) -> None:
        self._names = names
        self.lifted: Block = []  # imports that Python allows only at the top

    def visit_Global(self, node: ast.Global) -> list[ast.stmt]:
        inner = [name for name in node.names if name in self._names]
        outer = [name for name in node.names if name not in inner]
        return [*[ast.Nonlocal(inner)] * bool(inner), *[ast.Global(outer)] * bool(outer)]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt | None:
        if node.names[0].name != "*" and node.module != "__future__":
            return node
        self.lifted.append(node)
        return None


def function(name: str, *parts: str) -> str:
    return f"def {name}():\n" + textwrap.indent("\n\n".join(filter(None, parts)), "    ")


def rebinding(piece: Piece) -> str:
    """The set-up's variables to which the timed code gives other values."""
    return ", ".join(sorted(set(bound(*piece.timed)) & set(bound(*piece.setup))))


def _prepared(side: Program, subject: Subject) -> tuple[Block, str, str]:
    """Its imports for the top, its set-up, and the body of its function."""
    piece = piece_of(side, subject)
    enclosed = _Enclosed(set(bound(*piece.setup, *piece.timed)))
    setup, timed = (enclosed.visit(ast.Module(b, [])).body for b in (piece.setup, piece.timed))
    given = [f"import sys; sys.argv[1:] = {list(side.arguments)!r}"] * bool(side.arguments)
    shared = [f"nonlocal {names}"] if (names := rebinding(piece)) else []
    return (
        enclosed.lifted,
        text([*parsed("\n".join(given)), *setup]),
        "\n".join([*shared, text(timed)]),
    )


def module(subject: Subject, sides: Sequence[Program], about: str, imports: str) -> str:
    """The head of a file, down to a `prepare` that returns a function for each side."""
    if any(side.variables != sides[0].variables for side in sides):
        raise InputError(
            "its sides differ in environment variables, so one process cannot hold both"
        )
    names = ["run"] if len(sides) == 1 else ["slow", "fast"]
    lifted, setups, bodies = zip(*(_prepared(side, subject) for side in sides), strict=True)
    if len(sides) > 1 and len(set(zip(setups, bodies, strict=True))) == 1:
        raise InputError(
            "one line times both sides; measure them with `perfrepro compare --setup CODE "
            "-c SLOW -c FAST`, and export that"
        )
    runs = list(map(function, names, bodies))
    if len(set(setups)) == 1:
        prepare = [function("prepare", setups[0], *runs, f"return {', '.join(names)}")]
    else:
        each = zip(names, setups, runs, strict=True)
        prepare = [function(f"prepare_{n}", setup, run, f"return {n}") for n, setup, run in each]
        prepare.append(function("prepare", "return prepare_slow(), prepare_fast()"))
    variables = [f"os.environ[{name!r}] = {value!r}" for name, value in sides[0].variables.items()]
    top = sorted({ast.unparse(one) for some in lifted for one in some}, key=lambda i: "*" in i)
    future, stars = (
        [line for line in top if ("*" in line) == is_star] for is_star in (False, True)
    )
    head = [*future, *["import os"] * bool(variables), *variables, *stars, imports]
    parts = [
        "\n\n".join(filter(None, [docstring(subject, about), "\n".join(head).strip()])),
        *prepare,
    ]
    return "\n\n\n".join(parts)


def distinct(subject: Subject) -> Sequence[Program]:
    """One side, where the two differ only in what is installed."""
    slow, fast = subject.sides[0], subject.sides[-1]

    def work(side: Program) -> object:
        return side.code, side.variables, side.arguments, side.stopwatch and side.stopwatch.id

    return [slow] if work(slow) == work(fast) else [slow, fast]
