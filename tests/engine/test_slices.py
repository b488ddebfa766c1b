"""Whole scripts that alternate in slices, and those that must not."""

import pytest
from making import JOURNAL, compared, write

from perfrepro.engine.journal import Journal
from perfrepro.judge import slices
from perfrepro.model.reasons.measuring import RanInSlices, RanWhole
from perfrepro.report.wording import sentence

# Its time on a core is fixed, so that no test depends on the machine's speed.
WORK = """
import time

def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
"""


def working(seconds, more=""):
    return f"{WORK}\n{more}\nwork({seconds})\n"


def test_after_a_whole_round_scripts_alternate_and_pauses_are_on_no_clock():
    found = compared(working(0.4), working(0.1))
    samples = Journal(JOURNAL).samples
    assert found.verdict == "reproduced" and isinstance(found.slices, RanInSlices)
    assert [sample.sliced for sample in samples[:4]] == [False, False, True, True]
    for sample in samples[2:4]:
        used = sample.usage[0]
        assert sample.slices > 2 and sample.calls[0] - used.queued < used.main + 0.08
    assert found.slow_seconds / found.fast_seconds == pytest.approx(found.ratio)


def test_a_scripts_children_are_frozen_with_it(monkeypatch):
    # On a busy machine, a child that waits for a core would make its parent seem idle.
    monkeypatch.setattr(slices, "objections", lambda *_: {})
    words = f"[sys.executable, '-c', {working(0.3)!r}]"
    compared(
        f"import subprocess, sys; subprocess.run({words}, start_new_session=True)", working(0.03)
    )
    sliced = [one for one in Journal(JOURNAL).samples if one.sliced and "slow" in one.cell]
    assert sliced and all(one.calls[0] > 0.29 for one in sliced)


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ("import threading; threading.Thread(target=time.sleep, args=(0.4,)).start()", "waits"),
        ("from time import perf_counter as tick; tick()", "reads a clock, at slow.py:"),
        ("print('step time: 3.5 ms')", "prints timings"),
        ("open('out.txt', 'w').write('1')", "writes files"),
    ],
)
def test_a_script_that_slices_would_change_runs_whole_and_the_result_says_so(more, why):
    found = compared(working(0.2, more), working(0.03))
    assert found.verdict == "reproduced" and not found.caveats
    assert f"side ran whole, without pauses for the other side, since it {why}" in sentence(
        found.slices
    )
    assert not any(sample.sliced for sample in Journal(JOURNAL).samples)


def test_scripts_that_take_one_lock_neither_hang_nor_pay_for_each_other():
    path = str(write("lock", "").absolute())
    lock = f"import fcntl, os; fcntl.flock(os.open({path!r}, 0), fcntl.LOCK_EX)"
    found = compared(working(0.3, lock), working(0.1, lock))
    assert found.verdict == "reproduced" and isinstance(found.slices, RanWhole)
    assert all(sample.status == "ok" for sample in Journal(JOURNAL).samples)
