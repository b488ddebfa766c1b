"""`perfrepro run`: the workflow, from any folder."""

import functools
import json
import os
import signal
import subprocess
import sys
import threading
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from perfrepro import bundle, stored
from perfrepro.cli.output import end_progress, say
from perfrepro.engine import layout
from perfrepro.errors import InputError
from perfrepro.files import make_folder
from perfrepro.lifetime import die_with_parent
from perfrepro.model.judgement import Judgement
from perfrepro.report.wording import sentence
from perfrepro.workflow.config import Config, read_config
from perfrepro.workflow.plan import make_plan

_INTERRUPTED = 128 + signal.SIGINT  # Snakemake has then said so


def config_from(arguments: Namespace) -> Config:
    given = {**vars(arguments), "environments": getattr(arguments, "env", None)}
    keys: tuple[str, ...] = ("cases", "environments", "scale", "device", "python", "threads")
    keys += ("busy_limit", "pass_variables", "matrix", "explain")
    keys += ("allow_network", "allow_read", "allow_partial_sandbox", "no_sandbox")
    options = {key: given[key] for key in keys if given.get(key) not in (None, [], False)}
    return read_config(options, "the command line")


def _profile(name: str) -> Path:
    for folder in (Path(name), Path("profiles", name), bundle.ROOT / "profiles" / name):
        if any(folder.glob("*.yaml")):
            return folder.absolute()
    raise InputError(f"{name}: is not a folder with a Snakemake profile")


def _figure(one: Judgement) -> str:
    if one.slope is not None:
        return f"slope {one.slope:.2f}"
    return f"{one.ratio:,.2f}x" if one.ratio else ""


def _remarks(one: Judgement) -> str:
    return " ".join(map(sentence, one.remarks))


def print_verdicts(file: Path, as_json: bool) -> None:
    if as_json:
        print(file.read_text(), end="")
        return
    from perfrepro.report import terminal, view

    found = json.loads(file.read_bytes())
    judgements = [stored.restore(Judgement, claim) for claim in found["claims"]]
    rows = [
        (one.case, one.id, one.environment, one.verdict, _figure(one), _remarks(one))
        for one in judgements
    ]
    answers = found.get("answers", {}).items()
    terminal.show(
        view.page(
            view.table(("Case", "Claim", "Environment", "Verdict", "Ratio", "Remarks"), rows),
            *(view.paragraph(view.strong(f"{name}:"), f" {words}") for name, words in answers),
        )
    )
    print(f"The report: {file.with_name('report.md')}, and report.html beside it")


def _relay(lines: Iterable[str]) -> None:
    for line in lines:
        say(line.rstrip("\n"))


def _snakemake(command: list[str]) -> int:
    tie = functools.partial(die_with_parent, os.getpid())
    output = subprocess.PIPE if sys.stderr.isatty() else sys.stderr
    with subprocess.Popen(
        command, stdout=output, stderr=subprocess.STDOUT, errors="replace", preexec_fn=tie
    ) as process:
        relay = threading.Thread(target=_relay, args=(process.stdout or (),), daemon=True)
        relay.start()
        try:
            return process.wait()
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            process.send_signal(signal.SIGINT)  # a signal to this process alone does not reach it
            if process.wait() != _INTERRUPTED:  # it may have cluster jobs to cancel
                raise
            return _INTERRUPTED
        finally:
            relay.join()
            end_progress()


def run(arguments: Namespace) -> int:
    config = config_from(arguments)
    profile = _profile(arguments.profile) if arguments.profile else None
    plan = make_plan(config, elsewhere=profile is not None)
    settings = {
        **config.model_dump(exclude_none=True),
        "project": str(Path(config.project).absolute()),
        "allow_read": plan.conditions.sandbox.allow_read,
        **({"python": plan.own.interpreter} if plan.own else {}),
    }
    out: Path = arguments.out
    make_folder(out)
    verdicts = out / layout.VERDICTS
    before = verdicts.stat().st_mtime_ns if verdicts.exists() else None
    command = [
        *(sys.executable, "-P", "-m", "snakemake", f"--directory={out.absolute()}"),
        f"--snakefile={bundle.ROOT / 'workflow/Snakefile'}",
        f"--workflow-profile={bundle.ROOT / 'profiles/default'}",
        f"--profile={profile}" if profile else "--cores=all",
        *("--quiet", "rules", "progress", "host"),
        "--config",
        *(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()),
    ]
    status = _snakemake([*command, "--forceall"] if arguments.fresh else command)
    was_open = any(claim.said and not claim.gap for case in plan.cases for claim in case.claims)
    if status == 0 and was_open and config.matrix:  # only fixed claims have cells to add to
        status = _snakemake(command)
    if status == _INTERRUPTED:
        return status
    if verdicts.exists() and (status == 0 or verdicts.stat().st_mtime_ns != before):
        print_verdicts(verdicts, arguments.json)
    return status if status in (0, 2) else 1
