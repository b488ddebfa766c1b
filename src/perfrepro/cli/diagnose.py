"""`perfrepro diagnose`."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from perfrepro.cases.command import read_command
from perfrepro.cli.options import options_from
from perfrepro.cli.output import end_progress, print_json, printable, say
from perfrepro.model.workaround import Workaround
from perfrepro.report import printout
from perfrepro.report.wording import as_json
from perfrepro.steps import diagnose as diagnosing
from perfrepro.steps.session import Where
from perfrepro.stored import stamped


def workarounds_json(tried: Sequence[Workaround] | None) -> dict[str, Any]:
    """Those that hold, and apart from them the rest."""
    if tried is None:
        return {"workarounds": None, "rejected": None}
    every = [as_json(one) | {"claim": one.claim and stamped(as_json(one.claim))} for one in tried]
    pairs = list(zip(tried, every, strict=True))
    held = [{key: data[key] for key in ("change", "claim")} for one, data in pairs if one.holds]
    return {"workarounds": held, "rejected": [data for one, data in pairs if not one.holds]}


def diagnose(arguments: Namespace) -> int:
    command, where = read_command(arguments.script), Where(arguments.python, arguments.env)
    confirming, searching = not arguments.no_confirm, arguments.workarounds
    options = options_from(arguments)
    diagnosis, tried = diagnosing.diagnose(command, where, confirming, searching, options, say)
    if arguments.json:
        print_json(as_json(diagnosis) | workarounds_json(tried if searching else None))
        return 0
    end_progress()
    print(printable("\n".join(printout.diagnosis(diagnosis))))
    if searching:
        from perfrepro.report import terminal, view, workarounds

        print()
        terminal.show(
            view.page(view.Paragraph(workarounds.sentence(tried)), workarounds.table(tried))
        )
    return 0
