"""A saved issue: its title, its snippets and its comments. Nothing in it is executed."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from perfrepro.environments.pastes import LIMIT_MB, Paste, read_paste
from perfrepro.errors import InputError
from perfrepro.inputs import notebook
from perfrepro.inputs.text import read_text
from perfrepro.reading.markdown import Part, parts
from perfrepro.reading.printed import with_plain_times
from perfrepro.reading.snippets import Snippet, snippets_of

_HEADER_LINES = 12
MOST_COMMENTS = 300
_MOST_WITH_CODE = 30
_MOST_PROSE = 40_000  # characters that are read for what they say
_FORM_HEADING = re.compile(
    r"\W*(describe the (bug|issue)|(issue )?(description|type)|system information|bug|summary)\W*$",
    re.I,
)
# As the web page, `gh issue view --comments` and plain exports begin a post.
_POST = re.compile(
    r"(?m)^(?:\[([A-Za-z][\w-]{1,38})\]|\W{0,4}([\w-]{2,39})\W{0,2} commented\b.{0,60}"
    r"|author:\t(\S+))[ \t]*$"
)
LINK = re.compile(r"""https?://[^\s<>()\[\]"'`]{1,500}(?<![.,;:!?])""")


@dataclass(frozen=True)
class Post:
    parts: tuple[Part, ...]
    author: str | None = None
    is_opening: bool = False  # the issue's own text, where a comment is the report

    @cached_property
    def snippets(self) -> list[Snippet]:
        return snippets_of(self.parts)

    @property
    def has_code(self) -> bool:
        return any(one.code for one in self.snippets)


@dataclass(frozen=True)
class Issue:
    title: str
    body: Post
    replies: tuple[Post, ...] = ()
    url: str | None = None
    date: str | None = None
    followed: tuple[str, ...] = ()  # the links whose files are part of the posts

    def is_reporters(self, post: Post) -> bool:
        return post.is_opening or (post.author is not None and post.author == self.body.author)

    @cached_property
    def own(self) -> list[Post]:
        return [self.body, *filter(self.is_reporters, self.replies)][:_MOST_WITH_CODE]

    @cached_property
    def _source(self) -> Post:
        """The first of the reporter's posts that holds code."""
        return next((post for post in self.own if post.has_code), self.body)

    @cached_property
    def text(self) -> str:
        """All that the reporter wrote."""
        return "\n\n".join(part.text for post in self.own for part in post.parts)

    @cached_property
    def paste(self) -> Paste:
        return read_paste(with_plain_times(self.text, self._code))

    @cached_property
    def _code(self) -> str:
        return "\n".join(one.code for one in self.snippets)

    @cached_property
    def snippets(self) -> list[Snippet]:
        """The reporter's. Their later code is a change to try, as anyone's is."""
        return [
            one
            for post in self.own
            for one in post.snippets
            if post is self._source or not one.code
        ]

    @cached_property
    def comments(self) -> list[list[Snippet]]:
        """Up to the last one whose code is tried."""
        found = [[] if post is self._source else post.snippets for post in self.replies]
        with_code = [n for n, own in enumerate(found) if any(one.code for one in own)]
        return found[: next(iter(with_code[_MOST_WITH_CODE:]), None)]

    @property
    def unfollowed(self) -> list[str]:
        """Without a login or a query, which may hold a secret."""
        links = (
            link for link in LINK.findall(self.prose) if link not in (self.url, *self.followed)
        )
        return list(dict.fromkeys(re.sub(r"(?<=://)[^/]*@|\?.*", "", link) for link in links))

    @cached_property
    def prose(self) -> str:
        return "\n".join(one.text for one in self.snippets if one.is_prose)[:_MOST_PROSE]

    @cached_property
    def told(self) -> str:
        """The prose, with the output and the code's comments in their places."""

        def texts(one: Snippet) -> Iterator[str]:
            if not one.code:
                yield one.text[:_MOST_PROSE]
            for line in one.lines if one.code else ():
                yield from [line.text] if line.kind == "output" else re.findall(r"#(.*)", line.text)

        every = "\n".join(text for one in self.snippets for text in texts(one))
        return with_plain_times(every[:_MOST_PROSE], self._code)


def _day(text: str) -> str | None:
    for found in re.findall(r"(?<![\w.-])\d{4}-\d\d-\d\d(?!\d)", text):
        try:
            return date.fromisoformat(found).isoformat()
        except ValueError:
            continue
    return None


def _title(header: str) -> str:
    lines = [line.strip() for line in header.split("\n") if line.strip()]
    code = next(
        (n for n, line in enumerate(lines) if re.match(r"import \w|from \S+ import", line)), None
    )
    named = (
        re.fullmatch(r"(?:# +|title:\s*)(.+)", line, re.I)
        for line in lines[:code]
        if line[0] != "#" or line in lines[:3]
    )
    title = next((found[1] for found in named if found), "".join(lines[:code][:1]))
    return "" if _FORM_HEADING.match(title) else title.lstrip("# ")


