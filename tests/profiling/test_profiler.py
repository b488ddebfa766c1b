import os
import subprocess
import sys
from dataclasses import replace

import pytest
from library import extension
from making import OWN, QUIET, answer, expanded, make_case, write

from perfrepro.cases.command import block_of, read_command
from perfrepro.engine.opening import open_recorder
from perfrepro.environments.build import build
from perfrepro.environments.requested import Provider
from perfrepro.judge.hot import account
from perfrepro.model.case import Claim
from perfrepro.model.conditions import Conditions
from perfrepro.profiling.profiler import open_profiler

CONDITIONS = Conditions("cpu", "faithful", busy_limit=1)
BUSY = """
import time
def busy(seconds=0.3):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(300))
"""


def profiled(block, cell, metric="total", environment=OWN):
    with (
        open_recorder(block, {environment.name: environment}, CONDITIONS) as recorder,
        open_profiler(recorder, metric) as profiler,
    ):
        return account(profiler.profile(cell, 60, None), None)


def of_script(code, environment=OWN):
    cell = read_command(str(write("a.py", code))).cell("a", environment.name, 60)
    block = block_of([Claim("case", "first", "cell", "", "total", cell)], 20)
    return profiled(block, cell, environment=environment)


def chain(found):
    return [one.name for one in (found.holder.function, *found.holder.callers)]


def test_python_frames_lead_on_into_native_ones():
    extension("_gears.so")
    found = of_script("import _gears\ndef outer():\n    _gears.crunch(10**8)\nouter()")
    assert chain(found) == ["grind", "crunch", "outer"] and found.holder.function.is_native


def test_a_stripped_library_gets_no_guessed_symbol():
    extension("_gears.so", 1, "-s")
    found = of_script("import _gears\ndef outer():\n    _gears.crunch(10**8)\nouter()")
    function = found.holder.function
    assert (function.name, function.library, function.is_stripped) == ("outer", "_gears.so", True)
    # A script's time ends once its threads are joined, so a look may land there.
    seen = {one.name for one in found.slow.functions if one.file != "threading.py"}
    assert seen <= {"<module>", "outer"}


NAMES = """
class Größe:
    def measure(self):
        return (lambda: [sum(n * n for n in range(3000)) for _ in range(1500)])()
Größe().measure()
"""


def test_a_lambda_and_a_comprehension_count_as_the_method_that_holds_them():
    assert chain(of_script(NAMES)) == ["Größe.measure"]


@pytest.mark.wide
@pytest.mark.parametrize("python", ["3.8", "3.10", "3.12", "3.13", "3.14"])
def test_every_python_can_be_read(python):
    environment = build(Provider("cpu", print).pinned([], (), python), print)
    assert environment.minor == python and chain(of_script(NAMES, environment)) == ["Größe.measure"]


@pytest.mark.parametrize(
    "start",
    [
        "threading.Thread(target=busy)",
        "multiprocessing.get_context('fork').Process(target=busy)",
        "multiprocessing.get_context('spawn').Process(target=busy, args=[0.8])",
    ],
)
def test_a_thread_or_a_child_that_is_waited_for_holds_the_time(start):
    main = f"if __name__ == '__main__':\n    one = {start}\n    one.start()\n    one.join()"
    found = of_script(f"import multiprocessing, threading{BUSY}{main}")
    assert chain(found)[0] == "busy" and not found.holder.waits


def test_another_python_is_read_though_it_was_still_starting_at_the_first_look():
    write("child.py", f"{BUSY}busy()")
    found = of_script("import subprocess, sys\nsubprocess.run([sys.executable, '-S', 'child.py'])")
    assert chain(found) == ["busy"]


def test_a_wait_is_called_so():
    found = of_script("import time\ndef nap():\n    time.sleep(0.2)\nnap()")
    assert chain(found) == ["nap"] and found.holder.waits


def test_a_thread_that_spins_is_no_work():
    code = """
    #include <pthread.h>
    static volatile int done;
    static void *spinning(void *_) { while (!done); return 0; }
    static void *working(void *_) { for (volatile long n = 0; n < 200000000; n++); return 0; }
    void both(void) {
        pthread_t a, b;
        pthread_create(&a, 0, spinning, 0), pthread_create(&b, 0, working, 0);
        pthread_join(b, 0), done = 1, pthread_join(a, 0);
    }
    """
    subprocess.run(["cc", "-O1", "-shared", "-fPIC", write("b.c", code), "-o", "b.so"], check=True)
    found = of_script("import ctypes\nctypes.CDLL('./b.so').both()")
    spinning = next(
        n
        for n, one in enumerate((*found.slow.functions, None))
        if not one or one.name == "spinning"
    )
    assert chain(found) == ["working"]
    assert (
        sum(one.share for one in found.slow.stacks if spinning in one.functions) < 0.3
    )  # not half


def test_only_the_calls_of_the_metric_count_also_under_confinement():
    code = f"""{BUSY}
def preparing(): busy()
def warming(): busy()
def steady(): busy(0.05)
def prepare(device):
    preparing()
    calls = iter([warming])
    return lambda: next(calls, steady)()
"""
    variants = {name: {"workload": "w.py"} for name in ("slow", "fast")}
    block = replace(expanded(make_case(variants, files={"w.py": code})).blocks[0], untrusted=True)
    found = profiled(block, block.claims[0].slow, "steady")
    assert chain(found)[:2] == ["busy", "steady"]
    assert not {"preparing", "warming"} & {one.name for one in found.slow.functions}


STAGES = """
import sys
def load(): sum(n + n for n in range(500_000))
def transform(): sum(n * n for n in range(int(sys.argv[1])))
load(), transform()
"""


def test_compare_names_what_differs_and_nothing_for_equal_sides():
    write("s.py", STAGES)
    words = ("--diagnose", "--no-confirm", "--python", sys.executable, "--margin", "1.5", *QUIET)
    [first] = answer("compare", "s.py 5000000", "s.py 1000", *words)["hot"]
    assert (first["function"], first["file"], first["native"]) == ("transform", "s.py", False)
    assert first["share"] > 0.7 and first["slow_seconds"] > 10 * first["fast_seconds"]
    assert os.path.exists("reports/compare/plots/compare.flame.png")
    assert answer("compare", "s.py 1000", "s.py 1000", *words)["hot"] == []
