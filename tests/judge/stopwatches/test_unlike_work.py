"""What a first process shows of the work under two stopwatches, judged on made-up times."""

import sys
from dataclasses import replace

import pytest
from making import JOURNAL, OWN, QUIET, answer, lay_out, own_claims, stopwatches_of

from perfrepro.cases.command import read_command
from perfrepro.engine.journal import Journal
from perfrepro.judge.caveats.caveat import Grounds
from perfrepro.judge.caveats.figures import doubtful_figures
from perfrepro.judge.readings import Reading, Row
from perfrepro.judge.stopwatches.binding import bound
from perfrepro.judge.stopwatches.claims import Findings
from perfrepro.model.case import Claim
from perfrepro.model.judgement import without_figures
from perfrepro.model.reasons.stopwatches import Unlike
from perfrepro.model.stopwatch import METRIC, Watch
from perfrepro.model.unfinished import Work
from perfrepro.report.wording import sentence

HEAD = """
import time, timeit
from time import perf_counter as now
rows, n = [[1.5]] * 12, 7
def one(row): time.sleep(0.002)
def many(batch): time.sleep(0.002)
"""
WHOLE = "t = now(); many(rows); print('all', now() - t)"
EACH = "for row in rows:\n    t = now(); one(row); print('each', now() - t)"
KEPT = "spans = []\nfor row in rows:\n    t = now(); one(row); spans.append(now() - t)\n"
REPEATED = "for _ in range({}):\n    t = now(); {}; print('each', now() - t)"
LOOP = "t = now()\nfor _ in range({}): {}\nprint('loop', (now() - t){})"
UNEQUAL = {
    "a loop over the batch": (EACH, WHOLE, 12),
    "by index": ("for i in range(12):\n    t = now(); one(rows[i]); d = now() - t", WHOLE, 12),
    "a mean": (KEPT + "print('each', sum(spans) / len(spans))", WHOLE, 12),
    "a total that is divided": (
        "t = now()\nfor row in rows: one(row)\nprint('each', (now() - t) / len(rows))",
        WHOLE,
        12,
    ),
    "through a helper": (
        "def clocked(f, x):\n    t = now(); f(x); return now() - t\n"
        "for row in rows: clocked(one, row)",
        "copy = tuple(rows); clocked(many, copy)",
        12,
    ),
    "under timeit": (
        "for row in rows: timeit.timeit(lambda: one(row), number=1)",
        "timeit.timeit('many(rows)', globals=globals(), number=2)",
        12,
    ),
    "a count": (REPEATED.format("n", "one(0)"), "t = now(); many(n); d = now() - t", 7),
    "a whole loop": (REPEATED.format(5, "one(0)"), LOOP.format(5, "many(0)", ""), 5),
}
FAIR = {
    "repeats against one call": (REPEATED.format(12, "one(rows)"), WHOLE),
    "repeats of other data": (REPEATED.format(12, "one(0)"), WHOLE),
    "a divided loop against one call": (LOOP.format(12, "one(rows)", " / 12"), WHOLE),
    "a sum of the turns": (KEPT + "print('each', sum(spans))", WHOLE),
    "averages on both sides": (EACH, "t = now(); many(rows); print((now() - t) / len(rows))"),
    "repeats on both sides": (REPEATED.format("n", "one(0)"), LOOP.format("n", "many(0)", " / n")),
    "repeats against a timer": (
        REPEATED.format("n", "one(0)"),
        "timeit.timeit(lambda: many(0), number=n)",
    ),
    "a sweep against one call": (
        "ways = [one, many, len]\nfor way in ways:\n    t = now(); way(rows); d = now() - t",
        WHOLE,
    ),
}


def doubts(*parts, seconds=(0.01, 0.02)):
    """On the claim that the script's last stopwatch is slower than its first."""
    first, *_, last = stopwatches_of("\n".join((HEAD, *parts)))
    sample = Journal(JOURNAL).samples[-1]
    cell = replace(read_command("timed.py").cell("a", OWN.name, 120), watch=Watch())
    sides = (replace(cell, stopwatch=name) for name in (last, first))
    claim = Claim("case", "gap", "slower", "", METRIC, *sides)
    (claim,) = bound([claim], Findings({sample.cell: sample}, {}))
    rows = [Row((sample, sample), tuple(map(Reading, reversed(seconds))))] * 3
    judged = without_figures(claim, "reproduced", None)
    found = list(doubtful_figures(Grounds(claim, judged, rows, [{sample.cell: sample}], {})))
    assert all(sentence(one.reason) for one in found)
    return found


@pytest.mark.parametrize("form", UNEQUAL)
def test_one_turn_is_not_set_against_the_whole_batch(form):
    *parts, turns = UNEQUAL[form]
    (found,) = doubts(*parts)
    assert (found.reason.how, found.reason.factor) == (Unlike.ONE_TURN, turns) and found.overturns


@pytest.mark.parametrize("form", FAIR)
def test_a_fair_pair_has_no_caveat(form):
    assert not doubts(*FAIR[form])


