"""Is a change compiled? Without a history, the two wheels themselves can tell."""

import math
import shutil
from dataclasses import replace
from pathlib import Path

from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments.overlay import installed, overlay
from perfrepro.model.case import Claim
from perfrepro.model.environment import Environment
from perfrepro.model.profile import Hot
from perfrepro.model.reasons.steps import CompiledUnderSameCallers, NotInPythonFiles
from perfrepro.steps.blame.wheels import is_plain
from perfrepro.steps.history import PatientJudge
from perfrepro.steps.session import Session


def compiled_change(
    session: Session,
    claim: Claim,
    ends: tuple[Environment, Environment],
    ratio: float,
    holder: Hot,
    journals: Path,
) -> NotInPythonFiles | CompiledUnderSameCallers | None:
    """The slow wheel gets the fast one's Python files: all, or else the holder's callers'."""
    (slow, fast), package = ends, str(holder.function.package)
    if not (own := installed(fast).get(package)):
        return None
    every = [path for path in own.files if is_plain(path)]
    callers = [path for path in every if any(one.file == str(path) for one in holder.callers)]
    judge, under = PatientJudge(session, journals), journals / "overlays"
    for paths, found in (
        (every, NotInPythonFiles(package, ())),
        (callers, CompiledUnderSameCallers()),
    ):
        session.say(f"is it still slow with {len(paths)} of the fast release's Python files?")
        with heavy_work():
            changes = {path: (own.folder / path).read_bytes() for path in paths}
            made = overlay(
                slow, f"swapped-{len(paths)}", (fast.identity, len(paths)), changes, under
            )
        ours, theirs = (replace(claim.slow, environment=one.name) for one in (made, fast))
        asked = replace(claim, id="halfway", kind="at-least", threshold=math.sqrt(ratio))
        judged = judge.judge(
            replace(asked, slow=ours, fast=theirs), {made.name: made, fast.name: fast}
        )
        shutil.rmtree(under, ignore_errors=True)
        if judged.verdict != "failed":
            return found if judged.verdict == "reproduced" else None
    return None
