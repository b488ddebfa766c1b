"""What a reader is shown, whatever shows it. All strings are plain text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Span:
    text: str
    style: Literal["plain", "strong", "code"] = "plain"
    target: str | None = None  # makes it a link


Text = tuple[Span, ...]


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Bullets:
    items: tuple[Text, ...]


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: tuple[tuple[Text, ...], ...]


@dataclass(frozen=True)
class Listing(Table):
    """A long table, which a browser can sort and filter."""

    keys: tuple[tuple[float | None, ...], ...]  # of each cell that does not sort as its text
    choice: int  # the column whose values are offered as a filter


@dataclass(frozen=True)
class Code:
    text: str
    language: str = "text"


@dataclass(frozen=True)
class Picture:
    about: str
    path: str  # from the page's folder


@dataclass(frozen=True)
class Fold:
    summary: str
    parts: "Page"


Part = Heading | Paragraph | Bullets | Table | Code | Picture | Fold
Page = tuple[Part, ...]


def text(*pieces: object) -> Text:
    """Of spans, texts and any other values. None stands for nothing."""
    spans: list[Span] = []
    for piece in pieces:
        if isinstance(piece, tuple):
            spans += text(*piece)
        elif piece is not None and piece != "":
            span = piece if isinstance(piece, Span) else Span(str(piece))
            if spans and spans[-1] == Span(spans[-1].text) and span == Span(span.text):
                span = Span(spans.pop().text + span.text)
            spans.append(span)
    return tuple(spans)


def joined(texts: Iterable[object], between: str = " ") -> Text:
    return text(*[piece for one in texts for piece in (between, one)][1:])


def plain(spans: Text) -> str:
    return "".join(span.text for span in spans)


def strong(words: str) -> Span:
    return Span(words, "strong")


def code(words: str) -> Span:
    return Span(words, "code")


def paragraph(*pieces: object) -> Paragraph:
    return Paragraph(text(*pieces))


def bullets(items: Iterable[object]) -> Bullets | None:
    found = tuple(filter(None, map(text, items)))
    return Bullets(found) if found else None


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Table | None:
    """Columns that are empty in every row are left out."""
    body = [[text(value) for value in row] for row in rows]
    kept = [index for index in range(len(header)) if any(row[index] for row in body)]
    cells = tuple(tuple(row[index] for index in kept) for row in body)
    return Table(tuple(header[index] for index in kept), cells) if kept else None


def page(*parts: Part | Page | None) -> Page:
    return tuple(
        one for part in parts if part for one in (part if isinstance(part, tuple) else (part,))
    )


def section(title: str, about: str | None, *parts: Part | Page | None, level: int = 3) -> Page:
    """Nothing, if it has no parts."""
    body = page(*parts)
    return page(Heading(level, title), paragraph(about) if about else None, body) if body else ()


def fold(summary: str, *parts: Part | Page | None) -> Fold | None:
    return Fold(summary, body) if (body := page(*parts)) else None
