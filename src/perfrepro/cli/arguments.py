"""Every command and option. Nothing heavy is imported here."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from textwrap import fill
from typing import Any

from perfrepro.model.case import DEFAULT_MARGIN

_STATUS = (
    "exit status: 0 when the job was done, whatever the verdict; 1 when a workload or a build "
    "failed; 2 for wrong usage or input"
)
_DEVICES = ("cpu", "cuda")
_SCRIPT = (
    'a script or notebook; quote it together with variables and arguments: "N=1 train.py '
    '--size 8", '
    'or "-m package.module"'
)
_ENVIRONMENT = (
    "a name from `perfrepro env list`, requirements such as 'torch==2.9.1 numpy', a "
    "conda-lock.yml, environment.yml, requirements.txt or pylock.toml"
)


def _number(kind: Callable[[str], float], above: float, most: float) -> Callable[[str], float]:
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


def _command(commands: Any, name: str, target: str, about: str, *examples: str) -> ArgumentParser:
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


def _device(command: ArgumentParser, default: str = "cuda if there is a GPU") -> None:
    command.add_argument("--device", type=str.lower, choices=_DEVICES, help=f"default: {default}")


def _machine_options(command: ArgumentParser, device: str = "cuda if there is a GPU") -> None:
    _device(command, device)
    add = command.add_argument
    add(
        "--threads",
        type=_number(int, 0, 4096),
        metavar="N",
        help="default: all cores that the job may use",
    )
    add(
        "--busy-limit",
        type=_number(float, 0, 1),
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


def _out(command: ArgumentParser) -> None:
    command.add_argument(
        "--out",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="holds reports/ and results/; default: here",
    )


def _case_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "cases",
        nargs="*",
        metavar="CASE",
        help="a case's folder, or its name under workloads/ or among those that ship; default: all",
    )
    add("--scale", help="smoke, standard or faithful; default: faithful on a GPU, else standard")


def _script_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--timeout",
        type=_number(float, 0, 1e6),
        default=900,
        metavar="SECONDS",
        help="for one process; default: 900",
    )
    add(
        "--budget",
        type=_number(float, 0, 1e5),
        default=20,
        metavar="MINUTES",
        help="for one verdict, though three rounds are always taken; default: 20",
    )
    _machine_options(command)
    _out(command)


def _where_options(command: ArgumentParser) -> None:
    add = command.add_mutually_exclusive_group().add_argument
    add(
        "--python",
        metavar="PATH",
        help="an interpreter of your own; default: the active one if it has the script's "
        "frameworks, or else a locked environment",
    )
    add("--env", metavar="ENV", help=f"{_ENVIRONMENT}, or the path of an interpreter")
    command.add_argument(
        "--no-confirm",
        action="store_true",
        help="do not measure with and without a suspected cause",
    )


def _judging_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--figure", metavar="LABEL", help="judge the number that the script prints after this text")
    add("--higher-is-better", action="store_true", help="that figure is a rate, not a time")
    add(
        "--margin",
        type=_number(float, 1, 1e6),
        default=DEFAULT_MARGIN,
        metavar="RATIO",
        help="the least ratio that counts as slower; default: %(default)s",
    )


def _as_of(command: ArgumentParser) -> None:
    command.add_argument(
        "--as-of",
        type=_day,
        metavar="DATE",
        help="no later release counts; default: the issue's date",
    )


def _paste_options(command: ArgumentParser) -> None:
    _as_of(command)
    command.add_argument(
        "--from-source",
        action="store_true",
        help="allow packages without wheels, which runs their code",
    )
    _device(command)


def _run(commands: Any) -> None:
    command = _command(
        commands,
        "run",
        "run:run",
        "Judge the claims of cases and write a report. It goes on from where an earlier run ended.",
        "run --scale smoke",
        "run ./my-case --python .venv/bin/python --out /tmp/verdicts",
    )
    _case_options(command)
    add = command.add_argument
    add(
        "--env",
        action="append",
        metavar="NAME",
        help="a name or a file, in place of the cases' own; may be repeated",
    )
    add("--python", metavar="PATH", help="an interpreter of your own, for every variant")
    add(
        "--matrix",
        action="append",
        metavar="ADDITION",
        help="add a Python (py314), a CUDA build (cu126), a release (torch==2.13.0) or an "
        "environment to each case's matrix; may be repeated",
    )
    add("--fresh", action="store_true", help="measure again; older samples are kept, and unused")
    add("--profile", help="a Snakemake profile's folder, or `slurm` for the one that ships")
    _machine_options(command)
    _out(command)


def _compare(commands: Any) -> None:
    command = _command(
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
    add("--slow-env", metavar="ENV", help="for the slow side alone")
    add("--fast-env", metavar="ENV", help="for the fast side alone")
    for side in ("slow", "fast"):
        add(f"--{side}-device", type=str.lower, choices=_DEVICES, help=f"for the {side} side alone")
    _judging_options(command)
    add("--fail-on-slowdown", action="store_true", help="exit with status 3 if it is reproduced")
    add("--diagnose", action="store_true", help="also name causes and operators, and save traces")
    _script_options(command)


def _diagnose(commands: Any) -> None:
    command = _command(
        commands,
        "diagnose",
        "diagnose:diagnose",
        "Name the causes of lost time in a script, largest first.",
        "diagnose train.py --python .venv/bin/python",
    )
    command.add_argument("script", metavar="SCRIPT", help=_SCRIPT)
    command.add_argument(
        "--workarounds", action="store_true", help="also try settings, and verify those that help"
    )
    _where_options(command)
    _script_options(command)


def _bisect(commands: Any) -> None:
    command = _command(
        commands,
        "bisect",
        "bisect:bisect",
        "Find the release or the commit at which a script became slow. It writes a plot to "
        "DIR/reports/bisect.",
        "bisect loop.py --package jax --good 0.6.0 --bad 0.7.1",
        "bisect bench.py --git --good v1.2 --bad HEAD --python .venv/bin/python",
    )
    add = command.add_argument
    add("script", metavar="SCRIPT", help=_SCRIPT)
    among = command.add_mutually_exclusive_group(required=True).add_argument
    among("--package", metavar="NAME", help="search its releases; as PyPI names it")
    among("--git", action="store_true", help="search the commits of the repository that you are in")
    add(
        "--good", required=True, metavar="VERSION", help="a release or revision on which it is fast"
    )
    add("--bad", required=True, metavar="VERSION", help="a later one on which it is slow")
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


def _triage(commands: Any) -> None:
    command = _command(
        commands,
        "triage",
        "triage:triage",
        "Settle an issue: is it real, why, since when, is it fixed, and what helps. It writes "
        "DIR/comment.md after each step, and never posts.",
        "triage https://github.com/jax-ml/jax/issues/31284 --out 31284",
        "triage issue.md --out my-issue --yes --json",
    )
    add = command.add_argument
    add("issue", metavar="FILE-or-URL", help="Markdown, a notebook, gh's JSON, or a GitHub issue")
    add("--out", type=Path, required=True, metavar="DIR", help="for the case, locks and comment")
    add("--yes", action="store_true", help="run the issue's code and packages without asking")
    add(
        "--budget",
        type=_number(float, 0, 1e5),
        default=30,
        metavar="MINUTES",
        help="for all steps together, with their downloads; default: 30",
    )
    _as_of(command)
    _machine_options(command)


def _new(commands: Any) -> None:
    command = _command(
        commands,
        "new",
        "new:new",
        "Make a case folder from a saved issue, or a small one to start from. It executes nothing.",
        "new issue.json --out my-case  # gh issue view N --json title,body,comments,url,createdAt",
        "new --out my-case",
    )
    add = command.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="Markdown, a notebook, or gh's JSON")
    add("--out", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")
    _paste_options(command)


def _one_environment(commands: Any) -> None:
    export = _command(
        commands,
        "export",
        "one_env:export",
        "Write an environment as conda-lock.yml and a hashed requirements.txt. They hold the "
        "addresses of the mirrors that you use.",
        "env export py312-cu130 --out locked",
    )
    export.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the two files")
    path = _command(
        commands,
        "path",
        "one_env:path",
        "Build an environment, and print the path of its interpreter.",
        "env path conda-lock.yml",
    )
    shell = _command(
        commands,
        "shell",
        "one_env:shell",
        "Build an environment, and open a shell in it. Runs share it, so install nothing there.",
        "env shell reported --folder my-case",
    )
    for command in (export, path, shell):
        add = command.add_argument
        add("name", metavar="ENV", help=_ENVIRONMENT)
        add("--folder", type=Path, default=Path(), help="the case or project that holds envs/")
        add("--with", dest="addition", metavar="CHANGE", help="as `run --matrix` takes it")
        _device(command)


def _env(commands: Any) -> None:
    group = commands.add_parser(
        "env", help="Read, lock, export, enter, list and prune environments"
    )
    commands = group.add_subparsers(metavar="COMMAND", required=True)
    command = _command(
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
    _paste_options(command)
    command = _command(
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
    _command(commands, "list", "env:show", "Show environments, and what is built.", "env list")
    command = _command(
        commands,
        "prune",
        "env:prune",
        "Free the cache. It removes downloads, and built environments that no spec names. "
        "An environment in use is never removed.",
        "env prune --all",
    )
    command.add_argument("--all", action="store_true", help="remove those that specs name, too")


def _hosts(commands: Any) -> None:
    command = _command(
        commands,
        "doctor",
        "doctor:doctor",
        "Show what would stop or blur a run here.",
        "doctor",
        "doctor --self-test",
    )
    add = command.add_argument
    add("--offline", action="store_true", help="ask no package source")
    add(
        "--self-test",
        action="store_true",
        help="try what measuring assumes of this host, in at most eight minutes",
    )
    where = command.add_mutually_exclusive_group().add_argument
    where(
        "--python",
        metavar="PATH",
        help="for the self-test; default: the active one, and today's environments if built",
    )
    where("--env", metavar="ENV", help=f"for the self-test: {_ENVIRONMENT}")
    _device(command)
    _out(command)
    command = _command(
        commands,
        "pack",
        "pack:pack",
        "Pack cases for a host without network. There, `python measure.py` needs only Python "
        "3.10 or newer with the frameworks.",
        "pack ./my-case --out carried",
    )
    _case_options(command)
    command.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="to carry")
    _machine_options(command, "cuda")
    command = _command(
        commands,
        "report",
        "pack:report",
        "Write the report of a pack that came back.",
        "report carried",
    )
    command.add_argument("folder", type=Path, metavar="FOLDER", help="the pack")


def parser() -> ArgumentParser:
    main = ArgumentParser(
        prog="perfrepro",
        description='Settles "X is slower than Y" about PyTorch, JAX, Keras and TensorFlow.',
        epilog=_STATUS,
    )
    commands = main.add_subparsers(metavar="COMMAND", required=True)
    for add in (_triage, _compare, _new, _run, _diagnose, _bisect, _env, _hosts):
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
