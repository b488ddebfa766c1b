"""Measures a script with and without each cause that can be switched off from outside."""

from collections.abc import Callable
from dataclasses import replace

from perfrepro.model.case import Cell, Claim
from perfrepro.model.finding import Diagnosis, Finding
from perfrepro.model.judgement import Judgement
from perfrepro.model.reasons.diagnosis import SwitchedOff, TimeLost
from perfrepro.report.wording.diagnosis import claim_of
from perfrepro.steps.causes import causes
from perfrepro.steps.causes.observation import Observation

Judge = Callable[[Claim], Judgement]
_MARGIN = 1.15
_ALONE = "threads=1"
_BUSY_THREADS = 1.5  # CPU seconds a second
_SMALL_CALLS = 3000  # as counted in windows, for each second of the run


def _measured(
    finding: Finding, cell: Cell, changed: Cell, how: SwitchedOff, judge: Judge
) -> Finding | None:
    """None if the change is no gain; unconfirmed if the measurement cannot tell."""
    says = claim_of(how)
    changed = replace(changed, variant=f"{cell.variant}-without")
    claim = Claim(
        "diagnose", finding.cause, "slower", says, "total", cell, changed, threshold=_MARGIN
    )
    # Only a cause that can be ruled out gains from a refutation.
    is_trial = finding.cause == "compile-time" or changed.switch == _ALONE
    judged = judge(replace(claim, weight="trial" if is_trial else "lesser"))
    if judged.verdict in ("not-reproduced", "reversed"):
        return None
    if judged.verdict != "reproduced" or judged.ratio is None:
        return finding
    assert isinstance(finding.evidence, TimeLost)
    return replace(
        finding,
        share=finding.share
        if finding.cause == "compile-time"
        else min(finding.share, 1 - 1 / judged.ratio),
        evidence=replace(finding.evidence, change=how, gain=judged.ratio),
        confirmed=True,
        ratio=judged.ratio,
    )


def _threads_may_idle(seen: Observation) -> bool:
    """Several threads spin while the operations are too small to share."""
    busy = seen.cpu > _BUSY_THREADS * seen.seconds
    return busy and seen.threads.count > 1 and seen.torch_calls > _SMALL_CALLS * seen.seconds


def confirmed(seen: Observation, cell: Cell, judge: Judge) -> Diagnosis:
    ruled_out: list[str] = []
    results: dict[str, Finding] = {}
    changes = {
        "debug-mode": replace(cell, switch="debug-mode"),
        "threads": replace(cell, switch=f"threads={seen.cores}"),
        "compile-time": replace(cell, switch="cache", primed=True),
    }
    if not {"torch", "jax"} & {*seen.frameworks}:
        del changes["compile-time"]  # TensorFlow keeps no cache of its traces
    for cause, changed in changes.items():
        how = SwitchedOff(cause, seen.cores if cause == "threads" else 0)
        for finding in causes.diagnose(seen, ruled_out).findings:
            if finding.cause != cause:
                continue
            if result := _measured(finding, cell, changed, how, judge):
                results[cause] = result
            elif cause != "compile-time":  # which was timed itself, whatever a cache does
                ruled_out.append(cause)
    diagnosis = causes.diagnose(seen, ruled_out)
    findings = [results.get(finding.cause, finding) for finding in diagnosis.findings]
    if "threads" not in results and not seen.failure and _threads_may_idle(seen):
        alone, how = replace(cell, switch=_ALONE), SwitchedOff("threads", 1)
        result = _measured(causes.threads_finding(seen), cell, alone, how, judge)
        findings += [result] if result and result.confirmed and result.share > 0.1 else []
    return replace(diagnosis, findings=tuple(sorted(findings, key=lambda one: -one.share)))
