"""Splits Markdown into fenced blocks and the text between them."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from perfrepro.errors import InputError

MOST_NESTING = 20
_MOST_MENDED = 20  # fences of a text that is read again for one of them
_NESTED = re.compile(
    rf"(?m)^(?:[ \t]{{0,8}}(?:>|[-+*][ \t]|\d{{1,9}}[.)][ \t])){{{MOST_NESTING + 1}}}"
)
_RULE = re.compile(r"[-*>\s]*")
_OTHER_LANGUAGES = re.compile(
    r"c|c\+\+|cpp|cuda|rust|julia|llvm|mlir|hlo|ya?ml|json|asm|java|js|r", re.I
)
_TAG = re.compile(r"</?(?:details|summary|p|b|i|br|div|strong|em|h\d)\b[^<>\n]{0,200}>", re.I)


@dataclass(frozen=True)
class Part:
    text: str
    kind: str = "prose"  # or: fenced, foreign, output


def _without_comments(text: str) -> str:
    first, *rest = text.split("<!--")
    return first + "".join(
        piece.partition("-->")[2] if "-->" in piece else f"<!--{piece}" for piece in rest
    )


def _mended(text: str) -> Iterator[str]:
    """Puts each fence on a line of its own, as GitHub's users often do not."""
    inside = False
    for line in text.split("\n"):
        if inside or (re.match(r"\s*<(pre|code)>", line) and "</code>" not in line):
            inside = not re.search(r"</(pre|code)>", line)
            line = re.sub(r"(?:</?(?:pre|code)>)+", "\n```\n", line)
            yield html.unescape(line).strip("\n")
        elif line.count("```") != 1 or len(line) > 2000:
            yield line
        else:
            before, fence, after = re.split(r"(`{3,})", line, maxsplit=1)
            is_container = re.fullmatch(r"[\s>]*(?:(?:[-+*]|\d+[.)])\s+)?", before)
            is_label = re.fullmatch(r"\s*[\w+#.{}-]*\s*|\w+ +\w+=\S*\s*", after)
            yield from () if is_container else (before,)
            margin = before if is_container else ""
            yield margin + fence + after * bool(is_label)
            yield from () if is_label else (margin + re.sub(r"^(?:python3?|py) ", "", after),)


def _prose(lines: list[str]) -> Part:
    unquoted = (
        re.sub(r"^ {0,3}(?:>(?!>>) ?)+", "", line) if not line.lstrip().startswith(">>>") else line
        for line in lines
    )
    return Part(_TAG.sub("", "\n".join(unquoted)))


def parts(text: str, place: str) -> Iterator[Part]:
    """Indented code stays in the prose, where it is found like code without any mark."""
    for found in _NESTED.finditer(text):
        end = text.find("\n", found.start())
        if not _RULE.fullmatch(text[found.start() : end if end > 0 else None]):
            raise InputError(f"{place}: nests lists or quotes more than {MOST_NESTING} deep")
    lines = "\n".join(_mended(_without_comments(text))).split("\n")
    fenced = [n for n, line in enumerate(lines) if "```" in line or "~~~" in line]
    reader = MarkdownIt("zero", {"maxNesting": 3 * MOST_NESTING}).enable(
        ["fence", "list", "blockquote"]
    )
    reader.core.ruler.disable(["inline", "text_join"])
    done = 0
    for token in reader.parse("\n".join(lines)) if fenced else ():
        if token.type == "fence" and token.map:
            start, end = token.map
            code = token.content
            # Code that stands left of its list item ends the fence, which the writer did not mean.
            is_cut = token.level and not code.strip() and end - start < 2
            if is_cut and len(fenced) < _MOST_MENDED and start + 1 not in fenced:
                yield _prose(lines[done:start])
                yield from parts("\n".join([token.markup + token.info, *lines[start + 1 :]]), place)
                return
            yield _prose(lines[done:start])
            is_foreign = _OTHER_LANGUAGES.fullmatch(token.info.strip()) and "import " not in code
            yield Part(code, "foreign" if is_foreign else "fenced")
            done = end
    yield _prose(lines[done:])
