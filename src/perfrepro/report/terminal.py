"""A page on a terminal, or as plain lines in a log. Folds and pictures are left out."""

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from perfrepro.report import view
from perfrepro.report.printable import printable

_STYLES = {"plain": "", "strong": "bold", "code": "cyan"}
_UNLIMITED = 10_000  # columns, so that no line of a log is broken


def _text(spans: view.Text) -> Text:
    return Text.assemble(*((printable(span.text), _STYLES[span.style]) for span in spans))


def _shown(part: view.Part) -> RenderableType | None:
    match part:
        case view.Heading(_, text):
            return Text(printable(text), "bold underline")
        case view.Paragraph(spans):
            return _text(spans)
        case view.Bullets(items):
            return Text("\n").join(Text("- ") + _text(item) for item in items)
        case view.Code(text):
            return Text(printable(text))
        case view.Table(header, rows):
            table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for name in header:
                table.add_column(Text(printable(name)), overflow="fold")
            for row in rows:
                table.add_row(*map(_text, row))
            return table
    return None


def show(page: view.Page) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = _UNLIMITED
    for part in filter(None, map(_shown, page)):
        console.print(part)
        console.print()
