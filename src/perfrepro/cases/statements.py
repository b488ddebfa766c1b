"""Scripts for statements that are given on the command line, as to `python -m timeit`."""

import ast
import textwrap
from collections.abc import Sequence
from pathlib import Path

from perfrepro.cases.command import Command
from perfrepro.errors import InputError
from perfrepro.files import write_whole
from perfrepro.inputs import magics, scripts
from perfrepro.model.gauges import OF_ONE_SIDE
from perfrepro.stored import digest


def _checked(code: str, option: str) -> str:
    code = textwrap.dedent(code).strip("\n")
    try:
        compile(code, option, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise InputError(f"{option} {code!r}: is not Python: {error}") from None
    if option == "-c" and not ast.parse(code).body:
        raise InputError("-c needs a statement")
    return code


def statement_commands(
    setup: Sequence[str], statements: Sequence[str], folder: Path, metric: str
) -> list[Command]:
    """Each has a process of its own, and finds the modules of the working directory."""
    before = _checked("\n".join(setup), "--setup")
    commands = []
    for number, given in enumerate(statements, start=1):
        code = _checked(given, "-c")
        timed = (
            magics.Timed(code)
            if metric == "time"
            else magics.as_gauged(code, metric in OF_ONE_SIDE)
        )
        script = magics.as_script(['__import__("sys").path.insert(0, "")', before, timed])
        path = folder / digest(script)[:12] / f"statement-{number}.py"
        if not path.exists():
            write_whole(path, script + "\n")
        needed = tuple(scripts.needed_packages(f"{before}\n{code}", Path()))
        commands.append(Command(path, (), needed, may_time_itself=metric == "time", statement=code))
    return commands
