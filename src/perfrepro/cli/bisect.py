"""`perfrepro bisect`."""

from argparse import Namespace

from perfrepro.cases.command import read_command
from perfrepro.cli.options import criterion_from, options_from
from perfrepro.cli.output import end_progress, print_json, say
from perfrepro.engine.host.turns import heavy_work
from perfrepro.errors import InputError
from perfrepro.report.wording import as_json
from perfrepro.steps.bisect import Question, bisect_commits, bisect_releases
from perfrepro.stored import stamped


def bisect(arguments: Namespace) -> int:
    if arguments.git and arguments.also:
        raise InputError("--with goes with --package; with --git, --python names the interpreter")
    if arguments.package and (arguments.python or arguments.build):
        raise InputError("--python and --build go with --git; each release gets its own lock")
    command, criterion = read_command(arguments.script), criterion_from(arguments)
    question = Question(command, arguments.good, arguments.bad, criterion, arguments.all)
    options = options_from(arguments)
    if arguments.git:
        search, folder = bisect_commits(question, arguments.python, arguments.build, options, say)
    else:
        also = arguments.also or ()
        search, folder = bisect_releases(question, arguments.package, also, options, say)
    with heavy_work():
        from perfrepro.report import bisection, terminal

        bisection.write_bisection(folder, search)
    if arguments.json:
        result = as_json(search.found)
        print_json(result | {"claim": stamped(result["claim"]), "differences": search.differences})
    else:
        end_progress()
        terminal.show(bisection.page(search))
        print(f"Report and plot: {folder}")
    return int(search.found.claim.verdict in ("failed", "not-run"))
