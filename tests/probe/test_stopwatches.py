"""Each script spends 30 ms under one stopwatch and 3 ms under another."""

import pytest
from making import stopwatches_of

from perfrepro.judge.readings import divisor_of

HEAD = """
import time
def spin(seconds):
    import signal
    signal.sigtimedwait([signal.SIGUSR1], seconds)
"""
FORMS = {
    "two readings": (
        """
a = time.time(); spin(.03); b = time.time(); spin(.003); c = time.time()
print(b - a, c - b)""",
        ["spin(.03)", "spin(.003)"],
    ),
    "nanoseconds under another name": (
        """
from time import perf_counter_ns as tick
t = tick(); spin(.03); print("long: %.2f ms" % ((tick() - t) / 1e6))
t = tick(); spin(.003); print("short: %.2f ms" % ((tick() - t) / 1e6))""",
        ["long", "short"],
    ),
    "datetime": (
        """
from datetime import datetime
t = datetime.now(); spin(.03); print("long", datetime.now() - t)
t = datetime.now(); spin(.003); print("short", (datetime.now() - t).total_seconds())""",
        ["long", "short"],
    ),
    "a helper that returns": (
        """
def clocked(f):
    t = time.monotonic(); f(); return time.monotonic() - t
def long(): spin(.03)
def short(): spin(.003)
times = [clocked(long), clocked(short)]""",
        ["clocked(long)", "clocked(short)"],
    ),
    "a decorator": (
        """
def noted(f):
    def run():
        t = time.time(); f(); print(f"{f.__name__} took {time.time() - t:.4f} s")
    return run
@noted
def long(): spin(.03)
@noted
def short(): spin(.003)
long(); short()""",
        ["long took", "short took"],
    ),
    "a context manager": (
        """
class Watch:
    def __enter__(self): self.t = time.time()
    def __exit__(self, *_): self.t = time.time() - self.t
with Watch():
    spin(.03)
with Watch():
    spin(.003)""",
        ["spin(.03)", "spin(.003)"],
    ),
    "tic and toc in another module": (
        """
from watch import tic, toc
tic(); spin(.03); toc()
tic(); spin(.003); toc()""",
        ["spin(.03)", "spin(.003)"],
    ),
    "a loop over a table": (
        """
for name, seconds in {"long": .03, "short": .003}.items():
    t = time.time(); spin(seconds); print(name, time.time() - t)""",
        ["long", "short"],
    ),
    "repeats in a list": (
        """
for seconds in (.03, .003):
    times = []
    for i in range(4):
        t = time.time(); spin(seconds); times.append(time.time() - t)
    print("mean time:", sum(times) / 4)""",
        ["spin(seconds) (seconds=0.03)", "spin(seconds) (seconds=0.003)"],
    ),
    "a loop that is divided": (
        """
t = time.time()
for _ in range(2): spin(.03)
print("long", (time.time() - t) / 2)
t = time.time()
for _ in range(10): spin(.003)
print("short", (time.time() - t) / 10)""",
        ["long", "short"],
    ),
    "timeit": (
        """
import timeit
print(timeit.timeit("spin(.03)", globals=globals(), number=2))
print(min(timeit.repeat(lambda: spin(.003), number=2, repeat=2)))""",
        ["spin(.03)", "spin(.003)"],
    ),
    "rates": (
        """
for name, n, seconds in (("long", 2, .03), ("short", 30, .003)):
    t = time.time()
    for _ in range(n): spin(seconds)
    print(name, f"{n / (time.time() - t):.1f} it/s")""",
        ["long", "short"],
    ),
    "a median": (
        """
for name, spans in (("long", [.03] * 3), ("short", [.003, .2, .003])):
    times = []
    for _ in range(3):
        t = time.time(); spin(spans.pop()); times.append(time.time() - t)
    print(name, sorted(times)[1])""",
        ["long", "short"],
    ),
    "divided out of sight": (
        """
for name, n, seconds in (("long", 2, .03), ("short", 30, .003)):
    t = time.time()
    for _ in range(n): spin(seconds)
    print(name, float(time.time() - t) / n)""",
        ["long", "short"],
    ),
    "threads": (
        """
import threading
def job(name, seconds):
    t = time.time(); spin(seconds); print(name, time.time() - t)
for given in (("long", .03), ("short", .003)):
    thread = threading.Thread(target=job, args=given); thread.start(); thread.join()""",
        ["long", "short"],
    ),
    "headings above": (
        """
for title, seconds in (("Long way", .03), ("Short way", .003)):
    print(title)
    t = time.time(); spin(seconds); print(time.time() - t)""",
        ["Long way", "Short way"],
    ),
}
DIVISORS = {
    "a loop that is divided": 10,
    "rates": 30,
    "divided out of sight": 30,
    "repeats in a list": 4,
}
WATCH = (
    "import time\ndef tic():\n    global t\n    t = time.time()\ndef toc(): print(time.time() - t)"
)


