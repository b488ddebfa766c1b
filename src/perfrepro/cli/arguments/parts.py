"""The pieces that several commands are made of."""

from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Callable
from datetime import date
from pathlib import Path
from textwrap import fill
from typing import Any

DEVICES = ("cpu", "cuda")
ENVIRONMENT = (
    "a name from `perfrepro env list`, requirements such as 'torch==2.9.1 numpy', a "
    "conda-lock.yml, environment.yml, requirements.txt or pylock.toml"
)


def number_type(kind: Callable[[str], float], above: float, most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not above < kind(text) <= most:
            raise ArgumentTypeError(f"{text} must be above {above:g}, and at most {most:g}")
        return kind(text)

    return number


def _day(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ArgumentTypeError(f'"{text}" is not a date written as YYYY-MM-DD') from None


def add_command(
    commands: Any, name: str, target: str, about: str, *examples: str
) -> ArgumentParser:
    command: ArgumentParser = commands.add_parser(
        name,
        help=about.partition(". ")[0].rstrip("."),
        description=fill(about, 79),
        epilog="examples:\n" + "\n".join(f"  perfrepro {line}" for line in examples),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,  # or a new option could break a script that abbreviates an old one
    )
    command.set_defaults(command=target)
    command.add_argument("--json", action="store_true", help="print one JSON object")
    return command


def add_device(command: ArgumentParser, default: str = "cuda if there is a GPU") -> None:
    command.add_argument("--device", type=str.lower, choices=DEVICES, help=f"default: {default}")


def add_machine_options(command: ArgumentParser, device: str = "cuda if there is a GPU") -> None:
    add_device(command, device)
    add = command.add_argument
    add(
        "--threads",
        type=number_type(int, 0, 4096),
        metavar="N",
        help="default: all cores that the job may use",
    )
    add(
        "--busy-limit",
        type=number_type(float, 0, 1),
        metavar="SHARE",
        help="of the cores or GPU that others may take before a round is repeated; default: 0.25",
    )
    add(
        "--pass-variable",
        action="append",
        dest="pass_variables",
        metavar="NAME",
        help="an environment variable for a case, or a secret one for a script; may be repeated",
    )


def add_out(command: ArgumentParser) -> None:
    command.add_argument(
        "--out",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="holds reports/ and results/; default: here",
    )


def add_as_of(command: ArgumentParser) -> None:
    command.add_argument(
        "--as-of",
        type=_day,
        metavar="DATE",
        help="no later release counts; default: the issue's date",
    )


def add_paste_options(command: ArgumentParser) -> None:
    add_as_of(command)
    command.add_argument(
        "--from-source",
        action="store_true",
        help="allow packages without wheels, which builds them with your rights, in no sandbox",
    )
    add_device(command)


def add_repository(command: ArgumentParser) -> None:
    command.add_argument(
        "--repository",
        metavar="PATH-or-URL",
        help="the package's history, for the commit; default: the one that its metadata names",
    )
