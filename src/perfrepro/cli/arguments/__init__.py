"""Every command and option. Nothing heavy is imported here."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from perfrepro.cli.arguments.cases import (
    add_export,
    add_hosts,
    add_new,
    add_read,
    add_run,
    add_sweep,
    add_triage,
)
from perfrepro.cli.arguments.environments import add_env
from perfrepro.cli.arguments.scripts import add_bisect, add_compare, add_diagnose

_STATUS = (
    "exit status: 0 when the job was done, whatever the verdict; 1 when a workload or a build "
    "failed; 2 for wrong usage or input"
)


def parser() -> ArgumentParser:
    main = ArgumentParser(
        prog="perfrepro",
        description='Settles "X is slower than Y" about PyTorch, JAX, Keras and TensorFlow.',
        epilog=_STATUS,
    )
    commands = main.add_subparsers(metavar="COMMAND", required=True)
    for add in (
        add_triage,
        add_sweep,
        add_compare,
        add_export,
        add_read,
        add_new,
        add_run,
        add_diagnose,
        add_bisect,
        add_env,
        add_hosts,
    ):
        add(commands)
    return main


def parse(words: Sequence[str]) -> Namespace:
    """The sides of `compare` may stand on both sides of its options."""
    main = parser()
    found, rest = main.parse_known_args(words)
    if hasattr(found, "sides"):
        found.sides += [word for word in rest if not word.startswith("-") or " " in word]
        rest = [word for word in rest if word not in found.sides]
    if rest:
        main.error(f"unrecognized arguments: {' '.join(rest)}")
    return found
