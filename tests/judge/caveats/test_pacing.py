import pytest
from making import compared, run_once

from perfrepro.report.wording import sentence

START = """
import datetime, itertools, signal, threading, time, timeit
from time import perf_counter as clock
def step(): time.sleep(0.005)
start = time.time()
"""
PACED = {
    "autorange": "timeit.Timer(step).autorange()",
    "while": "while time.time() - start < 0.1: step()",
    "a deadline": "end = clock() + 0.1\nwhile not clock() > end: step()",
    "a break": "for n in itertools.count():\n step()\n if time.time() > start + 0.1: break",
    "a return": "def run(limit):\n while True:\n  step()\n"
    "  if time.time() - start > limit: return\nrun(0.1)",
    "a sum": "spent = 0\nwhile spent < 0.1:\n t = clock()\n step()\n spent += clock() - t",
    "a helper": "def left(): return start + 0.1 - time.time()\nwhile left() > 0: step()",
    "a flag": "done = False\nwhile not done:\n step()\n done = time.time() - start > 0.1",
    "dates": "t = datetime.datetime.now()\n"
    "while (datetime.datetime.now() - t).total_seconds() < 0.1: step()",
    "a trial": "step()\nonce = time.time() - start\nfor _ in range(int(0.1 / once)): step()",
    "a timer": "stop = threading.Event()\nthreading.Timer(0.1, stop.set).start()\n"
    "while not stop.is_set(): step()",
}
FIXED = {
    "a stopwatch": "for _ in range(9):\n t = clock()\n step()\n print(clock() - t)",
    "a limit that is not reached": "for _ in range(9):\n step()\n"
    " if time.time() - start > 60: break",
    "a count that ends it first": "n = 0\nwhile n < 9 and time.time() - start < 60:\n step()\n"
    " n += 1",
    "progress by the clock": "for _ in range(9):\n step()\n"
    " if time.time() - start > 0.01: print('.')",
    "simulated time": "t = clock()\nt = 0.0\nwhile t < 1:\n step()\n t += 1 / 9",
    "spinning as a wait": "while time.time() - start < 0.05: pass",
    "a fixed number": "timeit.timeit(step, number=9)",
}


@pytest.mark.parametrize("name", PACED)
def test_code_that_a_clock_ends_is_noticed(name):
    sample = run_once(START + PACED[name])
    assert sum(one.seconds for one in sample.paced) > 0, sample.error


@pytest.mark.parametrize("name", FIXED)
def test_code_that_only_reads_a_clock_is_not(name):
    sample = run_once(START + FIXED[name])
    assert sample.status == "ok" and not sample.paced


def test_the_whole_time_then_decides_nothing_and_the_figure_does():
    code = START + "n, t = timeit.Timer(lambda: time.sleep({})).autorange()\nprint('each', t / n)"
    found = compared(code.format(0.21), code.format(0.03))
    assert (found.verdict, found.rounds) == ("inconclusive", 3)
    assert "--figure" in sentence(found.caveats[0])
    found = compared(None, None, figure="each")
    assert (found.verdict, found.caveats) == ("reproduced", ())


def test_a_short_warm_up_by_the_clock_costs_no_verdict():
    code = START + "while time.time() - start < 0.01: step()\ntime.sleep({})"
    assert compared(code.format(0.8), code.format(0.2)).verdict == "reproduced"


def test_equal_whole_times_beside_unequal_own_timings_are_doubted():
    code = "import time; time.sleep(0.4); print('{} it/s')".format
    found = compared(code(50), code(480))
    assert found.verdict == "inconclusive" and "9.6 times apart" in sentence(found.caveats[0])
