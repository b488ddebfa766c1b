from dataclasses import replace

import fake_nvml
import pytest
from making import claim, judged, make_case, measure, own_claims

from perfrepro.judge.stopwatches.lines import timings_in
from perfrepro.model.reasons.stopwatches import (
    Flaw,
    OrderUnchecked,
    RunningSecondHelps,
    Unlike,
)
from perfrepro.model.stopwatch import Figure, Said

JAX = """
import time
import jax, jax.numpy as jnp, numpy as np
x = np.random.rand(2_000_000).astype("float32")
y = jnp.asarray(x)
f = jax.jit({function})
{warm}
t = time.time()
np.sort(x[:{sorted}], kind="stable")
print("numpy", time.time() - t)
t = time.time()
f(y){wait}
print("jax", time.time() - t)
"""
WAIT = ".block_until_ready()"


def reported(slow, fast):
    return Said("A title", (), (Figure(2, slow), Figure(1, fast)))


def faults(reason):
    return [(one.side.label, one.flaw) for one in reason.faults]


@pytest.mark.wide
def test_a_script_that_does_not_wait_for_jax_is_at_fault(current):
    code = JAX.format(
        sorted=1_000_000, function="jnp.sort", warm=f"f(y){WAIT}", wait="; time.sleep(0.01)"
    )
    (found,) = own_claims(code, current, reported("numpy", "jax"))
    assert found.ratio > 1 > found.fair_ratio and found.verdict == "inconclusive"
    assert faults(found.reason) == [("jax", Flaw.STOPS_EARLY)]


@pytest.mark.wide
def test_a_script_that_times_the_first_call_is_at_fault(current):
    code = JAX.format(sorted=50_000, function="lambda v: v[0] + 1", warm="", wait=WAIT)
    (found,) = own_claims(code, current, reported("jax", "numpy"))
    assert found.ratio > 1 > found.fair_ratio and found.stopwatch_at_fault
    assert faults(found.reason) == [("jax", Flaw.COMPILES)]


@pytest.mark.wide
def test_a_sound_stopwatch_is_not_blamed(current):
    code = JAX.format(sorted=200_000, function="jnp.sort", warm=f"f(y){WAIT}", wait=WAIT)
    (found,) = own_claims(code, current)
    assert found.verdict == "reproduced" and found.fair_ratio > 1.5 and not found.caveats


@pytest.mark.wide
@pytest.mark.parametrize(("slow", "has_limits"), [(0.6, False), (0.18, True)])
def test_one_fair_round_clears_only_a_verdict_with_room_to_spare(current, slow, has_limits):
    code = f"""
        import time, jax
        t = time.time(); time.sleep({slow}); print("long", time.time() - t)
        t = time.time(); time.sleep(0.1); print("short", time.time() - t)
    """
    (found,) = own_claims(code, current)
    assert found.verdict == "reproduced" and found.fair_ratio == pytest.approx(slow / 0.1, rel=0.3)
    assert (found.fair_low is not None) == has_limits


@pytest.mark.wide
def test_a_result_that_a_timer_drops_is_seen_to_be_pending(current):
    code = """
        import time, timeit, jax, jax.numpy as jnp, numpy as np
        y, f = jnp.asarray(np.random.rand(2_000_000)), jax.jit(jnp.sort)
        f(y).block_until_ready()
        print("sleep", timeit.timeit(lambda: time.sleep(0.1), number=1))
        print("jax", timeit.timeit("time.sleep(0.01); f(y)", globals=globals(), number=1))
    """
    (found,) = own_claims(code, current, reported("sleep", "jax"))
    assert faults(found.reason) == [("jax", Flaw.STOPS_EARLY)]


@pytest.mark.wide
def test_a_stopwatch_that_stops_while_the_stream_is_busy_is_at_fault(
    current, monkeypatch, tmp_path_factory
):
    fake_nvml.with_cuda(monkeypatch, tmp_path_factory.mktemp("driver"))
    script = """
        import time, torch
        x = torch.ones((2, 2), device="cuda")
        t = time.time(); time.sleep(0.2); print("host", time.time() - t)
        t = time.time()
        time.sleep(0.02)
        for _ in range(400): x @ x
        print("device", time.time() - t)
    """
    gap = claim(slow="script", fast="script", stopwatches=["host", "device"])
    case = make_case({"script": {"script": "bench.py"}}, [gap], files={"bench.py": script})
    found = judged(measure(case, replace(current, locked=False), "cuda"))["gap"]
    assert faults(found.reason) == [("device", Flaw.STOPS_EARLY)]


def test_a_stopwatch_that_gains_from_running_second_has_a_caveat():
    (found,) = own_claims("""
        import functools, time
        @functools.cache
        def table(): time.sleep(0.1)
        def one(): table(); time.sleep(0.01)
        def other(): table(); time.sleep(0.01)
        t = time.time()
        one()
        print("one", time.time() - t)
        t = time.time()
        other()
        print("other", time.time() - t)
    """)
    assert found.verdict == "inconclusive" and isinstance(found.reason, RunningSecondHelps)
    assert (found.reason.later, found.reason.earlier) == ("other", "one")


