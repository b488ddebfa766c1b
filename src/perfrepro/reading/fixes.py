"""The changes that a thread's comments propose."""

import ast
import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from perfrepro.inputs import magics, scripts
from perfrepro.inputs.timing import is_timed, tree_of
from perfrepro.reading import names
from perfrepro.reading.names import names_in
from perfrepro.reading.programs import apart
from perfrepro.reading.snippets import Snippet
from perfrepro.reading.variations import patched

TIMED = "# In place of the timed code:"  # as the probe splits such a file
_MOST_FIXES = 6
_SETTING = re.compile(r"os\.environ\[|[\w.]+\.(?:set_\w+|config\.\w+|backends\.[\w.]+ =)")


@dataclass(frozen=True)
class Proposal:
    comment: int
    shown: str
    script: str | None = None  # the slow side's, changed
    instead: str | None = None  # or else what takes the place of its timed code


def _redefined(script: str, code: str) -> str | None:
    """The script, with the functions that the snippet writes anew."""
    ours, theirs = tree_of(script), tree_of(code)
    new = {
        one.name: one
        for one in (theirs.body if theirs else ())
        if isinstance(one, ast.FunctionDef | ast.ClassDef)
    }
    for one in ours.body if ours else ():
        if isinstance(one, ast.FunctionDef | ast.ClassDef) and one.name in new:
            first = min([one.lineno, *(d.lineno for d in one.decorator_list)])
            old = magics.without_timing(script).split("\n")[first - 1 : one.end_lineno]
            return patched(script, "\n".join(old), apart(code)[0])
    return None


def _with_setting(script: str, code: str) -> str:
    if "environ" in code:
        return f"{code}\n{script}"
    lines = script.split("\n")
    last = max(
        (n for n, line in enumerate(lines) if re.match(r"import |from .* import [^(]*$", line)),
        default=-1,
    )
    return "\n".join([*lines[: last + 1], code, *lines[last + 1 :]])


def _changes(number: int, one: Snippet, script: str) -> Iterator[Proposal]:
    code, known = one.code, names_in(script)
    if one.changed is not None:
        if changed := patched(script, code, one.changed):
            yield Proposal(number, "diff", script=changed)
        return
    if one.question or set(names.undefined(code)) - known.defined:
        return
    parts = list(magics.pieces(code))
    timed = [part.code for part in parts if isinstance(part, magics.Timed)]
    uses_data = set(names_in(code).needed) & (known.defined - known.imported)
    above, work = apart(code)
    if timed and uses_data:
        above = "\n".join(part for part in parts if isinstance(part, str))
        for text in (text for text in timed if text not in script):
            yield Proposal(number, text, instead=f"{above.strip()}\n{TIMED}\n{text}")
    elif is_timed(code):
        alike = difflib.SequenceMatcher(
            None, script.split("\n")[:400], code.split("\n")[:400]
        ).ratio()
        if (
            alike > 0.5
            and not names.undefined(code)
            and ast.dump(tree_of(code) or ast.Pass()) != ast.dump(tree_of(script) or ast.Pass())
        ):
            yield Proposal(number, "script", script=code)
    elif not work and (changed := _redefined(script, code)):
        yield Proposal(number, "definition", script=changed)
    elif work and all(_SETTING.match(line) for line in work.split("\n")):
        yield Proposal(number, work, script=_with_setting(script, code))
    elif work and uses_data and work not in script and not work.startswith(("print(", "assert ")):
        yield Proposal(number, work, instead=f"{above}\n{TIMED}\n{work}")


def fixes(comments: Sequence[Sequence[Snippet]], script: str, can_replace: bool) -> list[Proposal]:
    """Only those that need no other packages, since a commenter's environment is not built."""
    allowed, found = {*scripts.needed_packages(magics.without_timing(script)), "numpy"}, []
    for number, snippets in enumerate(comments, start=1):
        for fix in (
            fix for one in snippets[:20] if one.code for fix in _changes(number, one, script)
        ):
            code = fix.script or fix.instead or ""
            lacking = list(names.missing_imports(f"{script}\n{code}" if fix.instead else code))
            code = "\n".join([*lacking, code]).strip("\n")
            if (fix.script or can_replace) and allowed >= set(
                scripts.needed_packages(magics.without_timing(code))
            ):
                found.append(
                    Proposal(number, fix.shown, *((code, None) if fix.script else (None, code)))
                )
    return list({(fix.script, fix.instead): fix for fix in reversed(found)}.values())[::-1][
        :_MOST_FIXES
    ]
