"""Gives stopwatches to statements that an issue sets against each other and does not time."""

import ast
import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from perfrepro.inputs.timing import tree_of
from perfrepro.judge.stopwatches.speed_words import pace_of
from perfrepro.reading import names
from perfrepro.reading.issue import Issue
from perfrepro.reading.lines import CELL_MARK, read_lines, split_comment
from perfrepro.reading.names import names_in
from perfrepro.reading.programs import Program, caption, from_prose, inline_code
from perfrepro.reading.said import figures_in
from perfrepro.reading.snippets import Snippet

_MOST_STATEMENTS = 8
_UNTIMED = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_ASIDE = re.compile(
    r"print\(|assert |plt\.|.*\b(?:seed|manual_seed|set_\w+|allclose|assert\w+|update|show)\("
)


def apart(code: str) -> tuple[str, str]:
    """What a snippet defines first, and the work that follows."""
    tree, lines = tree_of(code), code.split("\n")
    body = tree.body if tree else []
    last = max((one.end_lineno or 0 for one in body if isinstance(one, _UNTIMED)), default=0)
    return "\n".join(lines[:last]), "\n".join(lines[last:]).strip("\n")


def is_brief(code: str) -> bool:
    """So that it is timed in a loop, and not once."""
    tree = tree_of(apart(code)[1])
    return bool(tree and len(tree.body) <= 3 and not re.search(r"\.fit\(|\bjit\(|compile\(", code))


def under(magic: str, one: Snippet) -> Snippet:
    above, work = apart(one.code)
    lines = (above, f"# {caption(one.lead)}" * bool(caption(one.lead)), magic, work, CELL_MARK)
    return replace(one, code="\n".join(filter(None, lines)), lead="")


def endings(program: Program) -> list[Snippet]:
    """The snippets after the set-up on which nothing later builds."""
    snippets, found = program.snippets, []
    for index, one in enumerate(snippets):
        own, later = names_in(one.code), snippets[index + 1 :]
        earlier = names_in("\n".join(other.code for other in snippets[:index])).defined
        built_on = any(
            set(names_in(other.code).needed) & (own.defined - own.imported - earlier)
            for other in later
        )
        work = apart(one.code)[1]
        if not built_on and re.search(r"[(\[@*+]", work) and not _ASIDE.match(work):
            found.append(one)
    return found if 2 <= len(found) <= _MOST_STATEMENTS else []


def _has_a_say(text: str) -> bool:
    return bool(pace_of(text) or figures_in([Snippet(text, is_prose=True)]))


def within(program: Program) -> Program | None:
    """Statements of one script that its comments call slow or fast, or else its last bare ones."""
    code = "\n\n".join(one.code for one in program.snippets)
    tree, lines = tree_of(code), code.split("\n")
    marked: list[ast.stmt] = []
    bare: list[ast.stmt] = []
    for one in tree.body if tree else ():
        text = ast.unparse(one)
        above = lines[one.lineno - 2] if one.lineno > 1 else ""
        remarks = [
            split_comment(lines[(one.end_lineno or 1) - 1])[1],
            above * above.startswith("#"),
        ]
        if isinstance(one, ast.With) and re.match(r"with [\w.]*time", text, re.I):
            marked.append(one)  # under a library's timer
        elif isinstance(one, ast.Expr | ast.Assign | ast.AugAssign | ast.For) and not _ASIDE.match(
            text
        ):
            marked += [one] if any(map(_has_a_say, remarks)) else []
            bare = [*bare, one] if isinstance(one, ast.Expr) else []
    chosen = marked if len(marked) > 1 else bare
    if not 2 <= len(chosen) <= _MOST_STATEMENTS or len({one.lineno for one in chosen}) < len(
        chosen
    ):
        return None
    for one in reversed(chosen):
        own = lines[one.lineno - 1 : one.end_lineno]
        # timeit keeps what its statement assigns to itself.
        again = [ast.unparse(one)] * (not isinstance(one, ast.Expr | ast.With))
        lines[one.lineno - 1 : one.end_lineno] = ["%%timeit", *own, CELL_MARK, *again]
    repairs = tuple(repair for one in program.snippets for repair in one.repairs)
    return program.of([Snippet("", code="\n".join(lines), repairs=repairs)])


def in_prose(issue: Issue, setup: Sequence[Snippet]) -> Program | None:
    """Statements that stand in the sentences."""
    context = f"{issue.title}\n{issue.prose}"
    sources = [one.code for one in setup]
    found: dict[str, Snippet] = {}
    for code, words in list(inline_code(issue.prose))[:200]:
        lines = list(read_lines(code))
        tree = tree_of(code) if [line.kind for line in lines] == ["statement"] else None
        first = tree.body[0] if tree else None
        is_side = isinstance(first, ast.Expr) or (isinstance(first, ast.Assign) and pace_of(words))
        value = getattr(first, "value", None) if is_side else None
        only_names = (
            isinstance(value, ast.Call)
            and not value.args
            and not value.keywords
            and names.usual_import(code.partition(".")[0], code)
            and code.count("(") == 1
        )
        if value and not only_names and "..." not in code and not _ASIDE.match(code):
            one = Snippet(code, code=textwrap.dedent(code), lead=words)
            if not from_prose(context, [*setup, one], sources).question or pace_of(words):
                found.setdefault(ast.unparse(value), one)
    if not 2 <= len(found) <= _MOST_STATEMENTS:
        return None
    return from_prose(
        context, [*setup, *(under("%%timeit", one) for one in found.values())], sources
    )
