"""Where figures go: the benchmark page, and the error rates that every report quotes."""

import json
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

from perfrepro.engine.host import machine
from perfrepro.report import markdown, phrases, view
from perfrepro.report.full import ERROR_RATES

ROOT = Path(__file__).parent.parent
_PAGE = ROOT / "benchmarks/README.md"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return markdown.render(view.page(view.table(header, rows))).strip()


def against(met: bool, target: str) -> str:
    return f"{'met' if met else 'MISSED'}: {target}"


def this_machine() -> str:
    return phrases.machine(machine.describe(None, None))


def publish(part: str, figures: str) -> None:
    """Replaces what stands between `<!-- PART -->` and `<!-- end -->`."""
    before, rest = _PAGE.read_text().split(f"<!-- {part} -->")
    where = f"Measured on {date.today()}: {this_machine()}."
    after = rest[rest.index("<!-- end -->") :]
    _PAGE.write_text(f"{before}<!-- {part} -->\n\n{figures}\n\n{where}\n\n{after}")


def quote(**rates: float) -> None:
    quoted = json.loads(ERROR_RATES.read_text()) | rates
    ERROR_RATES.write_text(json.dumps(quoted, indent=1) + "\n")
