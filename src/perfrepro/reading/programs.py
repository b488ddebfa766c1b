"""Puts an issue's snippets together into programs."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from perfrepro.inputs import magics
from perfrepro.inputs.timing import is_timed, times_several, tree_of
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.model.stopwatch import Figure
from perfrepro.reading import names
from perfrepro.reading.lines import CELL_MARK
from perfrepro.reading.names import names_in
from perfrepro.reading.said import figures_in, sentences
from perfrepro.reading.snippets import Snippet

_MOST_SNIPPETS = 60
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


def caption(lead: str) -> str:
    """The last words before a snippet, fit for a comment."""
    text = re.sub(
        r"[\x00-\x1f\x7f\x85\u2028\u2029*]|(?<=coding)[:=]", " ", "".join(sentences(lead)[-1:])
    )
    return " ".join(text.split()).strip("#-:. ")[-160:]


def with_caption(code: str, lead: str) -> str:
    """Above its one stopwatch, which is then known by these words too."""
    lines = code.split("\n")
    first = next((n for n, line in enumerate(lines) if is_timed(line) and line[:1] != "#"), None)
    if first is None or not caption(lead) or times_several(code) or lines[first][:1].isspace():
        return code
    mended = "\n".join([*lines[:first], f"# {caption(lead)}", *lines[first:]])
    return mended if tree_of(mended) else code


@dataclass(frozen=True)
class Program:
    snippets: tuple[Snippet, ...]
    figures: tuple[Figure, ...] = ()  # that follow it
    borrowed: tuple[str, ...] = ()  # statements from elsewhere in the issue
    context: str = ""

    @property
    def _own(self) -> str:
        several = sum(is_timed(one.code) for one in self.snippets) > 1
        codes = (with_caption(one.code, one.lead) if several else one.code for one in self.snippets)
        return "\n\n".join([*self.borrowed, *codes])

    @property
    def code(self) -> str:
        """It may hold IPython's magics."""
        return "\n".join([*names.missing_imports(self._own, self.context), self._own])

    @property
    def lead(self) -> str:
        return next((one.lead for one in reversed(self.snippets) if one.lead), "")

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


def inline_code(prose: str) -> Iterator[tuple[str, str]]:
    """Each span of code in a sentence, with the words that belong to it."""
    for line in prose.split("\n"):
        pieces = re.split(r"`+", line[:2000])
        for index in range(1, len(pieces) - 1, 2):
            before = "".join(sentences(pieces[index - 1])[-1:])
            yield pieces[index].strip(), before if len(pieces) > 3 else f"{before} {pieces[2][:60]}"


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
        for name in re.findall(r"\b(\w+)\.py\b", f"{caption(one.lead)} {one.code[:60]}")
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
        if is_bare and any(is_timed(other.code) for other in group) and figures_in([one]):
            continue  # output, in which code serves as a label
        if (
            group
            and not (one.question and "import " in one.code)
            and _continues(one.code, group, context)
        ):
            groups[-1].append(index)
        else:
            groups.append([index])
    inline = [
        code for code, _ in inline_code(context) if re.match(r"[\w, ]+=[^=]|import |from ", code)
    ][:200]
    found = []
    for own, following in zip(groups, [*groups[1:], [len(snippets)]], strict=False):
        figures = figures_in(snippets[own[0] : following[0]])
        program = Program(tuple(snippets[n] for n in own), tuple(figures), (), context[:5000])
        others = [snippets[n].code for n in coded if n not in own or n > own[0]]
        found.append(_without_quotations(_completed(program, [*others, *inline])))
    return found


def from_prose(context: str, statements: Sequence[Snippet], sources: Sequence[str]) -> Program:
    inline = [
        code for code, _ in inline_code(context) if re.match(r"[\w, ]+=[^=]|import |from ", code)
    ][:200]
    return _completed(Program(tuple(statements), (), (), context[:5000]), [*sources, *inline])
