"""The things that one program times by itself, each as a script with the label of its figure."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from perfrepro.inputs import notebook, scripts
from perfrepro.judge.figures import figures

_CLOCKS = {"time", "perf_counter", "monotonic", "default_timer", "timeit", "process_time"}
_PER_LOOP = re.compile(r"(?m)^.*?([\d.]+ ?[nuµμm]?s)(?: ±.*?| \+-.*?)? per loop")


@dataclass(frozen=True)
class Timing:
    about: str
    script: str
    label: str
    reported: float | None


def _reported(output: str, label: str) -> float | None:
    found = figures(output.split("\n"), label)
    return found[0].value if found else None


def _called(node: ast.AST) -> str | None:
    if not isinstance(node, ast.Call):
        return None
    return getattr(node.func, "attr", None) or getattr(node.func, "id", None)


def _as_magics(code: str) -> str:
    """Rewrites `print(timeit.timeit(lambda: X, number=N))`, which has no label, as `%timeit X`."""
    lines, tree = code.split("\n"), scripts.parse(code)
    for statement in reversed(tree.body if tree else []):
        call = statement.value if isinstance(statement, ast.Expr) else None
        if isinstance(call, ast.Call) and _called(call) == "print" and len(call.args) == 1:
            call = call.args[0]
        if isinstance(call, ast.Call) and _called(call) == "timeit" and len(call.args) == 1:
            timed = call.args[0]
            if isinstance(timed, ast.Lambda | ast.Name):
                body = ast.unparse(timed.body) if isinstance(timed, ast.Lambda) else f"{timed.id}()"
                lines[statement.lineno - 1 : statement.end_lineno] = [f"%timeit {body}"]
    return "\n".join(lines)


def _under_timeit(code: str, output: str) -> list[Timing]:
    pieces = notebook.pieces(_as_magics(code))
    timed = [(i, piece) for i, piece in enumerate(pieces) if isinstance(piece, notebook.Timed)]
    seen = [_reported(f"t {time}", "t") for time in _PER_LOOP.findall(output)]
    found = []
    for number, (index, piece) in enumerate(timed):
        lines = [p if isinstance(p, str) else f"{p.indent}pass" for p in pieces]
        lines[index] = piece.as_python(adaptive=True)
        script = "\n".join(lines if piece.indent else lines[: index + 1])
        reported = seen[number] if len(seen) == len(timed) else None
        found.append(Timing(" ".join(piece.code.split()), script, notebook.TIMEIT_LABEL, reported))
    return found


def _reads_clock(node: ast.AST, tainted: set[str]) -> bool:
    return any(
        _called(inner) in _CLOCKS | tainted or getattr(inner, "id", None) in tainted
        for inner in ast.walk(node)
    )


def _is_rate(node: ast.AST, tainted: set[str], rates: set[str]) -> bool:
    """Something divided by a time, of which more is better."""
    return any(
        getattr(inner, "id", None) in rates
        or (
            isinstance(inner, ast.BinOp)
            and isinstance(inner.op, ast.Div)
            and _reads_clock(inner.right, tainted)
        )
        for inner in ast.walk(node)
    )


def _labels(tree: ast.Module) -> Iterator[str]:
    """Of each `print` that shows something computed from a clock, the words before the number."""
    tainted: set[str] = set()
    rates: set[str] = set()
    for _ in range(3):
        for node in ast.walk(tree):
            if isinstance(node, ast.Assign) and _reads_clock(node.value, tainted):
                names = {target.id for target in node.targets if isinstance(target, ast.Name)}
                tainted |= names
                rates |= names if _is_rate(node.value, tainted, rates) else set()
            elif isinstance(node, ast.FunctionDef) and any(
                isinstance(inner, ast.Return) and _reads_clock(inner, tainted)
                for inner in ast.walk(node)
            ):
                tainted.add(node.name)
                rates |= {node.name} if _is_rate(node, tainted, rates) else set()
    prints = [n for n in ast.walk(tree) if isinstance(n, ast.Call) and _called(n) == "print"]
    prints = [call for call in prints if not _is_rate(call, tainted, rates)]
    for call in sorted(prints, key=lambda node: node.lineno):
        texts = (
            n for n in ast.walk(call) if isinstance(n, ast.Constant) and isinstance(n.value, str)
        )
        first = min(texts, key=lambda n: (n.lineno, n.col_offset), default=None)
        # A line that shows another number too could be misread.
        values = [n.value for n in ast.walk(call) if isinstance(n, ast.FormattedValue)]
        values += [n for n in call.args if isinstance(n, ast.Name)]
        if first and _reads_clock(call, tainted) and all(_reads_clock(v, tainted) for v in values):
            label = re.split(r"[{%]", str(first.value))[0].strip()
            if re.search(r"[A-Za-z]{2}", label) and label.lower() not in ("ms", "sec", "seconds"):
                yield label


def timings(code: str, output: str) -> list[Timing]:
    """`output` is where the reporter's own figures may stand."""
    if found := _under_timeit(code, output):
        return found
    script = notebook.as_python(code)
    tree = scripts.parse(script)
    labels = list(_labels(tree)) if tree else []
    output = "\n".join(line for line in output.split("\n") if "print" not in line)
    return [
        Timing(label.rstrip(":= "), script, label, _reported(output, label))
        for label in labels
        if sum(label.lower() in other.lower() for other in labels) == 1
    ]
