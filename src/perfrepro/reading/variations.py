"""Two sides that are one program with a small change: a flag, an argument, a line or a diff."""

import ast
import re
import shlex
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from perfrepro.inputs import scripts
from perfrepro.inputs.timing import tree_of
from perfrepro.judge.stopwatches.speed_words import pace_of
from perfrepro.model.secrets import postable_words
from perfrepro.reading.issue import Issue
from perfrepro.reading.lines import split_comment
from perfrepro.reading.names import undefined
from perfrepro.reading.programs import inline_code
from perfrepro.reading.sentiment import Leaning, Mention, lean, leanings

_VALUE = (
    r"True|False|None|-?\d[\d_]*(?:\.\d+)?(?:e-?\d+)?"
    r"""|"[\w:. -]*"|'[\w:. -]*'|[a-z]+\.[\w.]*\w"""
)
_SETTING = re.compile(
    rf"(?<![\w.-])([A-Za-z_]\w*)`? ?(?:=|\bis\b|\b(?:set )?to\b) ?`?({_VALUE})(?![\w(]|\.\d)"
)
_COMMAND = re.compile(
    r"(?m)^[^\w\n]*(?:\S*[$>] *)?(?:time +)?((?:[A-Z_]+=\S+ +)*)"
    r"python[\d.]* +[\w./-]+\.py\b([^\n`#]*)"
)
_REPLACES = re.compile(r"replac|instead|chang|switch|swap|substitut|rather than", re.I)


@dataclass(frozen=True)
class Side:
    name: str  # as the claim calls it
    code: str
    arguments: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Variation:
    """`lean` is above zero if the text calls the first side slow, and below if the second."""

    sides: tuple[Side, Side]
    lean: float


def _text(issue: Issue) -> str:
    return f"{issue.title}\n{issue.told}"


def _ends(found: dict[str, Leaning]) -> tuple[str, str]:
    """Of several things, the two that the text sets furthest apart."""
    pairs = [(a, b) for a in found for b in found if a != b]

    def distance(pair: tuple[str, str]) -> tuple[float, float]:
        a, b = (found[key] for key in pair)
        return lean(a, b), sum(a.times) - sum(b.times)

    return max(pairs, key=distance)


def _commands(code: str, issue: Issue) -> Iterator[Variation]:
    text, sides, mentions = _text(issue), {}, []
    for found in list(_COMMAND.finditer(text))[:20]:
        try:
            variables, arguments = shlex.split(found[1]), shlex.split(found[2].partition(" > ")[0])
        except ValueError:
            continue
        key = shlex.join([*variables, *arguments])
        pairs = tuple((n, v) for n, _, v in (one.partition("=") for one in variables))
        name = " ".join(postable_words(dict(pairs), arguments)) or "no arguments"
        sides[key] = Side(f"with {name}", code, tuple(arguments), pairs)
        mentions.append(Mention(found.start(), found.end(), key))
    if len(sides) > 1:
        said = leanings(text, mentions)
        slow, fast = _ends(said)
        yield Variation((sides[slow], sides[fast]), lean(said[slow], said[fast]))


def _flags(code: str, issue: Issue) -> Iterator[Variation]:
    text = _text(issue)
    settings: dict[str, list[Mention]] = {}
    for found in list(_SETTING.finditer(text))[:200]:
        settings.setdefault(found[1], []).append(Mention(*found.span(), found[2].replace('"', "'")))
    for name, mentions in settings.items():
        pattern = rf"(?m)^([^#\n]*?(?<![\w.]){name}(?:: ?\w+)? ?= ?)({_VALUE})(?![\w(.]| ?[*+/-])"
        own = {found[2].replace('"', "'") for found in re.finditer(pattern, code)}
        said = leanings(text, mentions)
        if len(own) != 1:
            continue
        if len(said) == 1:
            value = next(iter(said))
            other = {"True": "False", "False": "True"}.get(value) if value in own else own.pop()
            if other is None or not said[value].words:
                continue
            said[other] = Leaning()
        values = _ends(said)
        slow, fast = (
            Side(f"with {name} = {value}", re.sub(pattern, lambda m: m[1] + value, code))  # noqa: B023
            for value in values
        )
        if not (undefined(slow.code) or undefined(fast.code)):
            yield Variation((slow, fast), lean(*(said[value] for value in values)))


