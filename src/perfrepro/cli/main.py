"""Parses the command line, and turns errors into messages and an exit status."""

import importlib
import io
import sys
from collections.abc import Sequence

from perfrepro.cli.arguments import parse
from perfrepro.errors import INTERRUPTED, BuildError, InputError


def main(words: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal without UTF-8 still gets its verdict
    arguments = parse(sys.argv[1:] if words is None else words)
    # Imported only now, so that `--help` need not wait for pandas and its kin.
    module, _, function = arguments.command.partition(":")
    command = getattr(importlib.import_module(f"perfrepro.cli.{module}"), function)
    from perfrepro.cli.output import end_progress, say

    try:
        return int(command(arguments))
    except (InputError, BuildError, OSError) as error:
        say(f"perfrepro: {error}")
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        say(f"perfrepro: {INTERRUPTED}")
        return 130
    finally:
        end_progress()
