"""An issue's text as a row of snippets: code, with the prose and the output around it."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from perfrepro.inputs.timing import tree_of
from perfrepro.reading import indentation
from perfrepro.reading.lines import CELL_MARK, CODE, Line, read_lines
from perfrepro.reading.markdown import Part

MOST_LINES = 20_000  # that are searched for code
_MAY_BE_CODE = re.compile(r"[(=%\[]|import |>>>")
_ACTS = (
    ast.Call,
    ast.Import,
    ast.ImportFrom,
    ast.FunctionDef,
    ast.ClassDef,
    ast.BinOp,
    ast.Subscript,
)
_SURELY_CODE = re.compile(
    r"(?m)^\s*(?:import \w|from [\w.]+ import |def \w|class \w|%%?time|[\w., ]+ = [\w.]+\()"
)


@dataclass(frozen=True)
class Snippet:
    """Prose, output, or code with the output that stood among it."""

    text: str
    is_prose: bool = False
    code: str = ""  # it may hold IPython's magics
    lines: tuple[Line, ...] = ()
    lead: str = ""  # the prose just before it
    repairs: tuple[str, ...] = ()
    question: str | None = None  # why its code cannot be read
    changed: str | None = None  # of a diff, the code after it


def _kept(lines: Sequence[Line]) -> Iterator[Line]:
    """Output ends the cell of a `%%timeit`."""
    in_cell = False
    for line in lines:
        if line.kind == "output" and in_cell:
            yield Line(CELL_MARK, "comment")
        elif line.kind != "output":
            yield line
        starts = line.kind == "magic" and line.text.lstrip().startswith("%%")
        in_cell = starts or (in_cell and line.kind != "output" and line.text != CELL_MARK)
    yield from [Line(CELL_MARK, "comment")] * in_cell


def _lost_line(lines: Sequence[Line]) -> Line | None:
    """One that is meant as code, or stands within a block, and does not parse."""
    solid = [line for line in lines if line.kind not in ("blank", "comment")]
    for before, line, after in zip([None, *solid], solid, [*solid[1:], None], strict=False):
        within = before and after and after.kind in CODE and before.kind in CODE and after.width
        if line.kind == "broken" or (
            line.kind == "output" and within and line.width and tree_of(line.text.strip()) is None
        ):
            return line
    return None


def _does_something(code: str) -> bool:
    """`N = 1000` is set-up, and `time = 0.31` is output."""
    tree = tree_of(code)
    nodes = list(ast.walk(tree)) if tree else []
    whole = any(
        isinstance(node, ast.Constant) and type(node.value) in (int, bool, str) for node in nodes
    )
    return whole or any(isinstance(node, _ACTS) for node in nodes)


def _snippet(text: str, lines: Sequence[Line]) -> Snippet:
    found = Snippet(text, lines=tuple(lines))
    kept = list(_kept(lines))
    if not any(line.kind in CODE for line in lines):
        return found
    code = "\n".join(line.text for line in kept).strip("\n")
    repairs = [line.repair for line in lines if line.repair]
    try:
        if lost := _lost_line(lines):
            raise indentation.Ambiguous(
                f"This line is not Python: `{lost.text.strip()[:200]}`. What should it be?"
            )
        if tree_of(code) is None:
            mended, repair = indentation.indented(kept)
            if tree_of(mended) is None:
                last = next(line for line in reversed(kept) if line.kind in CODE).text.strip()
                raise indentation.Ambiguous(
                    f"The code that ends with `{last[:200]}` does not parse. What is missing?"
                )
            code, repairs = mended.strip("\n"), [*repairs, repair]
    except indentation.Ambiguous as question:
        return (
            replace(found, code=code, question=str(question))
            if _SURELY_CODE.search(code)
            else found
        )
    return (
        replace(found, code=code, repairs=tuple(dict.fromkeys(repairs)))
        if _does_something(code)
        else found
    )


def _diff(text: str) -> Snippet | None:
    lines = [
        line for line in text.split("\n") if not re.match(r"--- |\+\+\+ |@@|diff |index ", line)
    ]
    marks = {line[:1] for line in lines}
    if not ("+" in marks and marks <= {"+", "-", " ", ""}):
        return None
    old, new = ("\n".join(line[1:] for line in lines if line[:1] != mark) for mark in "+-")
    if not any(line.kind in CODE for line in read_lines(new)) or not re.search(
        r"(?m)^\+.*[(=]", text
    ):
        return None
    return Snippet(text, code=old.strip("\n"), changed=new.strip("\n"))


def _unfenced(text: str) -> Iterator[Snippet]:
    """Runs of code among prose. A comment right above one belongs to it."""
    lines, start, done = list(read_lines(text)), None, 0
    for index, line in enumerate([*lines, Line("", "output")]):
        is_code = line.kind in CODE and not re.fullmatch(
            r"\s*(?:[-+*!].*|\w+ \(.*\)|\[.*\]\(.*\))", line.text[:500]
        )
        if is_code and start is None:
            start = index
            while start > done and lines[start - 1].kind == "comment":
                start -= 1
        elif start is not None and (line.kind == "output" or (line.kind in CODE and not is_code)):
            end = max(n for n in range(start, index) if lines[n].kind in (*CODE, "broken")) + 1
            while end < index and lines[end].kind == "comment":
                end += 1
            own = "\n".join(one.text for one in lines[start:end])
            margin = min(one.width for one in lines[start:end] if one.kind in CODE)
            if _SURELY_CODE.search(own) or margin >= 4 or re.fullmatch(r"\s*[\w.]+\(.*\)\s*", own):
                found = _snippet(own, list(read_lines(own)))
                repairs = (*(one.repair for one in lines[start:end] if one.repair), *found.repairs)
                if found.code:
                    yield Snippet("\n".join(one.text for one in lines[done:start]), is_prose=True)
                    yield replace(found, repairs=tuple(dict.fromkeys(repairs)))
                    done = end
            start = None
    yield Snippet("\n".join(one.text for one in lines[done:]), is_prose=True)


def snippets_of(parts: Iterable[Part]) -> list[Snippet]:
    found: list[Snippet] = []
    left = MOST_LINES
    for part in parts:
        count = part.text.count("\n") + 1 + len(part.text) // 200
        is_prose = part.kind == "prose"
        if count > left or part.kind in ("foreign", "output") or not _MAY_BE_CODE.search(part.text):
            new = [Snippet(part.text, is_prose)]
        elif is_prose:
            left, new = left - count, list(_unfenced(f".\n{part.text}"))
            new[0] = replace(new[0], text=new[0].text[2:])
        else:
            left, new = (
                left - count,
                [_diff(part.text) or _snippet(part.text, list(read_lines(part.text)))],
            )
        for one in (one for one in new if one.text.strip()):
            lead = (
                found[-1].text.strip()[-2000:].rpartition("\n\n")[2]
                if found and found[-1].is_prose
                else ""
            )
            found.append(one if one.is_prose else replace(one, lead=lead))
    return found
