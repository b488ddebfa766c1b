"""The commands that take issues and cases, and those for the hosts that measure them."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from perfrepro.cli.arguments.parts import (
    ENVIRONMENT,
    add_as_of,
    add_command,
    add_device,
    add_machine_options,
    add_out,
    add_paste_options,
    add_repository,
    number_type,
)
from perfrepro.cli.arguments.sandbox import add_sandbox_options


def _case_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "cases",
        nargs="*",
        metavar="CASE",
        help="a case's folder, or its name under workloads/ or among those that ship; default: all",
    )
    add("--scale", help="smoke, standard or faithful; default: faithful on a GPU, else standard")


def _add_readers(choose: Any, from_file: bool = True) -> None:
    choose(
        "--model",
        metavar="NAME",
        help="send the issue to this language model at OPENAI_BASE_URL, to read it",
    )
    if from_file:
        choose("--reading", type=Path, metavar="FILE", help="a reading that you or an agent wrote")


def add_read(commands: Any) -> None:
    command = add_command(
        commands,
        "read",
        "read:read",
        "Print what an issue says, as the reading that a case is built from. It executes nothing.",
        "read issue.md > reading.yaml",
        "read issue.md --prompt  # for an agent, whose answer goes to triage --reading",
    )
    command.add_argument("issue", nargs="?", metavar="FILE-or-URL", help="as for triage")
    choose = command.add_mutually_exclusive_group().add_argument
    choose("--schema", action="store_true", help="print the JSON Schema of a reading")
    choose("--prompt", action="store_true", help="print all that a model would be sent")
    _add_readers(choose, from_file=False)


def add_triage(commands: Any) -> None:
    command = add_command(
        commands,
        "triage",
        "triage:triage",
        "Settle an issue: is it real, in which function, since which release and commit, is it "
        "fixed, and what helps. It writes "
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
        type=number_type(float, 0, 1e5),
        default=30,
        metavar="MINUTES",
        help="for all steps together, with their downloads; default: 30",
    )
    add_repository(command)
    add(
        "--against",
        metavar="X",
        help="also judge the claim with your own code: a checkout, a wheel or an interpreter",
    )
    _add_readers(command.add_mutually_exclusive_group().add_argument)
    add_as_of(command)
    add_machine_options(command)
    add_sandbox_options(command)


def add_sweep(commands: Any) -> None:
    command = add_command(
        commands,
        "sweep",
        "sweep:sweep",
        "Triage many issues, and write one table of which still hold. Run again, it measures only "
        "what is new. It never posts.",
        "sweep jax-ml/jax --label performance --limit 100 --out backlog",
        "sweep saved-issues/ --out backlog --yes --profile slurm",
    )
    add = command.add_argument
    add(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="OWNER/REPO for its open issues, a folder of saved ones, or files and addresses",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="for the table and the triages")
    add("--yes", action="store_true", help="run the issues' code and packages without asking")
    add("--label", action="append", dest="labels", help="that an issue must have; may be repeated")
    add(
        "--limit",
        type=number_type(int, 0, 5000),
        default=5000,
        metavar="N",
        help="take at most so many; of a repository, the newest",
    )
    add(
        "--budget",
        type=number_type(float, 0, 1e5),
        default=30,
        metavar="MINUTES",
        help="for each issue, with its downloads; default: 30",
    )
    add("--retry", action="store_true", help="try again what has failed or ended undecided")
    add(
        "--disk",
        type=number_type(float, 0, 1e6),
        metavar="GB",
        help="the most that the cache may take; default: half of what it could grow to",
    )
    add("-n", "--dry-run", action="store_true", help="only show which steps are due")
    add("--profile", help="a Snakemake profile's folder, or `slurm` for the one that ships")
    add_repository(command)
    _add_readers(add, from_file=False)
    add_as_of(command)
    add_machine_options(command)
    add_sandbox_options(command)


def add_new(commands: Any) -> None:
    command = add_command(
        commands,
        "new",
        "new:new",
        "Make a case folder from a saved issue, or a small one to start from. It executes nothing.",
        "new issue.json --out my-case  # from gh issue view N --json title,author,body,comments",
        "new --out my-case",
    )
    add = command.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="Markdown, a notebook, or gh's JSON")
    add("--out", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")
    _add_readers(command.add_mutually_exclusive_group().add_argument)
    add_paste_options(command)


def add_run(commands: Any) -> None:
    command = add_command(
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
    add(
        "--explain",
        action="store_true",
        help="go on as triage does, for each case's main claim: why, since when, is it fixed, "
        "and what helps",
    )
    add(
        "--budget",
        type=number_type(float, 0, 1e5),
        metavar="MINUTES",
        help="for all measuring together, builds aside; main claims come first",
    )
    add("--fresh", action="store_true", help="measure again; older samples are kept, and unused")
    add("--profile", help="a Snakemake profile's folder, or `slurm` for the one that ships")
    add_machine_options(command)
    add_sandbox_options(command)
    add_out(command)


def add_hosts(commands: Any) -> None:
    command = add_command(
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
    where("--env", metavar="ENV", help=f"for the self-test: {ENVIRONMENT}")
    add_device(command)
    add_out(command)
    command = add_command(
        commands,
        "pack",
        "pack:pack",
        "Pack cases for a host without network. There, `python measure.py` needs only Python "
        "3.10 or newer with the frameworks.",
        "pack ./my-case --out carried",
    )
    _case_options(command)
    command.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="to carry")
    add_machine_options(command, "cuda")
    add_sandbox_options(command)
    command = add_command(
        commands,
        "report",
        "pack:report",
        "Write the report of a pack that came back.",
        "report carried --results results.json",
    )
    add = command.add_argument
    add("folder", type=Path, metavar="FOLDER", help="the pack")
    add("--results", type=Path, metavar="FILE", help="from the host, unless the pack came back")


def add_export(commands: Any) -> None:
    command = add_command(
        commands,
        "export",
        "export:export",
        "Write what a triage or a comparison measured as a script, a test or a benchmark that "
        "runs without perfrepro. A test is written only after it failed on the bad side and "
        "passed on the good one.",
        "export mode --as script --out repro.py",
        "export mode --as pytest --out test_mode_speed.py",
    )
    add = command.add_argument
    add("folder", type=Path, metavar="DIR", help="the --out of a triage or a comparison")
    forms = ("script", "pytest", "asv")
    add("--as", dest="form", type=str.lower, choices=forms, required=True, help="what to write")
    add("--out", dest="file", type=Path, required=True, metavar="FILE", help="a new file")
    add_sandbox_options(command)
