"""Statements that an issue sets side by side and does not time. Each becomes a side."""

import ast
import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from perfrepro.inputs.timing import tree_of
from perfrepro.reading import names
from perfrepro.reading.figures import times_in
from perfrepro.reading.issue import Issue
from perfrepro.reading.lines import read_lines, split_comment
from perfrepro.reading.names import names_in
from perfrepro.reading.programs import Program, apart, from_prose, inline_code, is_aside
from perfrepro.reading.schema import MOST_SIDES
from perfrepro.reading.snippets import Snippet
from perfrepro.reading.variations import Form


def _form(setup: str, statement: str, context: str) -> Form:
    lacking = names.missing_imports(f"{setup}\n{statement}", context)
    return Form("", "\n".join([*lacking, setup]).strip("\n"), statement)


def _several(forms: list[Form]) -> list[Form]:
    distinct = list({(one.code, one.statement): one for one in forms}.values())
    return distinct if 2 <= len(distinct) <= MOST_SIDES else []


def endings(program: Program) -> list[Form]:
    """The blocks after the set-up on which nothing later builds."""
    snippets, last = program.snippets, []
    for index, one in enumerate(snippets):
        own, later = names_in(one.code), snippets[index + 1 :]
        earlier = names_in("\n".join(other.code for other in snippets[:index])).defined
        made = own.defined - own.imported - earlier
        is_built_on = any(set(names_in(other.code).needed) & made for other in later)
        work = apart(one.code)[1]
        if not is_built_on and re.search(r"[(\[@*+]", work) and not is_aside(work):
            last.append(one)
    setup = program.of([one for one in snippets if one not in last]).code
    pieces = (apart(one.code) for one in last)
    return _several([_form(f"{setup}\n{above}", work, program.context) for above, work in pieces])


def _is_needed(earlier: ast.stmt, later: str) -> bool:
    """A call such as `model.fit(x)` may be the set-up of `model.predict(x)`."""
    receiver = re.match(r"(\w+)(?:\.\w+)+\(", ast.unparse(earlier))
    changed = names.reads_and_writes(earlier)[1]
    if receiver and not names.usual_import(receiver[1], receiver[0]):
        changed.add(receiver[1])
    return not changed.isdisjoint(names_in(later).needed)


def _side(one: ast.stmt, others: Sequence[ast.stmt], lines: Sequence[str], context: str) -> Form:
    """Its set-up is all that stands above it, less the `others` that it does not need."""
    is_timer = isinstance(one, ast.With)
    work = ast.unparse(ast.Module(one.body, []) if isinstance(one, ast.With) else one)
    setup = list(lines[: one.lineno - 1])
    for other in reversed(others):
        if not _is_needed(other, "\n".join([*setup[other.end_lineno :], work])):
            del setup[other.lineno - 1 : other.end_lineno]
    label = re.match(r"with [\w.]+\('([^']+)'", ast.unparse(one)) if is_timer else None
    return replace(_form("\n".join(setup), work, context), name=label[1] if label else "")


def within(program: Program) -> list[Form]:
    """Statements of one script that have a time or a timer at them, or else its last bare ones."""
    tree, lines = tree_of(program.code), program.code.split("\n")
    marked: list[ast.stmt] = []
    bare: list[ast.stmt] = []
    for one in tree.body if tree else ():
        text = ast.unparse(one)
        if isinstance(one, ast.With) and re.match(r"with [\w.]*time", text, re.I):
            marked.append(one)
        elif not is_aside(text):
            times = times_in(split_comment(lines[(one.end_lineno or 1) - 1])[1])
            marked += [one] if any(time.scale for time in times) else []
            bare = [*bare, one] if isinstance(one, ast.Expr) and re.search(r"[(\[@]", text) else []
    chosen = (marked if len(marked) > 1 else bare)[: MOST_SIDES + 1]
    if len({one.lineno for one in chosen}) < len(chosen):
        return []
    return _several(
        [_side(one, chosen[:n], lines, program.context) for n, one in enumerate(chosen)]
    )


def _is_statement(code: str) -> bool:
    """And not a function that is only named, as in `np.sort()`."""
    tree = tree_of(code) if [line.kind for line in read_lines(code)] == ["statement"] else None
    is_named = re.fullmatch(r"[\w.]+\(\)", code) and (
        "." not in code or names.usual_import(code.partition(".")[0], code)
    )
    is_expression = tree and tree.body and isinstance(tree.body[0], ast.Expr)
    return bool(is_expression and not (is_named or "..." in code or is_aside(code)))


def in_prose(issue: Issue, program: Program | None) -> list[Form]:
    """Statements that stand in the sentences."""
    context, setup = f"{issue.title}\n{issue.prose}", program.snippets if program else ()
    sources, found = [one.code for one in setup], {}
    for code in filter(_is_statement, list(inline_code(issue.prose))[:200]):
        one = Snippet(code, code=textwrap.dedent(code))
        if not from_prose(context, [*setup, one], sources).question:
            found[ast.dump(tree_of(code) or ast.Pass())] = one
    whole = from_prose(context, [*setup, *list(found.values())[:MOST_SIDES]], sources)
    return _several([_form(whole.of(setup).code, one.code, context) for one in found.values()])
