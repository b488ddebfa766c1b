"""Tells, line by line, Python from the prompts, output and prose that stand among it."""

import ast
import re
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from perfrepro.inputs import scripts

Kind = Literal["blank", "comment", "header", "statement", "magic", "output", "broken"]
CODE = ("header", "statement", "magic")
CELL_MARK = "# %%"
_LONGEST_STATEMENT = 300  # lines
_LONGEST_LINE = 20_000
_TOKEN = re.compile(r"""\"\"\"|'''|"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|#.*|[(\[{}\])]|\\$""")
_PROMPT = re.compile(
    r"\s*(?:(?P<first>(?:In ?)?\[\d* ?\]:|>>>)|\.\.\.+:|\.\.\.(?= |$))(?: |$|(?=\w|%))"
)
_OUT = re.compile(r"\s*(?:Out ?\[\d*\]|Traceback \()")
_QUOTES_SOURCE = re.compile(r'\s*File ".*", line \d+|.*\.py:\d+: \w*Warning')
_MAGIC = re.compile(r"(?:\w+ *= *)?%%?[A-Za-z]{2,}\w*(?: |$)|![a-z]")
_HEADER = re.compile(
    r"(?:async +)?(?:def|class|for|while|if|with|try|else|elif|except|finally|match|case)\b|@[\w.]+"
)
_LOOKS_LIKE_CODE = re.compile(
    r"(?:def|class) \w+ ?[(:]|for \w[\w, ()]* in .*[(:]|(?:if|while|with) .*[(=<>].*:$"
    r"|import [\w.]+,? ?(?:as.*)?$"
    r"|from [\w.]+ import |[a-z_][\w.]*(?:, ?\w+)* = [A-Za-z_][\w.]*[(\[]"
)
_SHOWN_VALUES = ("tensor", "array", "Array", "DeviceArray", "float64", "float32", "Size", "dtype")
_ABOVE = {
    "else": "if 1: pass\n",
    "elif": "if 1: pass\n",
    "except": "try: pass\n",
    "finally": "try: pass\n",
}


@dataclass(frozen=True)
class Line:
    """A statement may span several lines of text."""

    text: str
    kind: Kind
    repair: str | None = None

    @property
    def width(self) -> int:
        first = self.text.partition("\n")[0].expandtabs(4)
        return len(first) - len(first.lstrip())


def split_comment(text: str) -> tuple[str, str]:
    """Of one line."""
    found = next((one for one in _TOKEN.finditer(text[:_LONGEST_LINE]) if one[0][0] == "#"), None)
    return (text[: found.start()].rstrip(), found[0].lstrip("# ")) if found else (text, "")


def header_tree(text: str) -> ast.stmt | None:
    """A block's first line, parsed with an empty body."""
    word = re.split(r"\W", text, maxsplit=1)[0]
    below = "\ndef f(): pass" if text[0] == "@" else "\n pass" + "\nfinally: pass" * (word == "try")
    if word in ("match", "case"):
        text, below = (
            (text, "\n case _: pass") if word == "match" else (f"match 1:\n {text}", "\n  pass")
        )
    tree = scripts.parse(_ABOVE.get(word, "") + text + below)
    return tree.body[-1] if tree else None


def _is_shown(statement: ast.stmt) -> bool:
    """Output that happens to parse."""
    if isinstance(statement, ast.AnnAssign):
        return statement.value is None or not isinstance(
            statement.annotation, ast.Name | ast.Subscript | ast.Attribute
        )
    value = statement.value if isinstance(statement, ast.Expr) else None
    if isinstance(value, ast.Call):
        name = getattr(value.func, "id", None) or getattr(value.func, "attr", "")
        return (
            name in _SHOWN_VALUES[: 8 if isinstance(value.func, ast.Name) else 0]
            or name in _SHOWN_VALUES[4:7]
        )
    if value is None or any(
        isinstance(node, ast.Call | ast.Await | ast.Yield) for node in ast.walk(value)
    ):
        return False
    names = [node for node in ast.walk(value) if isinstance(node, ast.Name)]
    works = isinstance(value, ast.BinOp | ast.Subscript | ast.UnaryOp | ast.ListComp)
    return not (names and works) or bool(re.fullmatch(r"\w+ - [\d.]+", ast.unparse(value)))


def _kind(text: str, indented: bool) -> Kind:
    if _MAGIC.match(text):
        return "magic"
    if _HEADER.match(text) and header_tree(text):
        return "statement" if text[0] == "@" else "header"
    word = re.split(r"\W", text, maxsplit=1)[0]
    tree = scripts.parse(_ABOVE.get(word, "") + text + "\nfinally: pass" * (word == "try"))
    if tree is None or not tree.body:
        return "broken" if _LOOKS_LIKE_CODE.match(text) else "output"
    value = getattr(tree.body[0], "value", None)
    is_filler = isinstance(value, ast.Constant) and isinstance(value.value, str | type(...))
    return (
        "output" if all(map(_is_shown, tree.body)) and not (indented and is_filler) else "statement"
    )


