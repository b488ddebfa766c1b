"""Mends uneven indentation, and restores lost indentation where one reading alone makes sense."""

import ast
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from perfrepro.inputs import magics, scripts
from perfrepro.reading.lines import CODE, Line, header_tree

_MOST_LINES = 600
_CLOCK = re.compile(r"\b(?:time|perf_counter|monotonic|default_timer|timer|now)(?:_ns)?\(\)")
_CONTINUES = ("else", "elif", "except", "finally")
_LEAVES = ("return", "break", "continue", "raise")


class Ambiguous(Exception):
    """Asks what the text leaves open."""


@dataclass(frozen=True)
class _Flat:
    text: str
    word: str
    is_header: bool
    reads: frozenset[str]
    writes: frozenset[str]  # of a function, its name
    inner: frozenset[str]  # what a header gives its body
    after_gap: bool


def _flat(line: Line, after_gap: bool) -> _Flat:
    text = line.text.strip()
    plain = magics.without_timing(text)
    is_header = line.kind == "header"
    tree = header_tree(text) if is_header or text[0] == "@" else scripts.parse(plain)
    nodes = list(ast.walk(tree)) if tree else []
    names = [node for node in nodes if isinstance(node, ast.Name)]
    reads = {one.id for one in names if isinstance(one.ctx, ast.Load)}
    stored = {one.id for one in names if isinstance(one.ctx, ast.Store)}
    stored |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    reads |= stored if any(isinstance(node, ast.AugAssign) for node in nodes) else set()
    word = re.split(r"\W", text.removeprefix("async "), maxsplit=1)[0] or text[0]
    own = {getattr(tree, "name", "")} if is_header else stored
    return _Flat(
        text, word, is_header, frozenset(reads), frozenset(own), frozenset(stored), after_gap
    )


class _Reading:
    def __init__(self, flat: Sequence[_Flat]) -> None:
        self.flat, self.depths = flat, [0] * len(flat)

    def _is_method(self, index: int) -> bool:
        head = next((one for one in self.flat[index:] if one.word != "@"), self.flat[index])
        return head.word == "def" and bool(head.inner & {"self", "cls", "ctx"})

    def _must_end(self, header: int, index: int, open_blocks: int) -> bool:
        """Whether the line at `index` cannot be in that block."""
        head, one, before = self.flat[header], self.flat[index], self.flat[index - 1]
        if "__main__" in one.text and one.word == "if":
            return True
        if "__main__" in head.text:
            return False
        if one.word in ("class", "import", "from") or (
            one.reads & head.writes and head.word == "def" and one.word != "return"
        ):
            return True
        if head.word == "class":
            after_method = any(other.word == "def" for other in self.flat[header + 1 : index])
            return not self._is_method(index) and (
                one.word in ("def", "@")
                or bool(one.reads & head.writes)
                or (
                    after_method
                    and "self" not in one.reads
                    and not open_blocks
                    and before.word in _LEAVES
                )
            )
        if one.word in ("def", "@"):
            return (
                head.word != "def"
                or self._is_method(index)
                or (one.after_gap and index > header + 1)
            )
        if (one.word in _CONTINUES and not open_blocks) or (
            before.word in _LEAVES and not open_blocks
        ):
            return True
        if head.word == "def":
            return False
        started = [
            other.writes
            for other in self.flat[max(header - 2, 0) : header]
            if _CLOCK.search(other.text)
        ]
        restarted = any(_CLOCK.search(other.text) for other in self.flat[header + 1 : index])
        return (one.word == "return" and head.word != "if") or bool(
            started and _CLOCK.search(one.text) and not restarted and index > header + 1
        )

    def _must_stay(self, header: int, index: int) -> bool:
        head, one = self.flat[header], self.flat[index]
        if head.word == "class":
            return self._is_method(index) or "self" in one.reads
        if head.word == "def":
            outside = {
                name
                for other in self.flat[:header]
                for name in other.writes
                if not self._in_function(other)
            }
            own = (
                head.inner.union(*(other.writes for other in self.flat[header + 1 : index]))
                - outside
            )
            rebound = any(
                not other.reads & own and other.writes & one.reads & head.inner
                for other in self.flat[header + 1 : index]
            )
            return one.word in ("return", "yield") or bool(one.reads & own and not rebound)
        if head.word in ("for", "while"):
            rebound = any(
                other.is_header and other.inner & head.inner
                for other in self.flat[header + 1 : index + 1]
            )
            return one.word in ("break", "continue") or bool(one.reads & head.inner and not rebound)
        return "__main__" in head.text

    def _in_function(self, one: _Flat) -> bool:
        return self.depths[self.flat.index(one)] > 0

    def block(self, header: int, stop: int) -> int:
        """Indents the body of that header, which ends before `stop`. Gives the line after it."""
        head = self.flat[header]
        if header + 1 >= stop:
            raise Ambiguous(
                f"The code has lost its indentation. What is the body of `{head.text}`?"
            )
        last, end, open_blocks = header + 1, stop, 0
        for index in range(header + 2, stop):
            before, one = self.flat[index - 1], self.flat[index]
            open_blocks += (
                before.is_header
                and before.word not in _CONTINUES
                and before.word in ("if", "try", "def")
            )
            if (
                not before.is_header
                and before.word != "@"
                and self._must_end(header, index, open_blocks)
            ):
                end = index
                break
            open_blocks -= bool(
                open_blocks and before.word in _LEAVES and one.word not in _CONTINUES
            )
            if self._must_stay(header, index) or (
                last == index - 1 and (before.is_header or before.word == "@")
            ):
                last = index
        closes = end < stop and self.flat[end].word in _CONTINUES
        gap = next((n for n in range(last + 1, end) if self.flat[n].after_gap), None)
        if not closes and last + 1 < end:
            if gap != last + 1:
                text = self.flat[last + 1].text
                raise Ambiguous(
                    f"The code has lost its indentation. Is `{text}` inside `{head.text}`?"
                )
            end = last + 1
        for index in range(header + 1, end):
            self.depths[index] += 1
        self.body(header + 1, end)
        return end

    def body(self, index: int, stop: int) -> None:
        while index < stop:
            index = self.block(index, stop) if self.flat[index].is_header else index + 1