def _replacements(code: str, issue: Issue) -> Iterator[Variation]:
    """As in "with `a` in place of `b`, it is fast"."""
    for line in issue.prose.split("\n"):
        spans = [text for text, _ in inline_code(line) if len(text) > 2 and scripts.parse(text)]
        old = [text for text in spans if re.search(rf"(?<![\w.]){re.escape(text)}(?!\w)", code)]
        new = [text for text in spans if text not in old]
        if len(set(old)) != 1 or len(set(new)) != 1 or not _REPLACES.search(line):
            continue
        if ("(" in old[0]) != ("(" in new[0]):
            continue
        changed = re.sub(rf"(?<![\w.]){re.escape(old[0])}(?!\w)", lambda _: new[0], code)  # noqa: B023
        if tree_of(changed) and not undefined(changed):
            sides = Side(f"with {old[0]}", code), Side(f"with {new[0]}", changed)
            yield Variation(sides, -pace_of(re.sub(r"`[^`]*`", "", line)))


def _alike(one: str, other: str) -> bool:
    """Whether two statements give the same variable, or call for the same effect."""
    trees = [tree_of(text.strip()) for text in (one, other)]
    firsts = [tree.body[0] for tree in trees if tree and len(tree.body) == 1]
    if len(firsts) < 2 or type(firsts[0]) is not type(firsts[1]):
        return False
    if isinstance(firsts[0], ast.Assign):
        return one.partition("=")[0].strip() == other.partition("=")[0].strip()
    return (
        isinstance(firsts[0], ast.Return | ast.Expr)
        and "(" in one
        and "(" in other
        and "print" not in one + other
    )


def _commented(code: str, issue: Issue) -> Iterator[Variation]:
    """A line that is commented out, beside its alternative or with a word on its effect."""
    lines = code.split("\n")
    for index, line in enumerate(lines):
        found = re.fullmatch(r"(\s*)# ?(\s*[\w@].*)", line)
        text, remark = split_comment(found[2].strip()) if found else ("", "")
        if not (found and re.search(r"[(=@]", text) and (text[0] == "@" or scripts.parse(text))):
            continue
        near = [n for n in (index - 1, index + 1, index - 2, index + 2) if 0 <= n < len(lines)]
        twin = next((n for n in near if _alike(text, split_comment(lines[n])[0])), None)

        def pace(at: int, beside: str) -> int:
            above = lines[at - 1].strip() if at else ""
            return pace_of(beside) or (
                pace_of(above) if above.startswith("#") and "(" not in above else 0
            )

        changed = list(lines)
        if twin is None:
            changed[index], names = found[1] + text, (f"without {text}", f"with {text}")
            leaning = (
                -pace(index, remark)
                if re.search(r"(?:un)?comment", f"{remark} {lines[index - 1]} {issue.prose}", re.I)
                else 0
            )
            if not leaning:
                continue
        else:
            live, other = split_comment(lines[twin])
            changed[twin] = live[: len(live) - len(live.lstrip())] + text
            names, leaning = (
                (f"with {live.strip()}", f"with {text}"),
                pace(twin, other) - pace(index, remark),
            )
        new = "\n".join(changed)
        if tree_of(new) and not undefined(new):
            yield Variation((Side(names[0], code), Side(names[1], new)), leaning)


def patched(code: str, old: str, new: str) -> str | None:
    """None unless the old lines stand in the code exactly once, however they are indented."""
    lines, wanted = code.split("\n"), [line.strip() for line in old.split("\n") if line.strip()]
    solid = [n for n, line in enumerate(lines) if line.strip()]
    starts = [
        n
        for n in range(len(solid))
        if [lines[k].strip() for k in solid[n : n + len(wanted)]] == wanted
    ]
    if len(starts) != 1 or not wanted:
        return None
    own = solid[starts[0] : starts[0] + len(wanted)]
    margin = min(len(lines[n]) - len(lines[n].lstrip()) for n in own)
    lines[own[0] : own[-1] + 1] = [textwrap.indent(textwrap.dedent(new), " " * margin)]
    return "\n".join(lines) if tree_of("\n".join(lines)) else None


def _diffs(code: str, issue: Issue) -> Iterator[Variation]:
    snippets = issue.snippets
    for index, one in enumerate(snippets):
        if one.changed is None:
            continue
        forward, backward = (
            patched(code, one.code, one.changed),
            patched(code, one.changed, one.code),
        )
        if not (forward or backward):
            continue
        after = "".join(other.text for other in snippets[index + 1 : index + 2] if other.is_prose)
        effect = pace_of(one.lead.rpartition(". ")[2]) or pace_of(after.strip().partition("\n")[0])
        sides = (
            Side("without the diff", code if forward else str(backward)),
            Side("with it", forward or code),
        )
        yield Variation(sides, -effect)


def variations(code: str, issue: Issue) -> list[Variation]:
    """The surest first."""
    commented = list(_commented(code, issue))
    # Several such lines may belong together, so each then needs a word of its own.
    commented = [one for one in commented if one.lean or len(commented) == 1]
    surer = [found for way in (_diffs, _commands, _flags) for found in way(code, issue)]
    return [*surer, *commented, *_replacements(code, issue)]
