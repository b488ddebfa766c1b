"""The commands that take scripts."""

from argparse import ArgumentParser
from typing import Any

from perfrepro.cli.arguments.parts import (
    DEVICES,
    ENVIRONMENT,
    add_command,
    add_machine_options,
    add_out,
    add_repository,
    number_type,
)
from perfrepro.model.case import DEFAULT_MARGIN, DRIFT_MARGIN
from perfrepro.model.gauges import METRICS

_SCRIPT = (
    'a script or notebook; quote it together with variables and arguments: "N=1 train.py '
    '--size 8", '
    'or "-m package.module"'
)


def _script_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--timeout",
        type=number_type(float, 0, 1e6),
        default=900,
        metavar="SECONDS",
        help="for one process; default: 900",
    )
    add(
        "--budget",
        type=number_type(float, 0, 1e5),
        default=20,
        metavar="MINUTES",
        help="for one verdict, though three rounds are always taken; default: 20",
    )
    add("--whole", action="store_true", help="run scripts one after the other, never in slices")
    add_machine_options(command)
    add_out(command)


def _where_options(command: ArgumentParser) -> None:
    add = command.add_mutually_exclusive_group().add_argument
    add(
        "--python",
        metavar="PATH",
        help="an interpreter of your own; default: the active one if it has the script's "
        "frameworks, or else a locked environment",
    )
    add("--env", metavar="ENV", help=f"{ENVIRONMENT}, or the path of an interpreter")
    command.add_argument(
        "--no-confirm",
        action="store_true",
        help="do not measure with and without a suspected cause",
    )


def _judging_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--metric",
        type=str.lower,
        choices=METRICS,
        default="time",
        help="what is judged: mean time, import and start-up time, peak memory, memory that keeps "
        "growing, or a step that slows down; default: time",
    )
    add("--figure", metavar="LABEL", help="judge the number that the script prints after this text")
    add("--higher-is-better", action="store_true", help="that figure is a rate, not a time")
    add(
        "--margin",
        type=number_type(float, 1, 1e6),
        metavar="RATIO",
        help=f"the least ratio that counts; default: {DEFAULT_MARGIN}, for drift {DRIFT_MARGIN}",
    )


def add_compare(commands: Any) -> None:
    command = add_command(
        commands,
        "compare",
        "compare:compare",
        "Judge whether one script is slower than another. It times all but libraries' imports, "
        "in fresh processes that take turns, and writes a report to DIR/reports/compare.",
        "compare slow.py fast.py",
        "compare bench.py     # a script that times several things by itself",
        """compare --setup "x = list(range(1000))" -c "sorted(x)[-1]" -c "max(x)\"""",
        'compare "OMP_NUM_THREADS=1 -m bench.train" "-m bench.train"',
        'compare "train.py --loader rows" "train.py --loader slices" --diagnose',
        "compare bench.py --slow-env torch==2.9.1 --fast-env torch==2.8.0",
        "compare bench.py --git . main",
        "compare train.py --metric leak",
    )
    add = command.add_argument
    add(
        "sides",
        metavar="SIDE",
        nargs="*",
        help=f"{_SCRIPT}. Of two, the first is said to be slow; more are judged against the "
        "fastest; one has its own stopwatches compared, or runs in two environments",
    )
    add("-c", dest="statements", action="append", metavar="STATEMENT", help="a side, as for timeit")
    add(
        "--setup",
        "-s",
        action="append",
        default=[],
        metavar="CODE",
        help="runs before each statement",
    )
    _where_options(command)
    add(
        "--git",
        nargs=2,
        metavar=("SLOW", "FAST"),
        help='two revisions of the repository that you are in; "." is the working tree',
    )
    add("--slow-env", metavar="ENV", help="for the slow side alone")
    add("--fast-env", metavar="ENV", help="for the fast side alone")
    for side in ("slow", "fast"):
        add(f"--{side}-device", type=str.lower, choices=DEVICES, help=f"for the {side} side alone")
    _judging_options(command)
    add("--fail-on-slowdown", action="store_true", help="exit with status 3 if it is reproduced")
    add("--fail-on-undecided", action="store_true", help="exit with status 4 if it is undecided")
    add("--diagnose", action="store_true", help="also name functions, causes and operators")
    _script_options(command)


def add_diagnose(commands: Any) -> None:
    command = add_command(
        commands,
        "diagnose",
        "diagnose:diagnose",
        "Name the causes of lost time in a script, and the functions in which its time goes.",
        "diagnose train.py --python .venv/bin/python",
    )
    command.add_argument("script", metavar="SCRIPT", help=_SCRIPT)
    command.add_argument(
        "--workarounds", action="store_true", help="also try settings, and verify those that help"
    )
    _where_options(command)
    _script_options(command)


def add_bisect(commands: Any) -> None:
    command = add_command(
        commands,
        "bisect",
        "bisect:bisect",
        "Find the release, the commit or the package with which a script became slow, and the "
        "function that holds the added time. It writes a report to DIR/reports/bisect.",
        "bisect loop.py --package jax --good 0.6.0 --bad 0.7.1",
        "bisect mode.py --package scipy --good 1.10.1 --bad 1.11.1 --commits",
        "bisect loop.py --package jax --bad 0.7.1 --fixed 0.8.0",
        "bisect bench.py --git --good v1.2 --bad HEAD --python .venv/bin/python",
        "bisect pipeline.py --good-env old.txt --bad-env new.txt",
    )
    add = command.add_argument
    add("script", metavar="SCRIPT", help=_SCRIPT)
    among = command.add_mutually_exclusive_group(required=True).add_argument
    among("--package", metavar="NAME", help="search its releases; as PyPI names it")
    among("--git", action="store_true", help="search the commits of the repository that you are in")
    among("--good-env", metavar="ENV", help="search the packages that differ from --bad-env")
    add("--bad-env", metavar="ENV", help=f"{ENVIRONMENT}, or the path of an interpreter")
    add("--good", metavar="VERSION", help="a release or revision on which it is fast")
    add("--bad", metavar="VERSION", help="a later one on which it is slow")
    add("--fixed", metavar="VERSION", help="in place of --good: a later release that is fast again")
    add("--commits", action="store_true", help="go on from the release to the commit; no build")
    add_repository(command)
    add("--all", action="store_true", help="measure every one, as a slowdown can come and go")
    add("--python", metavar="PATH", help="for --git: the interpreter; default: the active one")
    add(
        "--build",
        metavar="COMMAND",
        help="for --git: a shell command that builds a commit in place",
    )
    add(
        "--with",
        action="append",
        dest="also",
        metavar="REQUIREMENT",
        help="install this too; well-known packages that the script imports come by themselves",
    )
    _judging_options(command)
    _script_options(command)
