"""Parses the command line, and turns errors into messages and an exit status."""

import importlib
import io
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from perfrepro.cli.arguments import parse
from perfrepro.errors import INTERRUPTED, BuildError, InputError


def _locked_output(arguments: Namespace) -> AbstractContextManager[None]:
    """`run` leaves that to Snakemake, which can also be started by itself."""
    from perfrepro.output_lock import output_lock

    folder = arguments.folder if arguments.command == "pack:report" else vars(arguments).get("out")
    only_reads = arguments.command == "doctor:doctor" and not arguments.self_test
    if folder is None or only_reads or arguments.command == "run:run":
        return nullcontext()
    return output_lock(folder)


def main(words: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal without UTF-8 still gets its verdict
    arguments = parse(sys.argv[1:] if words is None else words)
    # Imported only now, so that `--help` need not wait for pandas and its kin.
    module, _, function = arguments.command.partition(":")
    command = getattr(importlib.import_module(f"perfrepro.cli.{module}"), function)
    from perfrepro.cli.output import end_progress, say

    try:
        with _locked_output(arguments):
            return int(command(arguments))
    except (InputError, BuildError, OSError) as error:
        say(f"perfrepro: {error}")
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        say(f"perfrepro: {INTERRUPTED}")
        return 130
    finally:
        end_progress()
