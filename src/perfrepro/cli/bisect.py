"""`perfrepro bisect`."""

from argparse import Namespace
from pathlib import Path

from perfrepro.cases.command import read_command
from perfrepro.cli.options import criterion_from, options_from
from perfrepro.cli.output import end_progress, print_json, say
from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments.clones import given_repository
from perfrepro.errors import InputError
from perfrepro.model.search import Search
from perfrepro.steps.bisect import Question, bisect_commits, bisect_releases
from perfrepro.steps.culprit import bisect_environments


def _ends(arguments: Namespace) -> tuple[str, str]:
    if arguments.fixed and (arguments.good or not arguments.package):
        raise InputError("--fixed goes with --package and --bad, in place of --good")
    versions, environments = (
        (arguments.good or arguments.fixed, arguments.bad),
        (arguments.good_env, arguments.bad_env),
    )
    if arguments.good_env:
        if any(versions) or not all(environments):
            raise InputError("--good-env goes with --bad-env, in place of --good and --bad")
        return environments
    if arguments.bad_env or not all(versions):
        raise InputError("--package and --git need --good and --bad")
    return versions


def _search(arguments: Namespace) -> tuple[Search, Path]:
    if arguments.also and not arguments.package:
        raise InputError("--with goes with --package; with --git, --python names the interpreter")
    if (arguments.python or arguments.build) and not arguments.git:
        raise InputError("--python and --build go with --git; each release gets its own lock")
    to_commit = arguments.commits or bool(arguments.repository)
    if to_commit and arguments.git:
        raise InputError("--commits and --repository are for a package; --git searches commits")
    question = Question(
        read_command(arguments.script),
        *_ends(arguments),
        criterion_from(arguments),
        arguments.all,
        to_commit,
        arguments.repository and given_repository(arguments.repository),
        is_fix=bool(arguments.fixed),
    )
    options = options_from(arguments)
    if arguments.git:
        return bisect_commits(question, arguments.python, arguments.build, options, say)
    if arguments.good_env:
        return bisect_environments(question, options, say)
    return bisect_releases(question, arguments.package, arguments.also or (), options, say)


def bisect(arguments: Namespace) -> int:
    search, folder = _search(arguments)
    with heavy_work():
        from perfrepro.report import bisection, terminal

        bisection.write_bisection(folder, search)
    if arguments.json:
        print_json(bisection.as_printed(search))
    else:
        end_progress()
        terminal.show(bisection.page(search))
        print(f"Report and plots: {folder}")
    return int(search.found.claim.verdict in ("failed", "not-run"))
