"""Takes a triage's steps within one budget, the most useful first, and reports after each."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from perfrepro import stored
from perfrepro.cases.expand import Setting, expand
from perfrepro.cases.read import read_case
from perfrepro.engine.host.turns import working_time
from perfrepro.environments.matrix import visible_matrix
from perfrepro.errors import BuildError, InputError
from perfrepro.model.privacy import scrub
from perfrepro.model.progress import Say
from perfrepro.model.triage import Triage
from perfrepro.report.triage import write_triage
from perfrepro.steps.session import Options, Session
from perfrepro.steps.triage.deadline import OutOfTime, within
from perfrepro.steps.triage.folder import CASE, Prepared
from perfrepro.steps.triage.steps import NoAnswer, Work

# Each step, with its question and the share of the time left that it may take at first.
_STEPS = {
    "real": ("is it real?", 1.0),
    "newest": ("is it in the newest release?", 0.4),
    "cause": ("why is it slow?", 0.3),
    "since": ("since when?", 0.5),
    "fixed": ("which release mended it?", 0.6),
    "workarounds": ("what helps?", 1.0),
}
_VERDICTS = 10  # one verdict is given up after this part of the budget
OUT_OF_TIME = "the time ran out"


class _Unfinished(Exception):
    """Leaves the journals open, so that the same command goes on from them."""


def _repeat(prepared: Prepared, options: Options) -> str:
    """Without paths, since it gets posted."""
    origin = prepared.origin
    source = origin.source if "/" in origin.source else origin.saved
    words = ["perfrepro", "triage", source, "--out", ".", "--budget", f"{options.budget / 60:g}"]
    return shlex.join(words + options.conditions.options())


def _take(name: str, work: Work, found: Triage, seconds: float) -> None:
    found.unknown.pop(name, None)
    try:
        with within(seconds):
            getattr(work, name)()
        found.done += (name,)
    except OutOfTime:
        found.unknown[name] = OUT_OF_TIME
    except (NoAnswer, BuildError, InputError, OSError) as error:
        found.unknown[name] = " ".join(scrub(str(error)).split())
        found.done += (name,) * isinstance(error, NoAnswer)


def _take_all(work: Work, found: Triage, end: float, say: Say, keep: Callable[[], None]) -> None:
    """A step that ran out of its share goes on at the end, with all that is left."""
    for is_first_pass in (True, False):
        for number, (name, (question, share)) in enumerate(_STEPS.items(), start=1):
            is_due = is_first_pass or found.unknown.get(name) == OUT_OF_TIME
            if name in found.done or not is_due or not (name == "real" or found.is_real):
                continue
            left = end - working_time()
            if left > 0:
                say(f"step {number} of {len(_STEPS)}, {left / 60:.0f} min left: {question}")
            _take(name, work, found, left * (share if is_first_pass else 1))
            if name == "newest" and found.still_slow is False:  # which opens the search for a fix
                found.done = tuple(one for one in found.done if one != "fixed")
                found.unknown |= {"fixed": OUT_OF_TIME} if not is_first_pass else {}
            keep()


def triage(prepared: Prepared, options: Options, say: Say) -> Triage:
    end, out, conditions = working_time() + options.budget, options.out, options.conditions
    found = Triage(prepared.title, conditions.device, _repeat(prepared, options))
    if prepared.questions:
        found.question = " ".join(prepared.questions)
        write_triage(out, found)
        return found
    matrix, folder = visible_matrix(out / CASE), out / CASE
    setting = Setting(
        conditions.scale,
        conditions.device,
        lambda text: matrix.find(text, conditions.device, folder),
    )
    case = expand(read_case(folder, conditions.scale), setting)
    found.url, found.notes = case.source.url, case.notes
    each = replace(options, budget=options.budget / _VERDICTS)
    session = Session("triage", each, say, next(iter(case.blocks), None))
    locks = [matrix.specs[cell.environment].digest for claim in case.claims for cell in claim.cells]
    with (
        suppress(_Unfinished),
        session.journals(case.claims, prepared.code, locks, conditions) as journals,
    ):
        state = journals / "state.json"
        if state.exists():
            found = replace(stored.load(Triage, state), command=found.command)

        def keep() -> None:
            stored.save(state, found)
            write_triage(out, found)

        keep()
        work = Work(session, case, prepared.told, matrix.specs, found, journals, keep)
        _take_all(work, found, end, say, keep)
        if found.unknown.keys() - {*found.done}:
            raise _Unfinished
    return found
