"""Cuts a program into its set-up and the code that is timed."""

import ast
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from perfrepro.errors import InputError
from perfrepro.inputs import scripts
from perfrepro.inputs.timing import is_timed
from perfrepro.model.stopwatch import Stopwatch
from perfrepro.model.subject import Program, Subject

Block = list[ast.stmt]
_TIMERS = ("_timeit", "timeit", "repeat", "Timer")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Piece:
    setup: Block
    timed: Block


def parsed(code: str) -> Block:
    if (tree := scripts.parse(textwrap.dedent(code))) is None:
        raise InputError("its code is no Python that this interpreter can read")
    return tree.body


def text(block: Sequence[ast.stmt]) -> str:
    return ast.unparse(ast.fix_missing_locations(ast.Module(list(block), [])))


def _called(node: ast.AST) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def _read(*nodes: ast.AST) -> set[str]:
    names = (one for node in nodes for one in ast.walk(node) if isinstance(one, ast.Name))
    return {one.id for one in names if isinstance(one.ctx, ast.Load)}


def bound(*nodes: ast.AST) -> Iterator[str]:
    """The names that these statements bind in their own scope."""
    for node in nodes:
        if isinstance(node, _SCOPES):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif not isinstance(node, ast.comprehension | ast.Lambda):
            yield from bound(*ast.iter_child_nodes(node))


def leading_imports(block: Block) -> int:
    """How many statements lead up to the last import before any work."""
    count = 0
    for number, one in enumerate(block, start=1):
        if isinstance(one, ast.Import | ast.ImportFrom):
            count = number
        elif ast.unparse(one).startswith(("os.environ", "sys.path", "__import__('sys')")):
            continue
        elif any(isinstance(node, ast.Call | ast.For | ast.While) for node in ast.walk(one)):
            break
    return count


def _is_guard(one: ast.stmt) -> bool:
    return isinstance(one, ast.If) and "__name__" in _read(one.test)


def _unguarded(block: Block) -> Block:
    return [inner for one in block for inner in (vars(one)["body"] if _is_guard(one) else [one])]


def _without_timing(setup: Block, timed: Block) -> Block:
    """What times or prints is left out, with its imports, unless later code reads its result."""
    kept: Block = []
    for one in reversed(setup):
        code = text([one])
        is_print = isinstance(one, ast.Expr) and _called(one.value) in ("print", "_timeit")
        is_clock = isinstance(one, ast.Import | ast.ImportFrom) and "time" in code
        is_reading = isinstance(one, ast.Assign | ast.Expr | ast.FunctionDef) and is_timed(code)
        is_needed = not _read(*kept, *timed).isdisjoint(bound(one))
        if is_needed or not (is_print or is_clock or is_reading):
            kept.insert(0, one)
    return kept


def _value_of(given: ast.expr, setup: Block) -> ast.expr:
    """What the set-up last assigned to it, if it is a variable."""
    assigned = (one for one in reversed(setup) if isinstance(one, ast.Assign))
    return next((one.value for one in assigned if ast.unparse(given) in bound(one)), given)


def _code_in(given: ast.expr, setup: Block) -> Block:
    """What a timer runs, of the text or the function that it is given."""
    value = _value_of(given, setup)
    if isinstance(value, ast.Constant) and isinstance(value.value, str):
        found = parsed(value.value)
        return [one for one in found if getattr(one, "module", None) != "__main__"]
    if isinstance(given, ast.Lambda):
        return [ast.Expr(given.body)]
    return [ast.Expr(ast.Call(given, [], []))]


def _of_timer(one: ast.stmt, setup: Block) -> Piece | None:
    calls = (node for node in ast.walk(one) if isinstance(node, ast.Call))
    for call in (call for call in calls if _called(call) in _TIMERS):
        names = ("stmt",) if _called(call) == "_timeit" else ("stmt", "setup")
        given = dict(zip(names, call.args, strict=False)) | {k.arg: k.value for k in call.keywords}
        is_count = isinstance(getattr(given.get("stmt"), "value", None), int)
        if "stmt" in given and not is_count:  # as in `timer.timeit(10)`
            before = _code_in(given["setup"], setup) if "setup" in given else []
            return Piece([*setup, *before], _code_in(given["stmt"], setup))
    return None


