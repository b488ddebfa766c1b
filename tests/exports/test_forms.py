"""Each export is run, from a subject whose stopwatches a real process has shown."""

import subprocess
import sys
import textwrap
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import OWN, stopwatches_of, write

from perfrepro.errors import InputError
from perfrepro.exports import tests
from perfrepro.exports.benchmark import benchmark
from perfrepro.exports.closures import docstring
from perfrepro.exports.script import script
from perfrepro.inputs import magics
from perfrepro.model.subject import Program, Subject

HEAD = "import time, timeit\nseen = []\ndef a(): seen.append('a')\ndef b(): seen.append('b')\n"
SHAPES = {
    "magics": "%timeit -n 2 a()\n%timeit -n 2 b()",
    "clocks": """
        t = time.time()
        a()
        print(time.time() - t)
        t = time.time()
        b()
        print(time.time() - t)
    """,
    "timers": """
        code = "b()"
        print(timeit.timeit(lambda: a(), number=2))
        print(timeit.timeit(code, "from __main__ import b", number=2))
    """,
    "a helper": """
        def clock(f):
            t = time.time()
            f()
            print(time.time() - t)
        if __name__ == "__main__":
            clock(a)
            clock(b)
    """,
    "a loop": """
        for name, f in [("first", a), ("second", b)]:
            with open(__file__):
                t = time.time()
                f()
                print(name, time.time() - t)
    """,
}


def subject(*sides, metric="total"):
    return Subject("A title", "It is slow.", metric, sides, "cpu")


def whole(code, **keys):
    return Program("a side", "timed.py", textwrap.dedent(code), OWN, **keys)


def stopwatched(code):
    code = magics.with_stopwatches([HEAD + textwrap.dedent(code)])
    return subject(*(whole(code, stopwatch=one.stopwatch) for one in stopwatches_of(code).values()))


def suite(found):
    names = {"__file__": __file__}
    exec(benchmark(found), names)
    made = names["Reported"]()
    made.setup()
    return made


def output(found):
    file = write("repro.py", "")
    file.write_text(script(found))
    return subprocess.run([sys.executable, file], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("shape", SHAPES)
def test_each_side_is_cut_down_to_the_code_under_its_stopwatch(shape):
    made = suite(stopwatched(SHAPES[shape]))
    for method, own in ((made.time_slow, "a"), (made.time_fast, "b")):
        called = []
        sys.setprofile(lambda frame, event, _, into=called: into.append(frame.f_code.co_name))
        method()
        sys.setprofile(None)
        assert {"a", "b"} & set(called) == {own}


def test_sides_that_one_line_times_are_refused():
    code = "for f in {'x': a, 'y': b}.values():\n    print(f, timeit.timeit(f, number=2))"
    with pytest.raises(InputError, match="perfrepro compare --setup"):
        benchmark(stopwatched(code))


def test_globals_and_star_imports_outlive_the_move_into_a_function(capsys):
    code = """
        from math import *
        count = 0
        def step():
            global count
            count += floor(1.5)
        step()
        print(count)
    """
    made = suite(subject(whole(code)))
    made.time_run(), made.time_run()
    assert capsys.readouterr().out == "1\n1\n"


def test_a_script_holds_shared_code_once_and_keeps_strings_of_several_lines():
    sides = (whole(f"import json\nshared = 1\nprint(repr('''{n}\nb'''))") for n in "xy")
    found = subject(*sides)
    assert script(found).count("shared = 1") == 1
    assert "'x\\nb'" in output(found) and output(found).count("s after the imports") == 2


@pytest.mark.parametrize(("metric", "shown"), [("memory", "MiB more"), ("import", "s to import")])
def test_a_script_shows_its_metric(metric, shown):
    assert shown in output(subject(whole("import json\nx = b'x' * 40_000_000"), metric=metric))


def test_only_packages_that_were_loaded_are_pinned_and_another_side_gets_its_own():
    packages = {"torch": "2.9.1+cpu", "python-dateutil": "2.9", "jupyter": "1.0"}
    new = replace(OWN, python="3.12.1", packages=packages)
    old = replace(new, identity="old", packages=packages | {"torch": "2.8.0"})
    sides = (replace(whole("import torch\ntorch.ones(1)"), environment=one) for one in (new, old))
    code = script(replace(subject(*sides), loaded=("dateutil",)))
    assert '["python-dateutil==2.9", "torch==2.9.1"]' in code and "--with torch==2.8.0" in code


@given(st.text())
def test_a_title_stays_text(title):
    names = {}
    exec(docstring(replace(subject(whole("")), title=title)), names)
    assert names.keys() == {"__builtins__", "__doc__"}


def counted(seconds, calls, **functions):
    return {
        "seconds": seconds,
        "calls": calls,
        "functions": {f"{name} in a.py": one for name, one in functions.items()},
    }


def test_more_calls_that_do_not_explain_the_gap_give_no_test():
    found = subject(whole("print(1)"))
    bad = counted(1.0, 90, sort=(1, 0.99), check=(80, 0.001))
    good = counted(0.1, 10, sort=(1, 0.09), check=(1, 0.0001))
    with pytest.raises(InputError, match="does not come from more calls"):
        tests.on_calls(found, found.sides, bad, good, "")


def test_a_count_of_one_function_fails_if_that_is_renamed():
    found = subject(whole("def other(): pass\nother()"))
    bad, good = counted(1.0, 1003, sort=(4, 0.99)), counted(0.25, 1000, sort=(1, 0.24))
    test, names = tests.on_calls(found, found.sides, bad, good, ""), {}
    exec(test.code, names)
    assert test.limit == 2
    with pytest.raises(AssertionError):
        names["test_performance"]()


def test_many_light_calls_within_one_new_function_are_counted_all_together():
    found = subject(whole("print(1)"))
    bad, good = counted(5e-4, 400, wrapper=(1, 4e-4)), counted(1e-4, 100)
    assert "total_calls <= 200" in tests.on_calls(found, found.sides, bad, good, "").code


def test_work_on_the_line_of_an_import_is_on_the_clock():
    said = output(subject(whole("import time; time.sleep(0.1)\n")))
    assert float(said.split()[0]) >= 0.1
