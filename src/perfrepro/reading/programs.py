"""Puts an issue's snippets together into programs."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from perfrepro.inputs import magics
from perfrepro.inputs.timing import is_timed, tree_of
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.reading import names
from perfrepro.reading.figures import times_in
from perfrepro.reading.lines import CELL_MARK
from perfrepro.reading.names import names_in
from perfrepro.reading.snippets import Snippet

_MOST_SNIPPETS = 60
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


_ASIDE = re.compile(
    r"print\(|assert |plt\.|.*\b(?:seed|manual_seed|set_\w+|allclose|assert\w+|update|show\w*)\("
)


def is_aside(statement: str) -> bool:
    """Whether it only prints, checks or sets something."""
    return bool(_ASIDE.match(statement))


def apart(code: str) -> tuple[str, str]:
    """What a snippet defines first, and the work that follows."""
    tree, lines = tree_of(code), code.split("\n")
    body = tree.body if tree else []
    last = max((one.end_lineno or 0 for one in body if isinstance(one, _DEFINITIONS)), default=0)
    return "\n".join(lines[:last]), "\n".join(lines[last:]).strip("\n")


def heading(lead: str) -> str:
    """The line above a snippet, if it is short enough to be its name."""
    text = lead.rpartition("\n")[2].strip("#*-:. ")
    return text if re.fullmatch(r"[\w.+=-]{1,20}(?: [\w.+=-]{1,20}){0,2}", text) else ""


@dataclass(frozen=True)
class Program:
    snippets: tuple[Snippet, ...]
    borrowed: tuple[str, ...] = ()  # statements from elsewhere in the issue
    context: str = ""

    @property
    def _own(self) -> str:
        return "\n\n".join([*self.borrowed, *(one.code for one in self.snippets)])

    @property
    def code(self) -> str:
        """It may hold IPython's magics."""
        return "\n".join([*names.missing_imports(self._own, self.context), self._own])

    @property
    def lead(self) -> str:
        return self.snippets[0].lead if self.snippets else ""

    @property
    def repairs(self) -> list[str]:
        found = [repair for one in self.snippets for repair in one.repairs]
        found += [f"`{line}` was added." for line in names.missing_imports(self._own, self.context)]
        lines = (text.partition("\n")[0][:80] for text in self.borrowed)
        return found + [f"`{line}` was taken from elsewhere in the issue." for line in lines]

    @property
    def question(self) -> str | None:
        if asked := next((one.question for one in self.snippets if one.question), None):
            return asked
        if missing := names.undefined(self._own, self.context):
            listed = ", ".join(f"`{name}`" for name in missing[:5])
            return (
                f"What {'are' if missing[1:] else 'is'} {listed}? The issue does not define that."
            )
        read = re.findall(
            r"""\b(?:load\w*|read_\w+|imread|open)\(\s*["']([\w./-]+\.\w{2,7})["']\s*(?:\)"""
            r"""|, *["']r)""",
            self._own,
        )
        if files := [name for name in read if self._own.count(name) == read.count(name)]:
            return f"The code reads `{files[0]}`, which the issue does not hold. Where is it?"
        return None

    def of(self, snippets: Sequence[Snippet]) -> "Program":
        return replace(self, snippets=tuple(snippets))


def as_script(code: str) -> str:
    return magics.with_stopwatches([code]).replace(f"\n{CELL_MARK}", "").strip("\n") + "\n"


def inline_code(prose: str) -> Iterator[str]:
    for line in prose.split("\n"):
        yield from map(str.strip, re.split(r"`+", line[:2000])[1:-1:2])


def _inline_definitions(prose: str) -> list[str]:
    return [x for x in inline_code(prose) if re.match(r"[\w, ]+=[^=]|import |from ", x)][:200]


def does_work(code: str) -> bool:
    tree = tree_of(code)
    plain = (*_DEFINITIONS, ast.Assign, ast.AnnAssign, ast.Pass)
    return is_timed(code) or any(not isinstance(one, plain) for one in (tree.body if tree else ()))


def _continues(code: str, group: Sequence[Snippet], context: str) -> bool:
    before = "\n".join(one.code for one in group)
    earlier, own = names_in(before), names_in(code)
    if set(own.needed) & (earlier.defined - earlier.imported):
        return True
    if not does_work(before):
        return not (own.imported and len((own.defined - own.imported) & earlier.defined) > 0)
    if own.imported and not set(names.undefined(code, context)) & earlier.defined:
        return False
    # Lines of one console session belong together; two ways of writing a whole program do not.
    return bool(re.search(r"(?m)^%time", code)) or not (
        own.defined & earlier.defined - earlier.imported
    )


