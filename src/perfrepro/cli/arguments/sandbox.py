"""The options that widen the sandbox. A pack's `measure.py` takes them too."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from perfrepro.model.conditions import Sandbox


def _existing(text: str) -> str:
    path = os.path.abspath(os.path.expanduser(text))
    if not (text and os.path.exists(path)):
        raise ArgumentTypeError(f'there is no file or folder "{text}"')
    return path


def add_sandbox_options(command: ArgumentParser) -> None:
    add = command.add_argument_group("code from an issue runs in a sandbox").add_argument
    add("--allow-network", action="store_true", help="let it use the network")
    add(
        "--allow-read",
        action="append",
        default=[],
        type=_existing,
        metavar="PATH",
        help="let it read this file or folder; may be repeated",
    )
    add(
        "--allow-partial-sandbox",
        action="store_true",
        help="run it although this host cannot close everything",
    )
    add("--no-sandbox", action="store_true", help="run it with all your rights")


def sandbox_from(arguments: Namespace) -> Sandbox:
    if "no_sandbox" not in arguments:
        return Sandbox()
    return Sandbox(
        arguments.allow_network,
        tuple(arguments.allow_read),
        arguments.allow_partial_sandbox,
        arguments.no_sandbox,
    )