def _evened(code: Sequence[Line]) -> list[int] | None:
    """The depth of each line. None if a body is not indented."""
    widths, depths = [code[0].width], []
    for before, line in zip([None, *code], code, strict=False):
        if before and before.kind == "header":
            if line.width <= widths[-1]:
                return None
            widths.append(line.width)
        while len(widths) > 1 and line.width < widths[-1]:
            if line.width > widths[-2] and len(widths) > 2:
                raise Ambiguous(
                    f"The indentation is uneven. Which block is `{line.text.strip()}` in?"
                )
            widths.pop()
        widths[0] = line.width if len(widths) == 1 else widths[0]
        depths.append(len(widths) - 1)
    return depths


def indented(lines: Sequence[Line]) -> tuple[str, str]:
    """The code, and a sentence on the repair."""
    code = [line for line in lines if line.kind in CODE]
    depths, repair = _evened(code), "Uneven indentation was made even."
    if depths is None:
        if len({line.width for line in code}) > 1 or len(code) > _MOST_LINES:
            header = next(
                a for a, b in itertools.pairwise(code) if a.kind == "header" and b.width <= a.width
            )
            raise Ambiguous(
                f"The code has lost some indentation. What is the body of `{header.text.strip()}`?"
            )
        gaps, flat = False, []
        for line in lines:
            flat += [_flat(line, gaps)] if line.kind in CODE else []
            gaps = line.kind == "blank" or (gaps and line.kind == "comment")
        reading = _Reading(flat)
        reading.body(0, len(flat))
        depths, repair = reading.depths, "Lost indentation was restored."
    texts, left = [], depths[::-1]
    for line in lines:
        depth = left.pop() if line.kind in CODE else left[-1] if left else 0
        texts.append(("    " * depth + line.text.lstrip()).rstrip())
    return "\n".join(texts), repair
