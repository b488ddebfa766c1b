"""A pack's `measure.py`, on a host that has nothing but the pack."""

import sys
import time
from argparse import ArgumentParser
from pathlib import Path

from perfrepro.cli.arguments.parts import number_type
from perfrepro.cli.arguments.sandbox import add_sandbox_options, sandbox_from
from perfrepro.deadline import Deadline
from perfrepro.errors import BuildError, InputError
from perfrepro.model.case import SCALES
from perfrepro.output_lock import output_lock
from perfrepro.steps.packed import Host

_TO_END = 5  # seconds, to start this program and to stop the last process


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python measure.py", allow_abbrev=False)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="in this order; default: all that are packed")
    add("--self-test", action="store_true", help="try what measuring assumes, before any CASE")
    add("--minutes", type=number_type(float, 0, 1e5), metavar="N", help="end within this time")
    add("--scale", type=str.lower, choices=SCALES, help="default: as it was packed")
    add("--results", type=Path, metavar="FILE", help="the one file that must come back")
    add_sandbox_options(parser)
    return parser


def main(folder: str, words: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(words)
    deadline = None
    if seconds := (arguments.minutes or 0) * 60:
        deadline = Deadline(
            time.monotonic() + max(seconds - _TO_END, seconds * 0.8), time.monotonic
        )
    try:
        with output_lock(Path(folder)):
            host = Host(Path(folder), arguments.scale, arguments.results, deadline)
            cases, trouble = host.cases(arguments.cases), False
            if arguments.self_test:
                trouble = host.self_test(is_all=not arguments.cases)
            if arguments.self_test and not arguments.cases:
                return int(trouble)
            trouble |= host.measure(cases, sandbox_from(arguments))
    except (InputError, BuildError, OSError) as error:
        print(f"perfrepro: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    end = "The time is up" if deadline and deadline.left <= 0 else "Done"
    print(f"{end}. Bring back {host.file} for `perfrepro report --results`.", file=sys.stderr)
    return int(trouble)
