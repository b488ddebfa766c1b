"""Sides that are one program with a small change: a diff, a command, a setting or a line."""

import ast
import re
import shlex
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

from perfrepro.inputs import scripts
from perfrepro.inputs.timing import is_timed, times_several, tree_of
from perfrepro.judge.stopwatches.likeness import is_size
from perfrepro.model.secrets import postable_words
from perfrepro.reading.issue import Issue
from perfrepro.reading.lines import split_comment
from perfrepro.reading.names import reads_and_writes, undefined

MOST = 4  # forms of the code
_VALUE = (
    r"True|False|None|-?\d[\d_]*(?:\.\d+)?(?:e-?\d+)?"
    r"""|"[\w:. -]*"|'[\w:. -]*'|[a-z]+\.[\w.]*\w"""
)
_SETTING = re.compile(rf"(?<![\w.-])([A-Za-z_]\w*) ?= ?({_VALUE})(?![\w(]|[.,]\d| ?[*+/])")
_COMMAND = re.compile(
    r"(?m)^[^\w\n]*(?:\S*[$>] *)?(?:time +)?((?:[A-Z_]+=\S+ +)*)"
    r"python[\d.]* +[\w./-]+\.py\b([^\n`#]*)"
)
_FLIPPED = {"True": "False", "False": "True"}


@dataclass(frozen=True)
class Form:
    """A side, before it has its releases."""

    name: str
    code: str
    statement: str | None = None
    arguments: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()
    size: int | None = None


def _with_sizes(forms: list[Form], values: list[str]) -> list[Form]:
    numbers = [
        int(text.replace("_", "")) for text in values if re.fullmatch(r"\d[\d_]{0,18}", text)
    ]
    if len(numbers) < len(forms) or not is_size(numbers):
        return forms
    return [replace(form, size=size) for form, size in zip(forms, numbers, strict=True)]


def commands(code: str, issue: Issue) -> list[Form]:
    forms = {}
    for found in list(_COMMAND.finditer(issue.told))[:20]:
        try:
            variables, arguments = shlex.split(found[1]), shlex.split(found[2].partition(" > ")[0])
        except ValueError:
            continue
        pairs = tuple((n, v) for n, _, v in (one.partition("=") for one in variables))
        arguments *= bool(re.search(r"argv|argparse|click|absl|typer|fire", code))
        name = " ".join(postable_words(dict(pairs), arguments)) or "no arguments"
        form = Form(name, code, None, tuple(arguments), pairs)
        forms[shlex.join([*variables, *arguments])] = form
    shapes = {re.sub(r"\d+$", "", key) for key in forms}
    lasts = [re.split(r"\D", key)[-1] * (len(shapes) == 1) for key in forms]
    return _with_sizes(list(forms.values()), lasts) if forms else []


def _settings(code: str, issue: Issue) -> Iterator[list[Form]]:
    """`NAME = value` in the text, for a name to which the script gives one value."""
    settings: dict[str, list[str]] = {}
    for found in list(_SETTING.finditer(f"{issue.title}\n{issue.told}"))[:200]:
        settings.setdefault(found[1], []).append(found[2].replace('"', "'"))
    for name, said in settings.items():
        pattern = rf"(?m)^([^#\n]*?(?<![\w.]){name}(?:: ?\w+)? ?= ?)({_VALUE})(?![\w(.]| ?[*+/-])"
        own = {found[2].replace('"', "'") for found in re.finditer(pattern, code)}
        values = list(dict.fromkeys([*own, *said]))
        if len(values) == 1 and values[0] in _FLIPPED and re.search(rf"\b{name} ?=", issue.title):
            values.append(_FLIPPED[values[0]])
        forms = [Form(f"{name} = {v}", re.sub(pattern, rf"\g<1>{v}", code)) for v in values[:MOST]]
        if len(own) == 1 and len(forms) > 1 and not any(undefined(one.code) for one in forms):
            yield _with_sizes(forms, values[:MOST])


def _alike(one: str, other: str) -> bool:
    """Whether two statements give the same variable, or call for the same effect."""
    trees = [tree_of(text.strip()) for text in (one, other)]
    firsts = [tree.body[0] for tree in trees if tree and len(tree.body) == 1]
    if len(firsts) < 2 or type(firsts[0]) is not type(firsts[1]):
        return False
    if isinstance(firsts[0], ast.Assign):
        return one.partition("=")[0].strip() == other.partition("=")[0].strip()
    are_calls = "(" in one and "(" in other and "print" not in one + other
    return isinstance(firsts[0], ast.Return | ast.Expr) and are_calls


def _commented(code: str) -> list[Form]:
    """Lines that are commented out beside their live twin, if only one line has such."""
    if times_several(code):  # so its own stopwatches are its sides
        return []
    lines, twins = code.split("\n"), dict[int, list[str]]()
    for index, line in enumerate(lines):
        found = re.fullmatch(r"\s*# ?\s*(\w.*)", line)
        text = split_comment(found[1])[0] if found else ""
        if re.search(r"[(=]", text) and scripts.parse(text):
            near = (n for n in (index - 1, index + 1, index - 2, index + 2) if 0 <= n < len(lines))
            for twin in [n for n in near if _alike(text, split_comment(lines[n])[0])][:1]:
                twins.setdefault(twin, []).append(text)
    if len(twins) != 1:
        return []
    at, others = twins.popitem()
    live = split_comment(lines[at])[0]
    margin, texts = live[: len(live) - len(live.lstrip())], [live.strip(), *others][:MOST]
    forms = [
        Form(text, "\n".join([*lines[:at], margin + text, *lines[at + 1 :]])) for text in texts
    ]
    forms = _with_sizes(forms, [text.partition("=")[2].strip() for text in texts])
    return [one for one in forms if tree_of(one.code) and not undefined(one.code)]


def _overwritten(code: str) -> list[Form]:
    """Last lines that each give the same variable anew, so that only one of them has a use."""
    tree, lines = tree_of(code), code.split("\n")
    last: list[ast.stmt] = []
    for one in reversed(tree.body if tree and not is_timed(code) else []):
        reads, writes = reads_and_writes(one)
        is_anew = (
            isinstance(one, ast.Assign)
            and isinstance(one.value, ast.Call)
            and not {*reads} & {*writes}
        )
        if not (is_anew and _alike(ast.unparse(one), ast.unparse(last[0] if last else one))):
            break
        last.insert(0, one)
    before = "\n".join(lines[: last[0].lineno - 1]) if last else ""
    texts = dict.fromkeys(map(ast.unparse, last))
    return [Form(text.partition("=")[2].strip(), before, statement=text) for text in texts]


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


def _diffs(code: str, issue: Issue) -> Iterator[list[Form]]:
    for one in [one for one in issue.snippets if one.changed is not None][:20]:
        after = patched(code, one.code, str(one.changed))
        if before := code if after else patched(code, str(one.changed), one.code):
            yield [Form("without the diff", before), Form("with the diff", after or code)]


def variations(code: str, issue: Issue) -> list[Form]:
    """Of the surest kind that the issue has."""
    kinds = (
        *_diffs(code, issue),
        commands(code, issue),
        *_settings(code, issue),
        _commented(code),
        _overwritten(code),
    )
    return next((forms[:MOST] for forms in kinds if len(forms) > 1), [])
