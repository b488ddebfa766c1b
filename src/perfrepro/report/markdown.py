"""A page as Markdown, in which users' text stays text."""

import re

from perfrepro.report import view


def _printable(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)


def escape(text: str) -> str:
    text = _printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[#+=-](?!\w)", r"\\\g<0>", text)
    # Posted as it is, @name would notify someone and #12 would link to an issue.
    return re.sub(r"(?<![\w\]])@(?=\w)|#(?=\d)", "\\g<0>\u2060", text)


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{language}\n{text}\n{fence}"


def _span(span: view.Span) -> str:
    if span.target == span.text:
        return f"<{span.target}>"
    if span.target:
        return f"[{escape(span.text)}]({span.target})"
    if span.style == "code" and not re.search(r"[`|]", span.text):
        return f"`{_printable(span.text)}`"
    return f"**{escape(span.text.strip())}**" if span.style == "strong" else escape(span.text)


def _text(text: view.Text) -> str:
    return "".join(map(_span, text)).strip()


def _part(part: view.Part) -> str:
    match part:
        case view.Heading(level, text):
            return f"{'#' * level} {escape(text)}"
        case view.Paragraph(spans):
            return _text(spans)
        case view.Bullets(items):
            return "\n".join(f"- {_text(item)}" for item in items)
        case view.Table(header, rows):
            lines = [map(escape, header), ["---"] * len(header), *(map(_text, r) for r in rows)]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case view.Code(text, language):
            return fenced(text, language)
        case view.Picture(about, path):
            return f"![{escape(about)}]({path})"
        case view.Fold(summary, parts):
            return f"<details><summary>{escape(summary)}</summary>\n\n{render(parts)}\n</details>"


def render(page: view.Page) -> str:
    return "\n\n".join(map(_part, page)) + "\n"
