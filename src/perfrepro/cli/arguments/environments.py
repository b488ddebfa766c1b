"""The commands under `perfrepro env`."""

from pathlib import Path
from typing import Any

from perfrepro.cli.arguments.parts import ENVIRONMENT, add_command, add_device, add_paste_options


def _one_environment(commands: Any) -> None:
    export = add_command(
        commands,
        "export",
        "one_env:export",
        "Write an environment as conda-lock.yml and a hashed requirements.txt. They hold the "
        "addresses of the mirrors that you use.",
        "env export py312-cu130 --out locked",
    )
    export.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the two files")
    path = add_command(
        commands,
        "path",
        "one_env:path",
        "Build an environment, and print the path of its interpreter.",
        "env path conda-lock.yml",
    )
    shell = add_command(
        commands,
        "shell",
        "one_env:shell",
        "Build an environment, and open a shell in it. Runs share it, so install nothing there.",
        "env shell reported --folder my-case",
    )
    for command in (export, path, shell):
        add = command.add_argument
        add("name", metavar="ENV", help=ENVIRONMENT)
        add("--folder", type=Path, default=Path(), help="the case or project that holds envs/")
        add("--with", dest="addition", metavar="CHANGE", help="as `run --matrix` takes it")
        add_device(command)


def add_env(commands: Any) -> None:
    group = commands.add_parser(
        "env", help="Read, lock, export, enter, list and prune environments"
    )
    commands = group.add_subparsers(metavar="COMMAND", required=True)
    command = add_command(
        commands,
        "read",
        "new:read",
        "Read Python, CUDA and package versions out of a paste or an issue.",
        "env read collect_env.txt",
        "env read issue.md --as-of 2024-06-01 --code bench.py --out envs/reported",
    )
    add = command.add_argument
    add("file", type=Path, metavar="FILE", help="at most 10 MB")
    add("--out", type=Path, metavar="FOLDER", help="write a spec and the closest lock there")
    add(
        "--code",
        type=Path,
        action="append",
        metavar="SCRIPT",
        help="lock what this imports; default: the paste's frameworks",
    )
    add_paste_options(command)
    command = add_command(
        commands,
        "lock",
        "env:lock",
        "Renew the locks of the specs under envs/.",
        "env lock current",
    )
    add = command.add_argument
    add("names", nargs="*", metavar="NAME", help="a set or one environment; default: all")
    add("--folder", type=Path, default=Path(), help="the case or project that holds envs/")
    _one_environment(commands)
    add_command(commands, "list", "env:show", "Show environments, and what is built.", "env list")
    command = add_command(
        commands,
        "prune",
        "env:prune",
        "Free the cache. It removes downloads, and built environments that no spec names. "
        "An environment in use is never removed.",
        "env prune --all",
    )
    command.add_argument("--all", action="store_true", help="remove those that specs name, too")
