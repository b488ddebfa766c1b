"""A page as one HTML file that holds its pictures. Only a listing brings a script."""

import base64
import hashlib
from pathlib import Path

import jinja2

from perfrepro.model.case import slug
from perfrepro.report import view

_FOLDER = Path(__file__).parent / "templates"
_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(page: view.Page, folder: Path) -> str:
    """`folder` is the page's, where its pictures lie."""

    def embedded(path: str) -> str:
        return f"data:image/png;base64,{base64.b64encode((folder / path).read_bytes()).decode()}"

    has_listing = any(isinstance(part, view.Listing) for part in page)
    script = (_FOLDER / "listing.js").read_text("utf-8") if has_listing else ""
    return _templates.get_template("page.html.j2").render(
        page=page,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        plain=view.plain,
        title=next(part.text for part in page if isinstance(part, view.Heading)),
        kind=lambda part: type(part).__name__,
        anchor=lambda text: slug(text).lower(),
        is_long=lambda text: len(view.plain(text)) > 40,
        embedded=embedded,
    )
