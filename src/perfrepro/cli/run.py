"""`perfrepro run`: the workflow, from any folder."""

import json
from argparse import Namespace
from pathlib import Path

from perfrepro import stored
from perfrepro.cli.output import end_progress, say
from perfrepro.engine import layout
from perfrepro.files import make_folder
from perfrepro.model.judgement import Judgement
from perfrepro.report.wording import in_a_row, sentence
from perfrepro.workflow import launch
from perfrepro.workflow.config import Config, read_config
from perfrepro.workflow.plan import make_plan


def config_from(arguments: Namespace) -> Config:
    given = {**vars(arguments), "environments": getattr(arguments, "env", None)}
    keys: tuple[str, ...] = ("cases", "environments", "scale", "device", "python", "threads")
    keys += ("busy_limit", "pass_variables", "matrix", "explain", "budget")
    keys += ("allow_network", "allow_read", "allow_partial_sandbox", "no_sandbox")
    options = {key: given[key] for key in keys if given.get(key) not in (None, [], False)}
    return read_config(options, "the command line")


def _figure(one: Judgement) -> str:
    if one.slope is not None:
        return f"slope {one.slope:.2f}"
    return f"{one.ratio:{',.2f' if one.ratio > 0.1 else '.2g'}}x" if one.ratio else ""


def _remarks(one: Judgement) -> str:
    return in_a_row(map(sentence, one.remarks))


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


def run(arguments: Namespace) -> int:
    config = config_from(arguments)
    profile = launch.find_profile(arguments.profile) if arguments.profile else None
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
        *launch.snakemake_command("Snakefile", out, profile),
        "--config",
        *(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()),
    ]
    status = launch.run_snakemake([*command, "--forceall"] if arguments.fresh else command, say)
    was_open = any(claim.said and not claim.gap for case in plan.cases for claim in case.claims)
    if status == 0 and was_open and config.matrix:  # only fixed claims have cells to add to
        status = launch.run_snakemake(command, say)
    end_progress()
    if status == launch.INTERRUPTED:
        return status
    if verdicts.exists() and (status == 0 or verdicts.stat().st_mtime_ns != before):
        print_verdicts(verdicts, arguments.json)
    return status if status in (0, 2) else 1