@pytest.mark.parametrize(
    "waiting",
    [
        "t = time.process_time(); time.sleep(0.1); d = time.process_time() - t",
        "timeit.timeit(lambda: time.sleep(0.05), timer=time.thread_time, number=2)",
        "import os\nt = os.times()[0]; os.system('sleep 0.1'); d = os.times()[0] - t",
    ],
)
def test_a_processors_clock_that_misses_the_wall_time_has_a_caveat(waiting):
    (found,) = doubts(waiting, WHOLE)
    assert found.reason.how is Unlike.PROCESSOR_CLOCK and found.overturns


def test_a_processors_clock_around_computing_has_none():
    code = "t = time.process_time(); sum(range({})); d = time.process_time() - t".format
    assert not doubts(code(3_000_000), code(4_000_000))


def test_a_thread_that_works_on_after_its_stopwatch_has_a_caveat():
    (found,) = doubts(
        "import threading\ndef job():\n    for _ in range(30): time.sleep(0.02)",
        "t = now(); threading.Thread(target=job, daemon=True).start(); one(0); d = now() - t",
        WHOLE,
    )
    assert (found.reason.work.kind, found.reason.work.what) == (Work.THREAD, "job")


STATEMENTS = """
import collections, functools, io, itertools, sqlite3, time, timeit
def wait_if(needed):
    if needed: time.sleep(0.02)
def check(items):
    wait_if(items != sorted(items))
    items.sort()
def timed(statement, setup="pass", number=3, repeat=1):
    timeit.repeat(statement, setup, number=number, repeat=repeat, globals=globals())
unsorted, again, renewed, stack, memo = [3, 1, 2], [2, 1], [2, 1], [1], {}
letters, squares, text = map(str, range(9)), (n * n for n in range(9)), io.StringIO("a")
cached = functools.lru_cache(None)(wait_if)
def remembered(key):
    wait_if(key not in memo)
    memo[key] = 1
async def later(): pass
log, exact, cursor = [], iter(range(3)), sqlite3.connect(":memory:").cursor()
"""
WORN = {
    "timed('check(unsorted)')": "unsorted",
    "timed(lambda: check(again), number=1, repeat=3)": "again",
    "timed('wait_if(own); own = 0', 'own = 1')": "own",
    "timed('wait_if(stack and stack.pop())')": "stack",
    "timed('cached(True)')": "cached",
    "timed('remembered(5)')": "memo",
    "timed('wait_if(text.read())')": "text",
    "timed('list(letters)')": "letters",
    "timed(lambda: sum(squares))": "squares",
    "timed('sum(it)', 'it = iter([1, 2])', repeat=2)": "it",
}
LAZY = {
    "timed('filter(None, log)')": Work.LAZY_RESULT,
    "timed('pairs = itertools.product(log, log)')": Work.LAZY_RESULT,
    "timed(lambda: (line for line in log))": Work.LAZY_RESULT,
    "timed(later)": Work.COROUTINE,
    "t = time.time(); both = zip(log, log); d = time.time() - t": Work.LAZY_RESULT,
}
SOUND = (
    "timed('check(new)', 'new = [2, 1]', number=1, repeat=3)",
    "timed('check(renewed)', 'renewed[:] = 2, 1', number=1, repeat=3)",
    "timed('sum(each)', 'each = iter([1, 2])', number=1, repeat=3)",
    "timed('log.append(1)')",
    "timed('next(exact)')",
    "timed('made = iter(log); sum(made)')",
    "timed('cursor.execute(\"select 1\")')",
)


def test_worn_inputs_and_lazy_results_are_seen_and_sound_statements_are_left_alone():
    found = stopwatches_of(STATEMENTS + "\n".join((*WORN, *LAZY, *SOUND))).values()
    seen = [(one.stopwatch.wear, one.stopwatch.unfinished) for one in found]
    assert [(wear and wear.name, lazy and lazy.kind) for wear, lazy in seen] == [
        *((name, None) for name in WORN.values()),
        *((None, kind) for kind in LAZY.values()),
        *((None, None) for _ in SOUND),
    ]


def test_a_timer_whose_input_wears_out_gets_no_verdict():
    (found,) = own_claims(
        """
        import time, timeit
        todo = [0.2]
        def work(jobs):
            while jobs: time.sleep(jobs.pop())
        print("fresh", timeit.timeit(lambda: work([0.1]), number=1))
        runs = timeit.repeat(lambda: work(todo) or time.sleep(0.01), number=1, repeat=3)
        print("worn", min(runs))
        """
    )
    assert found.verdict == "inconclusive" and found.reason.name == "todo"


@pytest.mark.wide
def test_a_statement_that_wears_its_input_out_gets_no_verdict():
    setup = "import time\ntodo = [0.1]\ndef work(jobs):\n    while jobs: time.sleep(jobs.pop())"
    statements = ("-c", "work([0.02])", "-c", "work(todo)")
    found = answer("compare", "--setup", setup, *statements, "--python", sys.executable, *QUIET)
    assert found["verdict"] == "inconclusive" and "changes “todo”" in found["reason"]


def test_scripts_of_one_name_have_processes_of_their_own():
    lay_out({"a/bench.py": "", "b/bench.py": ""})
    cells = [read_command(f"{one}/bench.py").cell(one, OWN.name, 9) for one in "ab"]
    assert len({replace(cell, watch=Watch()).name for cell in cells}) == 2
