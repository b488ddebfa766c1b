"""The steps for a case whose blocks a run has measured."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from perfrepro import stored
from perfrepro.cases.read import read_case
from perfrepro.cases.settled import FILE, write_settled
from perfrepro.engine import layout
from perfrepro.errors import InputError
from perfrepro.model.case import Case
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.measured import Measured
from perfrepro.model.progress import Say
from perfrepro.steps import explain
from perfrepro.steps.inquiry import Inquiry
from perfrepro.steps.releases import LocalSupplier, Supplier
from perfrepro.steps.session import Options, Session


def answers_folder(case: Case) -> Path:
    return Path(layout.ANSWER.format(case=case.slug, step="")).parent


def take_step(
    name: str,
    case: Case,
    records: Sequence[Measured],
    built: Mapping[str, Environment],
    conditions: Conditions,
    supplier: Supplier | None,
    say: Say,
) -> None:
    """Each verdict has the case's budget. Without a supplier, releases are built on this host."""
    block, folder = case.main_block, answers_folder(case)
    session = Session(
        "explain", Options(conditions, Path(), 0, block.budget if block else 0), say, block
    )
    # A main claim that is measured afresh is explained afresh.
    judged = explain.read_answers(folder, explain.STEPS[name].needs).real.judged
    inquiry = Inquiry(
        case,
        session,
        journals=folder / stored.digest(judged),
        environment=built.__getitem__,
        supplier=supplier or LocalSupplier(session.provider),
        locks=str((folder / "envs").absolute()),
        records=tuple(records),
    )
    explain.take(explain.STEPS[name], inquiry, folder)


def write_claims(case: Case, records: Sequence[Measured], scale: str, say: Say) -> None:
    """Those that a first process has fixed, so that the user can change them."""
    if not any(claim.said and not claim.not_run for claim in case.claims):
        return
    folder = Path(case.blocks[0].folder)
    try:
        if write_settled(folder, read_case(folder, scale).file, records):
            say(f"wrote the claims to {folder / FILE}, where you can change them")
    except (OSError, InputError) as error:
        say(f"the claims were not written down: {error}")