def _turn(loop: ast.For, values: dict[str, str], setup: Block) -> Block | None:
    """Binds the loop's variables as in the stopwatch's turn, if the code spells that out."""
    names = list(bound(loop.target))
    if not values.keys() & set(names):
        item = ast.parse(f"next(iter({ast.unparse(loop.iter)}))", mode="eval").body
        return [ast.Assign([loop.target], item)] * (not _read(*loop.body).isdisjoint(names))
    over = _value_of(loop.iter, setup)
    wanted = {values[name] for name in names if name in values}

    def shown(item: ast.expr) -> set[str]:
        parts = [item, *getattr(item, "elts", ())]
        return {str(p.value) if isinstance(p, ast.Constant) else ast.unparse(p) for p in parts}

    fitting = [item for item in getattr(over, "elts", ()) if wanted <= shown(item)]
    return [ast.Assign([loop.target], fitting[0])] if len(fitting) == 1 else None


def _holds(one: ast.stmt, line: int) -> bool:
    return one.lineno <= line <= (one.end_lineno or 0)


def _cut(block: Block, stopwatch: Stopwatch, setup: Block) -> Piece | None:
    """A stopwatch within a function stands for the whole call that led there."""
    at = next((n for n, one in enumerate(block) if _holds(one, stopwatch.line)), None)
    if at is None or isinstance(one := block[at], _SCOPES):
        return None
    setup = [*setup, *block[:at]]
    if one.lineno == stopwatch.line:
        if stopwatch.by == "timeit" and (own := _of_timer(one, setup)):
            return own
        count = "" if stopwatch.calls else stopwatch.region.rpartition("+")[2]
        return Piece(setup, block[at : at + int(count or 1)])
    if isinstance(one, ast.For):
        turn = _turn(one, stopwatch.values, setup)
        return None if turn is None else _cut(one.body, stopwatch, [*setup, *turn])
    if isinstance(one, ast.With):
        inner = _cut(one.body, stopwatch, [])
        return inner and Piece(
            [*setup, *[ast.With(one.items, inner.setup)] * bool(inner.setup)],
            [ast.With(one.items, inner.timed)],
        )
    inside = (vars(one).get(name, []) for name in ("body", "orelse"))
    return next(filter(None, (_cut(inner, stopwatch, setup) for inner in inside)), None)


def waiting(subject: Subject, result: str) -> str:
    """Code that ends once the device has done its work."""
    lines = [f"import jax; jax.block_until_ready({result})"] * ("jax" in subject.loaded)
    if subject.device == "cuda":
        lines += ["import torch; torch.cuda.synchronize()"] * ("torch" in subject.loaded)
        synced = "import tensorflow; tensorflow.test.experimental.sync_devices()"
        lines += [synced] * ("tensorflow" in subject.loaded)
    return "\n".join(lines)


def _waited_for(piece: Piece, subject: Subject) -> Piece:
    *timed, last = piece.timed
    is_kept = isinstance(last, ast.Expr) and "jax" in subject.loaded
    if isinstance(last, ast.Expr) and is_kept:
        last = ast.Assign([ast.Name("result", ast.Store())], last.value)
    names = ", ".join(dict.fromkeys(bound(last))) if isinstance(last, ast.Assign) else ""
    wait = parsed(waiting(subject, f"[{names}]" if names else "jax.live_arrays()"))
    known = {ast.unparse(one) for one in piece.setup if isinstance(one, ast.Import)}
    imports = [one for one in wait[::2] if ast.unparse(one) not in known]
    return Piece([*piece.setup, *imports], [*timed, last, *wait[1::2]])


def piece_of(side: Program, subject: Subject) -> Piece:
    block = _unguarded(parsed(side.code))
    block = [one for one in block if "__import__('sys').path" not in ast.unparse(one)]
    if side.stopwatch is None:
        count = leading_imports(block)
        piece = Piece(block[:count], block[count:])
    elif side.stopwatch.file == side.file and (cut := _cut(block, side.stopwatch, [])):
        timed = [one for one in cut.timed if not isinstance(one, ast.Global)]
        piece = Piece(_without_timing(cut.setup, timed), timed)
    else:
        raise InputError(
            f"the code that {side.file} times cannot be cut out of its loop or module; "
            "measure it with `perfrepro compare --setup CODE -c STATEMENT`, and export that"
        )
    if not piece.timed:
        raise InputError(f"{side.file} only imports, so there is nothing to call")
    return _waited_for(piece, subject)
