"""`perfrepro diagnose`."""

from argparse import Namespace

from perfrepro.cases.command import read_command
from perfrepro.cli.options import options_from
from perfrepro.cli.output import end_progress, print_json, printable, say
from perfrepro.report import printout
from perfrepro.report.wording import as_json
from perfrepro.steps import diagnose as diagnosing
from perfrepro.steps.session import Where


def diagnose(arguments: Namespace) -> int:
    command, where = read_command(arguments.script), Where(arguments.python, arguments.env)
    confirming, searching = not arguments.no_confirm, arguments.workarounds
    options = options_from(arguments)
    diagnosis, tried = diagnosing.diagnose(command, where, confirming, searching, options, say)
    if arguments.json:
        from perfrepro.report.workarounds import as_printed

        print_json(as_json(diagnosis) | as_printed(tried if searching else None))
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
