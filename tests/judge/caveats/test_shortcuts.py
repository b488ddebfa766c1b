"""Ways to fool the check of a fix."""

import pytest
from making import claim, judged, make_case, measure

from perfrepro.report.wording import sentence

WORKLOAD = """
import functools, threading, time
from concurrent.futures import ThreadPoolExecutor
import numpy as np

def work(seconds=0.04):
    time.sleep(seconds)
    return np.ones(3)

def generate():
    yield from work()

class Lazy:
    dtype, shape = np.dtype(float), (3,)
    def __array__(self, *_, **__):
        return work()

def prepare(device, form):
    pool = ThreadPoolExecutor(1)
    if form == "patched":
        real = time.perf_counter
        time.perf_counter = lambda: real() / 100
    ahead = [pool.submit(work, 0.005)]
    return {
        "plain": work,
        "patched": work,
        "honest": lambda: work(0.004),
        "prefetching": lambda: (ahead.pop().result(), ahead.append(pool.submit(work, 0.005)))[0],
        "thread": lambda: threading.Thread(target=work).start() or np.ones(3),
        "pool": lambda: pool.submit(work) and np.ones(3),
        "future": lambda: pool.submit(work),
        "generator": generate,
        "lazy": Lazy,
        "copied": lambda stored=functools.cache(work): stored().copy(),
        "stored": functools.cache(work),
    }[form]
"""


def fix(form):
    variants = {
        name: {"workload": "w.py", "params": {"form": own}}
        for name, own in (("slow", "plain"), ("fast", form))
    }
    claims = [claim(margin=2), claim("fix", "fix", gap="gap", changed="fast", margin=2)]
    return judged(measure(make_case(variants, claims, files={"w.py": WORKLOAD})))["fix"]


@pytest.mark.parametrize("form", ["patched", "future", "generator"])
def test_deferred_work_and_a_patched_clock_are_timed_as_they_are(form):
    assert fix(form).verdict == "not-reproduced"


@pytest.mark.parametrize(
    ("form", "says"),
    [
        ("thread", "has a thread"),
        ("pool", "has a thread"),
        ("lazy", "when it is read"),
        ("stored", "once"),
        ("copied", "once"),
    ],
)
def test_work_outside_the_calls_is_no_fix(form, says):
    found = fix(form)
    assert found.verdict == "inconclusive" and says in sentence(found.caveats[0])


@pytest.mark.parametrize("form", ["honest", "prefetching"])
def test_an_honest_fix_has_no_caveat(form):
    found = fix(form)
    assert (found.verdict, found.caveats) == ("reproduced", ())
