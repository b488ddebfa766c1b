"""The checks on made-up samples, whose times say what noise could say."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import pytest

from perfrepro.judge.readings import usable_rows
from perfrepro.judge.stopwatches.checks import checked
from perfrepro.model.case import Cell, Claim
from perfrepro.model.judgement import without_figures
from perfrepro.model.reasons.stopwatches import Flaw, RunningSecondHelps, WaitingChangesTheRatio
from perfrepro.model.sample import Sample
from perfrepro.model.stopwatch import METRIC, Span, Spent, Stopwatch, Watch
from perfrepro.probe.frameworks.torch import Torch
from perfrepro.report.wording import clause, sentence


def cells(purpose=""):
    return tuple(
        Cell(name, "e", "a.py", 1, 9, watch=Watch(purpose), stopwatch=name, span=Span(name))
        for name in "ab"
    )


def process(a, b, of_a=None, of_b=None, **facts):
    stopwatches = tuple(
        Stopwatch(name, "clock", "", 1, seconds, seconds, region="a.py:1.0+1", **(more or {}))
        for name, seconds, more in (("a", a, of_a), ("b", b, of_b))
    )
    return Sample("", "", "", "ok", True, 1, stopwatches=stopwatches, **facts)


def outcome(later, **checks):
    """`a` took 1 s and `b` 0.1 s. `later` gives, by purpose, the processes that checks get."""
    claim = Claim("case", "gap", "slower", "", METRIC, *cells(), **checks)
    plain = later.pop("verdict", process(1.0, 0.1))
    rounds = [{claim.slow.name: plain}] * 3
    ratio = plain.stopwatches[0].total / plain.stopwatches[1].total
    judged = replace(without_figures(claim, "reproduced", None), ratio=ratio, rounds=3)
    rows = usable_rows(rounds, claim.sides, METRIC)
    later = {purpose: itertools.cycle(samples) for purpose, samples in later.items()}
    while needs := (found := checked(claim, judged, rows, rounds))[1]:
        purposes = {cell.name: cell.watch.purpose for cell in needs}
        rounds.append({name: next(later[purpose]) for name, purpose in purposes.items()})
    return found[0]


def blamed(fair, *looks, **more):
    later = {"fair": [fair], "pending": looks, **more}
    return outcome(later, fair=cells("fair"), pending=cells("pending"))


IDLE = {"pending_at_start": False, "pending_at_stop": False}


@pytest.mark.parametrize("fair", [process(0.1, 0.1), process(1.0, 2.0)])
def test_times_alone_accuse_nobody(fair):
    found = blamed(fair, process(1.0, 0.1, IDLE, IDLE))
    assert (found.verdict, found.caveats, found.stopwatch_at_fault) == ("reproduced", (), False)


def test_only_the_stopwatch_whose_work_was_pending_is_blamed():
    pending = process(1.0, 0.1, IDLE, IDLE | {"pending_at_stop": True})
    found = blamed(process(0.3, 2.0), process(1.0, 0.1, IDLE, IDLE), pending)
    assert found.verdict == "inconclusive" and found.stopwatch_at_fault
    assert clause(found.reason) == "“b” stops before the device has finished"
    assert found.reason.holds is False and "does not hold" in sentence(found.reason)


def test_waiting_for_earlier_work_is_blamed_where_that_was_pending():
    found = blamed(process(0.1, 0.1), process(1.0, 0.1, IDLE | {"pending_at_start": True}, IDLE))
    assert [(one.side.label, one.flaw) for one in found.reason.faults] == [("a", Flaw.STARTS_EARLY)]


def test_a_compilation_within_a_stopwatch_needs_no_further_process():
    found = blamed(process(0.01, 0.1), verdict=process(1.0, 0.1, {"compiled": 1}))
    assert [(one.side.label, one.flaw) for one in found.reason.faults] == [("a", Flaw.COMPILES)]


LEFT_PENDING = IDLE | {"pending_at_stop": True}


def test_a_moderate_fault_overturns_a_verdict_that_the_fair_rounds_do_not_give():
    fair = [process(0.13, 0.13), process(0.17, 0.12), process(0.14, 0.13)]
    later = {"verdict": process(0.14, 0.1), "fair": fair}
    later["pending"] = [process(0.14, 0.1, IDLE, LEFT_PENDING)]
    found = outcome(later, fair=cells("fair"), pending=cells("pending"))
    assert found.fair_ratio > 1.1 and found.reason.holds is None
    assert found.verdict == "inconclusive" and found.stopwatch_at_fault


def test_a_fault_that_only_inflates_the_ratio_is_named_and_the_verdict_stands():
    found = blamed(process(1.0, 0.14), process(1.0, 0.1, IDLE, LEFT_PENDING))
    assert found.verdict == "reproduced" and found.stopwatch_at_fault and found.caveats[0].holds


def test_pending_work_that_changes_nothing_is_no_fault():
    assert not blamed(process(1.0, 0.11)).caveats


@pytest.mark.parametrize("look", [process(1, 0.1), process(1, 0.1, IDLE, IDLE, gpu_processes=1)])
def test_a_device_that_may_hide_its_work_gives_a_caveat_and_no_blame(look):
    found = blamed(process(1.0, 2.0), look)
    assert found.reason == WaitingChangesTheRatio(10.0, pytest.approx(0.5))
    assert found.verdict == "inconclusive" and not found.stopwatch_at_fault


def test_torch_has_work_pending_while_its_stream_is_not_idle():
    queue = ["kernel"]
    cuda = SimpleNamespace(
        is_initialized=lambda: True,
        current_stream=lambda: SimpleNamespace(query=lambda: not queue),
        synchronize=queue.clear,
    )
    torch = Torch(SimpleNamespace(cuda=cuda), "cpu", lambda work: work())
    torch.on_cuda = True
    assert torch.is_pending() and queue
    torch.drain()
    assert torch.is_pending() is False


def second(alone, beside):
    return outcome({"alone": alone, "": beside}, alone=cells("alone")[1])


def test_running_second_helps_if_every_process_alone_is_slow():
    found = second([process(0, 1.0)], [process(1.0, 0.1), process(1.0, 0.1), process(1.0, 0.9)])
    assert found.reason == RunningSecondHelps("b", "a", 10.0)


@pytest.mark.parametrize(
    ("alone", "beside"),
    [
        ([process(0, 1.0)], [process(10.0, 1.0)]),
        ([process(0, 1.0, of_b={"spent": Spent(1.0, 1.0, 0.9)})], []),
        ([*[process(0, 1.0)] * 4, process(0, 0.1)], [process(1.0, 0.1)]),
    ],
    ids=["the machine slowed down", "it waited for a core", "one process was as fast"],
)
def test_noise_does_not_show_that_running_second_helps(alone, beside):
    found = second(alone, beside)
    assert found.verdict == "reproduced" and not found.caveats