SHARING = """
import functools, sys, time
from time import perf_counter as clock
@functools.cache
def table(): time.sleep(0.1)
def one(): table(); time.sleep(0.005); return 7
def other(given=7): table(); time.sleep(0.005); return given + 0
"""
FIRST = 't = clock(); a = one(); print("one", clock() - t, "gives", a)\n'
USES = {
    "module": FIRST
    + """assert a == 7
if a != 7: sys.exit(1)
t = time.time(); b = other(); print("same", a == b, "other", time.time() - t)
""",
    "helper": """
def bench(f):
    t = clock(); r = f(); seconds = clock() - t
    print(f"| {f.__name__} | {seconds:.5f} | {r:d} |")
    return r, seconds
rows = [bench(f)[0] for f in (one, other)]
""",
    "loop": """
for f in (one, other):
    t = clock(); r = f(); print(f.__name__, clock() - t)
    assert r == 7
""",
}


@pytest.mark.parametrize(
    "form", ["module", *(pytest.param(name, marks=pytest.mark.wide) for name in ("helper", "loop"))]
)
def test_the_order_is_checked_though_the_skipped_result_is_used(form):
    (found,) = own_claims(SHARING + USES[form])
    assert found.verdict == "inconclusive" and isinstance(found.reason, RunningSecondHelps)


@pytest.mark.wide
@pytest.mark.parametrize(
    "later",
    [
        'n = a + 1\nt = clock(); other(n); print("other", clock() - t)',
        'import timeit; print("other", timeit.timeit(lambda: other(a), number=1))',
    ],
)
def test_code_that_needs_the_earlier_result_has_no_other_order(later):
    (found,) = own_claims(SHARING + FIRST + later)
    assert found.verdict == "reproduced" and not found.caveats


@pytest.mark.wide
def test_an_order_that_cannot_be_checked_is_a_caveat():
    later = 'if a:\n    t = clock(); other(); print("other", clock() - t)'
    (found,) = own_claims(SHARING + FIRST + later)
    assert found.verdict == "reproduced" and found.caveats == (OrderUnchecked("other", "one"),)


def test_set_up_and_totals_are_not_compared():
    found = own_claims("""
        import time
        begun = time.time()
        data = time.sleep(0.2)
        print("loading data:", time.time() - begun)
        for name, seconds in (("short", 0.01), ("long", 0.15)):
            t = time.time(); time.sleep(data or seconds); print(name, time.time() - t)
        print("all:", time.time() - begun)
    """)
    assert [(one.says, one.verdict) for one in found] == [
        ("“long” is slower than “short”", "reproduced")
    ]


def test_the_reporters_figures_say_which_is_slow_and_words_do_not():
    code = """
        import time
        for name, seconds in (("apple", 0.01), ("pear", 0.1)):
            t = time.time(); time.sleep(seconds); print(name, time.time() - t)
    """
    (found,) = own_claims(code, said=reported("apple", "pear"))
    assert (found.says, found.verdict) == ("“apple” is slower than “pear”", "reversed")
    (found,) = own_claims(code, said=Said("apple is slower than pear"))
    assert (found.says, found.verdict) == ("“pear” is slower than “apple”", "reproduced")


@pytest.mark.parametrize(
    ("title", "figures", "verdict"),
    [
        ("apple is slower than pear", {"apple": [9], "pear": [1], "quince": [1]}, "reversed"),
        ("Fruit", {"apple": [9], "pear": [1], "quince": [2]}, "reproduced"),
        ("pear is slower than apple", {"apple": [9], "pear": [1]}, "reproduced"),
        ("Fruit", {"apple": [9, 9], "pear": [0.1, 4]}, "reproduced"),
    ],
)
def test_figures_make_a_claim_only_of_a_pair_that_is_surely_meant(title, figures, verdict):
    code = f"""
        import time
        for name, seconds in zip({list(figures)}, (0.01, 0.1, 0.05)):
            t = time.time(); time.sleep(seconds); print(name, time.time() - t)
    """
    said = Said(title, (), tuple(Figure(n, label) for label, own in figures.items() for n in own))
    (found,) = own_claims(code, said=said)
    assert (found.verdict, found.reported is None) == (verdict, verdict == "reproduced")


def test_totals_of_unlike_loop_counts_give_no_verdict():
    (found,) = own_claims("""
        import time, timeit
        print("many", timeit.timeit(lambda: time.sleep(0.005), number=60))
        print("few", timeit.timeit(lambda: time.sleep(0.05), number=1))
    """)
    assert found.verdict == "inconclusive" and found.reason.how is Unlike.PRINTED_RATIO


def test_a_sweep_is_compared_size_by_size():
    found = own_claims(
        """
        import time
        for n in (1, 2):
            for name, each in (("long", 0.1), ("short", 0.001)):
                t = time.time(); time.sleep(n * each); print(f"{name} at {n}:", time.time() - t)
        """,
        scale="smoke",
    )
    assert sorted(one.says for one in found) == [
        f"“long at {n}” is slower than “short at {n}”" for n in (1, 2)
    ]


def test_a_script_that_fails_after_its_stopwatches_is_judged():
    (found,) = own_claims("""
        import time
        for name, seconds in (("long", 0.15), ("short", 0.01)):
            t = time.time(); time.sleep(seconds); print(name, time.time() - t)
        import a_plotting_library
    """)
    assert found.verdict == "reproduced"


def test_the_rest_of_a_unit_is_no_label():
    assert [timings_in(line)[0].label for line in ("5 ms/step", "5 ms/step NumPy")] == ["", "NumPy"]
