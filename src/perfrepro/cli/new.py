"""`perfrepro new` and `perfrepro env read`: the commands that read a stranger's text."""

import shlex
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from perfrepro.cli import consent
from perfrepro.cli.output import end_progress, print_columns, print_json, printable, say
from perfrepro.engine.host.gpu import choose_device
from perfrepro.environments.pastes import Paste
from perfrepro.errors import InputError
from perfrepro.inputs import scripts
from perfrepro.model.conditions import Sandbox
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.model.reasons.environments import Difference
from perfrepro.reading.issue import read_issue
from perfrepro.report.wording import as_json, environments
from perfrepro.report.wording.sandbox import rights

if TYPE_CHECKING:
    from perfrepro.reading.folder import Written
    from perfrepro.reading.locking import Options


def _options(arguments: Namespace) -> "Options":
    from perfrepro.reading.locking import Options

    return Options(arguments.device or choose_device(None), arguments.as_of, arguments.from_source)


def _print_list(heading: str, lines: Sequence[object]) -> None:
    if lines:
        print(heading, *(printable(f"  {line}") for line in lines), sep="\n")


def _print_differences(differences: Sequence[Difference]) -> None:
    _print_list("Differences from the paste:", environments.differences(differences))


def _from_issue(arguments: Namespace) -> "Written":
    """A folder that was made from this issue is built again, if its reading has changed."""
    from perfrepro.cli.read import readers_from
    from perfrepro.reading.folder import require_empty
    from perfrepro.steps.read import ReadFolder

    issue, out = read_issue(arguments.file), arguments.out
    if not issue.text.strip():
        raise InputError(f"{arguments.file}: is empty")
    folder = ReadFolder(out, out, issue, readers_from(arguments), _options(arguments), say)
    if not folder.is_of_issue:
        require_empty(out)
    if written := folder.settle():
        return written
    raise InputError(
        f"{out}: already exists, and holds the case of this reading; edit {folder.file} to "
        "change it, or name a new folder"
    )


def new(arguments: Namespace) -> int:
    from perfrepro.reading.folder import write_starter

    if arguments.file is None and (arguments.reading or arguments.model):
        raise InputError("--reading and --model need the issue's file")
    written = _from_issue(arguments) if arguments.file else write_starter(arguments.out)
    if arguments.json:
        print_json({"folder": str(arguments.out), **as_json(written)})
        return 0
    end_progress()
    _print_list("Claims:", () if written.todo else written.claims)
    if written.is_open and not written.todo:
        print("`run` will find what the sides time, and write the claims to claims.yaml.")
    _print_list("Repairs of the code:", written.repairs)
    _print_differences(written.differences)
    _print_list("`run` will install, with their dependencies:", written.installs)
    how = rights(Sandbox(off=arguments.file is None))
    _print_list(
        f"`run` will execute this code {how}. Read it first:",
        [arguments.out / name for name in written.executes],
    )
    if arguments.file and written.executes:
        _print_list("It is started as:", list(dict.fromkeys(consent.commands(arguments.out))))
    _print_list('This is a draft. Settle this, then remove "todo" from case.yaml:', written.todo)
    if arguments.file:
        print(f"To correct this, edit {arguments.out / 'reading.yaml'} and run the same command.")
    print(f"Next: perfrepro run {shlex.quote(str(arguments.out))}")
    return 0


def _lock(paste: Paste, day: str | None, arguments: Namespace) -> Sequence[Difference]:
    from perfrepro.environments.closest import closest, write_set
    from perfrepro.reading.folder import require_empty
    from perfrepro.reading.locking import wish_for

    require_empty(arguments.out)
    needed = [n for n in FRAMEWORKS if {n, f"{n}-cpu"} & paste.packages.keys()]
    if arguments.code:
        needed = [
            n
            for path in arguments.code
            for n in scripts.needed_packages(scripts.source(path), path.parent)
        ]
    elif not needed:
        raise InputError(f"{arguments.file}: names no framework; say with --code what must run")
    options = replace(_options(arguments), as_of=arguments.as_of or day)
    found = closest(
        wish_for({"python": paste.python, "cuda": paste.cuda, **paste.packages}, needed, options)
    )
    write_set(arguments.out, found, map(environments.difference, found.differences))
    say(f"wrote a spec and its lock to {arguments.out}")
    return found.differences


def read(arguments: Namespace) -> int:
    issue = read_issue(arguments.file)
    paste = issue.paste
    result: dict[str, Any] = as_json(paste)
    differences = _lock(paste, issue.date, arguments) if arguments.out else ()
    if arguments.out:
        result["differences"] = [as_json(difference) for difference in differences]
    if arguments.json:
        print_json(result)
        return 0
    found = {"python": paste.python, "cuda": paste.cuda, **paste.packages}
    print_columns([[name, version or "unknown"] for name, version in found.items()])
    _print_differences(differences)
    return 0