@pytest.mark.parametrize("form", FORMS)
def test_a_span_is_found_and_named_however_it_is_timed(form):
    code, names = FORMS[form]
    found = stopwatches_of(HEAD + code, files={"watch.py": WATCH})
    assert list(found) == names
    long, short = found.values()
    assert long.seconds >= 0.029 and short.seconds >= 0.0029
    assert divisor_of(short.stopwatch, short.span) == DIVISORS.get(form, 1)
    assert form != "a median" or short.seconds == short.stopwatch.median


def test_a_librarys_clocks_are_not_the_users():
    code = "import logging, queue, subprocess, time\nlogging.warning('x')\n"
    assert not stopwatches_of(code + "subprocess.run('true', timeout=5)\nprint(time.time())")


def test_a_stopwatch_in_a_hot_loop_is_one_entry():
    code = "import time\nfor i in range(30_000):\n    t = time.time(); abs(i); d = time.time() - t"
    (found,) = stopwatches_of(code).values()
    assert found.stopwatch.count == 30_000


def test_watched_readings_act_as_plain_numbers():
    stopwatches_of("""
        import copy, json, pickle, time
        t = time.time(); d = time.time() - t
        assert isinstance(d, float) and json.loads(json.dumps(d)) == d == copy.deepcopy(d)
        assert type(pickle.loads(pickle.dumps(t))) is float and repr(d) == repr(float(d))
        assert isinstance(time.time_ns() // 7, int) and time.ctime(t) and {t: 1}[float(t)]
        class Held: clock = time.perf_counter
        assert Held().clock() <= time.perf_counter()
    """)


def test_torchs_benchmark_timer_is_a_stopwatch(current):
    found = stopwatches_of(
        """
        import time
        from torch.utils.benchmark import Timer
        for label, seconds in (("long", .03), ("short", .003)):
            Timer(f"time.sleep({seconds})", globals=globals(), label=label).timeit(3)
        """,
        current,
    )
    assert list(found) == ["long", "short"] and found["long"].seconds > 0.029


def test_cuda_events_and_do_bench_are_stopwatches():
    """The libraries are stand-ins here, since both need a GPU."""
    event = """
        import time
        class Event:
            def record(self): self.at = time.monotonic()
            def elapsed_time(self, end): return (end.at - self.at) * 1e3
    """
    files = {
        "site-packages/triton/__init__.py": "",
        "site-packages/triton/testing.py": "def do_bench(f, quantiles): f(); return [6, 7, 9]",
        "site-packages/events.py": event,
    }
    code = """
        import sys, time, types
        sys.path.append("site-packages")
        import events
        from triton.testing import do_bench
        probe = next(m for n, m in sys.modules.items() if n.endswith("stopwatches.timers"))
        timers = next(o for o in __import__("gc").get_objects() if type(o) is probe.Timers)
        timers.attach("torch", types.SimpleNamespace(cuda=events))
        a, b = events.Event(), events.Event()
        a.record()
        time.sleep(.03)
        b.record()
        print("events", a.elapsed_time(b), "ms")
        do_bench(lambda: abs(1), quantiles=[.2, .5, .8])
    """
    found = stopwatches_of(code, files=files)
    assert found["events"].seconds > 0.029 and found["abs(1)"].seconds == 0.007