def _completed(program: Program, sources: Sequence[str]) -> Program:
    """With the statements from elsewhere that define what it needs."""
    statements = []
    for code in sources:
        tree = tree_of(code)
        kinds = (*_DEFINITIONS, ast.Assign, ast.AnnAssign)
        statements += [
            (one, names.reads_and_writes(one)[1])
            for one in (tree.body if tree else ())
            if isinstance(one, kinds)
        ]
    taken: set[int] = set()
    for _ in range(10):
        needed = names_in(program._own).needed
        found = [
            next((n for n, (_, defined) in enumerate(statements) if name in defined), None)
            for name in needed
        ]
        if not (new := {n for n in found if n is not None} - taken):
            break
        taken |= new
        program = replace(
            program, borrowed=tuple(ast.unparse(statements[n][0]) for n in sorted(taken))
        )
    return program


def _without_quotations(program: Program) -> Program:
    """Code that cannot run, times nothing and is not needed is quoted from a library."""
    kept = list(program.snippets)
    for one in reversed(program.snippets):
        rest = program.of([other for other in kept if other is not one])
        is_unused = not does_work(one.code) and re.match(r"\s*def \w+\(self\b", one.code)
        if (
            is_unused
            or one.question
            or set(names.undefined(one.code)) & set(names.undefined(program._own))
        ):
            needed = set(names.undefined(rest._own)) & names_in(one.code).defined
            if (
                not (needed or is_timed(one.code))
                and is_timed(rest._own)
                and not (one.question and names.undefined(rest._own))
            ):
                kept = list(rest.snippets)
    return program.of(kept)


def _without_own_modules(snippets: Sequence[Snippet]) -> list[Snippet]:
    """A block that the text calls `name.py` is no package. What imports it continues it."""
    coded = [one for one in snippets if one.code][:_MOST_SNIPPETS]
    own = {
        name
        for one in coded
        for name in re.findall(r"\b(\w+)\.py\b", f"{one.lead[-160:]} {one.code[:60]}")
    }
    either = "|".join(own - {*FRAMEWORKS, "numpy", *sys.stdlib_module_names})
    form = (
        rf"(?m)^(?:from (?:{either}) import [\w, *]+|import (?:{either}))$"
        rf"|(?<![\w.])(?:{either})\.(?!py\b)"
    )
    is_imported = either and any(
        re.search(rf"(?m)^(from|import) ({either})\b", one.code) for one in coded
    )
    return [
        replace(one, code=re.sub(form, "", one.code)) if is_imported else one for one in snippets
    ]


def _has_time(one: Snippet) -> bool:
    return any(time.is_plainly_time for line in one.lines[:200] for time in times_in(line.text))


def programs(snippets: Sequence[Snippet], context: str) -> list[Program]:
    """`context` is the title and the prose."""
    groups: list[list[int]] = []
    snippets = _without_own_modules(snippets)
    coded = [n for n, one in enumerate(snippets) if one.code and one.changed is None][
        :_MOST_SNIPPETS
    ]
    for index in coded:
        one, group = snippets[index], [snippets[n] for n in groups[-1]] if groups else []
        if any(other.code.strip() == one.code.strip() for other in group):
            continue
        is_bare = not (is_timed(one.code) or names_in(one.code).defined or one.question)
        if is_bare and any(is_timed(other.code) for other in group) and _has_time(one):
            continue  # output, in which code serves as a label
        if (
            group
            and not (one.question and "import " in one.code)
            and _continues(one.code, group, context)
        ):
            groups[-1].append(index)
        else:
            groups.append([index])
    found, inline = [], _inline_definitions(context)
    for own in groups:
        program = Program(tuple(snippets[n] for n in own), (), context[:5000])
        others = [snippets[n].code for n in coded if n not in own or n > own[0]]
        found.append(_without_quotations(_completed(program, [*others, *inline])))
    return found


def from_prose(context: str, statements: Sequence[Snippet], sources: Sequence[str]) -> Program:
    program = Program(tuple(statements), (), context[:5000])
    return _completed(program, [*sources, *_inline_definitions(context)])