def _repairs(text: str) -> Iterator[tuple[str, str | None]]:
    if re.match(r"timeit +[\w(\[-]", text):
        yield f"%{text}", None
    straight = text.translate(str.maketrans("“”\u2018\u2019\u2013\u2212", "\"\"''--"))
    if straight != text:
        yield straight, "Typographic quotes and dashes were made plain."
    if printed := re.fullmatch(r"print +([^(=].*)", split_comment(text)[0], re.S):
        yield f"print({printed[1]})", "Python 2's print statements became calls."
    if text.count("`") == 1 and text.strip("`") != text:
        yield text.strip("`"), None


def _classified(text: str) -> Line:
    bare = text.strip()
    if not bare or bare.startswith("#"):
        return Line(text.rstrip(), "comment" if bare else "blank")
    if len(bare) > _LONGEST_LINE:
        return Line(text, "output")
    margin = text[: len(text) - len(text.lstrip())]
    kind = _kind(bare, bool(margin))
    for mended, repair in _repairs(bare) if kind not in CODE else ():
        if (found := _kind(mended, bool(margin))) in CODE:
            return Line(margin + mended, found, repair)
    return Line(text.rstrip(), kind)


def _end_of(texts: Sequence[str], start: int) -> int:
    """Where the statement ends, by its brackets and strings."""
    depth, quote = 0, ""
    for index in range(start, min(start + _LONGEST_STATEMENT, len(texts))):
        text, at, goes_on = texts[index][:_LONGEST_LINE], 0, False
        while True:
            if quote:
                if (at := text.find(quote, at)) < 0:
                    break
                at, quote = at + 3, ""
            if not (token := _TOKEN.search(text, at)):
                break
            at, word = token.end(), token[0]
            quote, goes_on = word * (word in ('"""', "'''")), word == "\\"
            depth += (word in "([{") - (word in ")]}")
        if depth <= 0 and not (quote or goes_on):
            return index + 1
    return start + 1


def _from_shell(text: str) -> list[str] | None:
    """`python -m timeit`, as IPython would have it."""
    found = re.match(r"\s*(?:\S*[$%>] *)?\S*python[\d.]* +-m *timeit +(.*)", text, re.S)
    try:
        words = shlex.split(found[1].replace("\\\n", " "))[::-1] if found else []
    except ValueError:
        return None
    setup, timed = [], []
    while words:
        word = words.pop()
        if word in ("-s", "--setup", "-n", "-r", "-u") and words:
            setup += [words.pop()][: "-s" in word]
        elif not word.startswith("-"):
            timed.append(word)
    return [*"\n".join(setup).split("\n"), "%%timeit", *timed, CELL_MARK] if timed else None


def _typed(texts: Sequence[str]) -> Iterator[str | Line]:
    """Without prompts. What a console has answered comes as output."""
    prompts = [_PROMPT.match(text) for text in texts]
    is_session = any(found and found["first"] for found in prompts)
    all_prompted = any(found and (found["first"] in (None, ">>>")) for found in prompts)
    begun = answered = in_cell = False
    margin = 0
    for text, found in zip(texts, prompts, strict=True):
        if is_session and found:
            if found["first"] and in_cell:
                yield CELL_MARK
            typed = text[found.end() :]
            if found["first"] and re.match(r"time +[\w.]+[(\[ ]", typed):
                typed = f"%{typed}"
            in_cell = typed.startswith("%%") or (in_cell and not found["first"])
            begun, answered, margin = True, False, found.end()
            yield typed
        elif (answered := (answered and bool(text.strip())) or bool(_OUT.match(text))) or (
            begun and all_prompted and text.strip() and not text.startswith((" ", "\t", "#"))
        ):
            yield Line(text, "output")
        else:
            yield text[margin:] if begun and not text[:margin].strip() else text


def read_lines(text: str) -> Iterator[Line]:
    plain = re.sub(r"[\xa0\u2000-\u200a\u3000]", " ", re.sub(r"[\u200b\ufeff]", "", text))
    entries = list(_typed(textwrap.dedent(plain).split("\n")))
    texts = [entry if isinstance(entry, str) else "" for entry in entries]
    index, tries = 0, 0
    while index < len(entries):
        entry, end = entries[index], index + 1
        if isinstance(entry, Line):
            yield entry
        elif index and _QUOTES_SOURCE.match(texts[index - 1][:400]) and entry.startswith(" "):
            yield Line(entry, "output")
        else:
            # Text that opens brackets and never closes them must not take quadratic time.
            end = _end_of(texts, index) if tries < 200 else end
            line = _classified("\n".join(texts[index:end]))
            if shell := _from_shell(line.text) if "timeit" in line.text else None:
                yield from map(_classified, shell)
            else:
                if line.kind not in CODE and end > index + 1:
                    line, end = replace(_classified(entry), repair=None), index + 1
                tries += line.kind not in CODE and entry.count("(") + entry.count(
                    "["
                ) > entry.count(")") + entry.count("]")
                yield line
        index = end