def _without(part: Part, quoted: set[str]) -> Part:
    kept = (line for line in part.text.split("\n") if line.strip() not in quoted)
    return Part("\n".join(kept)) if part.kind == "prose" else part


def _without_quotes(body: Post, replies: Sequence[Post]) -> Iterator[Post]:
    """What the reporter quotes from others is not the reporter's."""
    theirs: set[str] = set()
    for post in replies:
        if post.author is None or post.author != body.author:
            theirs |= {line.strip() for part in post.parts for line in part.text.split("\n")} - {""}
            yield post
        else:
            yield replace(post, parts=tuple(_without(part, theirs) for part in post.parts))


def _issue(body: Post, replies: Sequence[Post], about: dict[str, Any]) -> Issue:
    own = body.parts
    header = (
        "\n".join(own[0].text.strip().split("\n", _HEADER_LINES)[:_HEADER_LINES]) if own else ""
    )
    header = header[:10_000] if own and own[0].kind == "prose" else ""
    url = re.search(r"(?mi)^\W*(?:url:|source:|link:)?\s*(https://[\w./-]+/issues/\d+)\W*$", header)
    title = _plain(str(about.get("title") or _title(header))) or "An issue without a title"
    address = about.get("html_url") or about.get("url")
    return Issue(
        title=" ".join(re.sub(r"[\x00-\x1f\x7f]", " ", title[:2000]).split())[:200],
        body=body,
        replies=tuple(_without_quotes(body, replies[:MOST_COMMENTS])),
        followed=tuple(str(link) for link in _within(about, "followed", list)),
        url=str(address)[:300] if address else url[1] if url else None,
        date=_day(str(about.get("createdAt") or about.get("created_at") or header)),
    )


def _thread(found: Sequence[Part]) -> list[Post]:
    """The posts of a thread that was saved as text. The first may have its author's line too."""
    posts: list[list[Part]] = [[]]
    authors: list[str | None] = [None]
    for part in found:
        first, *rest = _POST.split(part.text) if part.kind == "prose" else [part.text]
        posts[-1].append(Part(first, part.kind))
        for *names, text in zip(*[iter(rest)] * (_POST.groups + 1), strict=True):
            said = "\n".join(one.text for one in posts[0][:9]).strip()
            is_header = (
                len(posts) == len(posts[0]) == 1 and len(said) < 300 and said.count("\n") < 3
            )
            if is_header and authors == [None]:
                posts, authors, text = [], [], f"{said}\n{text}"
            posts.append([Part(text)])
            authors.append(next(filter(None, names)))
    return [Post(tuple(own), author) for own, author in zip(posts, authors, strict=True)]


def _within(data: Any, key: str, kind: type) -> Any:
    value = data.get(key) if isinstance(data, dict) else None
    return value if isinstance(value, kind) else kind()


def _file(name: str, text: str, place: str) -> Iterator[Part]:
    yield Part(f"\n{name}:")
    if name.lower().endswith(".ipynb"):
        yield from _notebook(text, f"{place}: {name}")
    else:
        yield from [Part(text, "fenced")] if name.lower().endswith(".py") else parts(text, place)


def _post(data: Any, place: str) -> Post:
    """As `gh` or the REST API give one, with the files that its links led to."""
    found = list(parts(_plain(_within(data, "body", str)), place))
    for name, text in _within(data, "files", dict).items():
        found += _file(name, _plain(str(text)), place)
    author = _within(data, "author", dict) or _within(data, "user", dict)
    return Post(tuple(found), _within(author, "login", str) or None, _within(data, "opening", bool))


def _notebook(text: str, place: str) -> Iterator[Part]:
    for cell in notebook.cells(text, place):
        yield Part(cell.source, "fenced" if cell.is_code else "prose")
        if cell.output:
            yield Part(cell.output, "output")


def _plain(text: str) -> str:
    """Without a terminal's colours."""
    return re.sub(r"\x1b\[[0-9;]{0,20}m", "", text).replace("\r\n", "\n")


def read_issue(path: Path) -> Issue:
    return parse_issue(read_text(path, LIMIT_MB), path)


def parse_issue(text: str, path: Path) -> Issue:
    text, place = _plain(text), str(path)
    if not (text.lstrip().startswith("{") or path.suffix.lower() in (".ipynb", ".json")):
        own, *replies = _thread(list(parts(text, place)))
        return _issue(own, replies, {})
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON: {error}") from None
    if isinstance(data, dict) and "cells" in data:
        return _issue(Post(tuple(_notebook(text, place))), (), {})
    if not (isinstance(data, dict) and isinstance(data.get("body"), str)):
        raise InputError(
            f'{path}: has no "body"; save it with '
            "`gh issue view N --json title,author,body,comments,url,createdAt`"
        )
    replies = [_post(one, place) for one in _within(data, "comments", list)[:MOST_COMMENTS]]
    return _issue(_post(data, place), replies, data)
