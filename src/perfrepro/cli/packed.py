"""A pack's `measure.py`, on a host that has nothing but the pack."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from perfrepro.cli.arguments.sandbox import add_sandbox_options, sandbox_from
from perfrepro.errors import BuildError, InputError
from perfrepro.output_lock import output_lock
from perfrepro.steps.pack import measure_pack, self_test_pack


def main(folder: str, words: list[str]) -> int:
    parser = ArgumentParser(prog="python measure.py", allow_abbrev=False)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all that are packed")
    parser.add_argument("--self-test", action="store_true", help="try what measuring assumes")
    add_sandbox_options(parser)
    arguments = parser.parse_intermixed_args(words)
    try:
        with output_lock(Path(folder)):
            if arguments.self_test:
                return int(self_test_pack(Path(folder)))
            trouble = measure_pack(Path(folder), arguments.cases, sandbox_from(arguments))
    except (InputError, BuildError, OSError) as error:
        print(f"perfrepro: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    print("Done. Copy this folder back, and run `perfrepro report` on it.", file=sys.stderr)
    return int(trouble)
