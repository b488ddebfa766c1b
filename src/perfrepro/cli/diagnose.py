"""`perfrepro diagnose`."""

from argparse import Namespace

from perfrepro.cases.command import read_command
from perfrepro.cli.options import options_from
from perfrepro.cli.output import end_progress, print_json, printable, say
from perfrepro.engine.host.turns import heavy_work
from perfrepro.owned import OwnedFolder
from perfrepro.report import printout
from perfrepro.report.wording import as_json
from perfrepro.steps import diagnose as diagnosing
from perfrepro.steps.session import Where


def diagnose(arguments: Namespace) -> int:
    command, where = read_command(arguments.script), Where(arguments.python, arguments.env)
    confirming, searching = not arguments.no_confirm, arguments.workarounds
    options = options_from(arguments)
    found = diagnosing.diagnose(command, where, confirming, searching, options, say)
    account, tried = found.account, found.tried
    with heavy_work():
        from perfrepro.report import flame, functions, terminal, view, workarounds

        if account:
            OwnedFolder(found.report_folder).write_all(flame.files(account))
    if arguments.json:
        printed = as_json(found.diagnosis) | {"hot": functions.as_printed(account)}
        print_json(printed | workarounds.as_printed(tried if searching else None))
        return 0
    end_progress()
    print(printable("\n".join(printout.diagnosis(found.diagnosis))))
    if account:
        print()
        said = view.Paragraph(functions.sentence(account))
        terminal.show(view.page(said, functions.table(account), functions.operators(account)))
        print(f"Flame graph and profile: {found.report_folder}")
    if searching:
        print()
        terminal.show(
            view.page(view.Paragraph(workarounds.sentence(tried)), workarounds.table(tried))
        )
    return 0
