"""Cases with `interleave`, whose processes are in memory together."""

import itertools
import socket
import subprocess
from pathlib import Path

import pytest
from making import alive, claim, command, judged, make_case, measure, run_words, wait_until

from perfrepro.engine.host import load
from perfrepro.model.reasons.measuring import Hindrance
from perfrepro.report.wording import sentence

# Writes a line for its start-up and for each call: what, its process, when it began and ended.
LOGGER = """
import os, subprocess, sys, tempfile, time

def log(file, what, seconds):
    start = time.monotonic()
    time.sleep(seconds)
    with open(file, "a") as out:
        print(what, os.getpid(), start, time.monotonic(), file=out)

def prepare(device, file, ms, ticks=False, ends=None):
    if ticks:
        loop = f"from logger import log\\nwhile True: log({file!r}, f'tick-{os.getpid()}', 0.005)"
        subprocess.Popen([sys.executable, "-c", loop], start_new_session=ticks == "apart")
    marker = os.path.join(tempfile.gettempdir(), "compiled")
    log(file, "warm" if os.path.exists(marker) else "cold", 0.2)
    open(marker, "w").close()
    numbers = iter(range(1, 1000))

    def call():
        number = next(numbers)
        if number == 3 and ends:
            exec(ends)
        log(file, "first" if number == 1 else "later", ms / 1000)
        return 1.0

    return call
"""


@pytest.fixture(autouse=True)
def roomy(monkeypatch):
    monkeypatch.setattr(load, "free_memory", lambda: 1e12)


def logging_case(claims=None, slow=None, more=None, **keys):
    params = {"slow": {"ms": 120, **(slow or {})}, "fast": {"ms": 35}, **(more or {})}
    return make_case(
        {name: {"workload": "logger.py", "params": own} for name, own in params.items()},
        claims,
        files={"logger.py": LOGGER},
        params={"calls": 6, "file": str(Path("log").absolute())},
        **{"interleave": True, **keys},
    )


def spans(*kinds):
    lines = map(str.split, Path("log").read_text().splitlines())
    found = [(float(a), float(b), what, pid) for what, pid, a, b in lines]
    return sorted(span for span in found if span[2].startswith(kinds))


def overlapping(found):
    return [(a, b) for a, b in itertools.combinations(found, 2) if b[0] < a[1] and a[3] != b[3]]


def switches():
    return sum(a[3] != b[3] for a, b in itertools.pairwise(spans("later")))


@pytest.mark.alone
def test_later_calls_alternate_and_never_run_beside_anything():
    measured = measure(logging_case())
    found = judged(measured)["gap"]
    assert found.verdict == "reproduced" and found.slow_seconds >= 0.12
    assert switches() >= 3 * found.slices.sliced_rounds > 0 and found.slices.whole_rounds >= 1
    assert not [pair for pair in overlapping(spans("")) if "later" in (pair[0][2], pair[1][2])]
    assert [sample.crowded for sample in measured.samples[:4]] == [False, False, True, True]


@pytest.mark.parametrize("keys", [{"interleave": False}, {}], ids=["not asked", "no memory"])
def test_otherwise_whole_processes_follow_each_other(keys, monkeypatch):
    if not keys:
        monkeypatch.setattr(load, "free_memory", lambda: 1e6)
    samples = measure(logging_case(**keys)).samples
    assert switches() == len(samples) - 1 and not overlapping(spans(""))


def test_a_claim_on_the_first_call_gets_an_empty_cache_and_the_machine_to_itself():
    samples = measure(logging_case([claim(metric="first-call")], shared_cache=True)).samples
    assert len(spans("cold")) == len(samples) >= 6 and not overlapping(spans(""))


def test_a_sample_whose_cache_others_fill_does_not_pass_as_cold():
    samples = measure(logging_case(shared_cache=True)).samples
    assert len(spans("cold")) == sum(sample.cold for sample in samples) == 1


@pytest.mark.parametrize("session", ["same", "apart"])
def test_the_helpers_of_a_paused_sample_are_frozen_with_it(session):
    assert measure(logging_case(slow={"ticks": session})).samples[-1].sliced
    ticks = spans("tick")
    others = [span for span in spans("later") if f"tick-{span[3]}" not in {t[2] for t in ticks}]
    # A tick that is under way at a pause may still end, within the moment that freezing takes.
    assert others and not [t for t in ticks for o in others if o[0] + 0.02 < t[1] < o[1]]


def test_a_variant_reads_the_file_that_it_wrote_itself():
    code = """
        import pathlib, time
        def prepare(device, seconds):
            data = pathlib.Path("data.txt")
            data.write_text(str(seconds))
            return lambda: time.sleep(float(data.read_text()))
    """
    seconds = {"slow": 0.06, "fast": 0.005}
    variants = {n: {"workload": "data.py", "params": {"seconds": s}} for n, s in seconds.items()}
    folder = make_case(variants, files={"data.py": code}, params={"calls": 6}, interleave=True)
    assert judged(measure(folder))["gap"].verdict == "reproduced"


def test_pauses_do_not_count_against_the_time_limit():
    more = {"fast": {"ms": 200}, "slow": {"ms": 200}}
    samples = measure(logging_case(more=more, timeout_seconds=2.3, budget_minutes=0.01)).samples
    assert [sample.status for sample in samples if sample.sliced] == ["ok"] * 4


@pytest.mark.parametrize(
    ("ends", "verdict"), [("os._exit(3)", "failed"), ("time.sleep(600)", "reproduced")]
)
def test_a_crash_or_a_hang_costs_only_its_own_claim(ends, verdict):
    claims = [claim(), claim("odd", slow="odd")]
    folder = logging_case(claims, more={"odd": {"ms": 35, "ends": ends}}, timeout_seconds=2.5)
    found = judged(measure(folder))
    assert (found["gap"].verdict, found["odd"].verdict) == ("reproduced", verdict)


def test_frozen_samples_die_with_a_killed_run():
    hang = "open(file).read().count('first') > 2 and (log(file, 'hang', 0), time.sleep(600))"
    logging_case(slow={"ticks": "apart", "ends": hang})
    with subprocess.Popen(command(*run_words())) as run:
        try:
            wait_until(lambda: Path("log").exists() and "hang" in Path("log").read_text())
        finally:
            run.kill()
    pids = {span[3] for span in spans("")}
    wait_until(lambda: not any(map(alive, pids)), seconds=20)
    assert len(pids) >= 5


PREFETCHING = """
import queue, threading, time

def prepare(device, wait, work):
    ready = queue.Queue(1)

    def fetch():
        while True:
            time.sleep(wait)
            ready.put(1.0)
            ready.join()

    def call():
        item = ready.get()
        ready.task_done()
        end = time.thread_time() + work
        while time.thread_time() < end:
            pass
        return item

    threading.Thread(target=fetch, daemon=True).start()
    return call
"""


def two_of(code, slow, fast, **keys):
    variants = {n: {"workload": "odd.py", "params": p} for n, p in (("slow", slow), ("fast", fast))}
    return make_case(variants, files={"odd.py": code}, interleave=True, **keys)


def test_a_workload_that_waits_in_the_background_runs_whole():
    folder = two_of(PREFETCHING, {"wait": 0.3, "work": 0.11}, {"wait": 0, "work": 0.11})
    found = judged(measure(folder))["gap"]
    assert found.verdict == "reproduced" and found.slow_seconds >= 0.29
    assert found.slices.side.label == "slow"
    assert found.slices.objection.hindrance is Hindrance.WAITS_IN_BACKGROUND


@pytest.mark.parametrize("place", ["outside", "temporary"])
def test_variants_that_share_a_file_run_whole(place, tmp_path):
    code = """
        import pathlib, tempfile, time
        def prepare(device, seconds, folder):
            data = pathlib.Path(folder or tempfile.gettempdir(), "data.txt")
            data.write_text(str(seconds))
            return lambda: time.sleep(float(data.read_text()))
    """
    params = {"calls": 4, "folder": str(tmp_path) * (place == "outside")}
    folder = two_of(code, {"seconds": 0.05}, {"seconds": 0.005}, params=params, shared_cache=True)
    found = judged(measure(folder))["gap"]
    assert found.verdict == "reproduced" and '"data.txt"' in sentence(found.slices)


@pytest.mark.parametrize(("module", "why"), [("socket", "shares port"), ("_socket", "end well")])
def test_variants_that_share_a_port_run_whole_even_if_it_is_not_seen(module, why):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    code = f"""
        import {module}, time
        def prepare(device, seconds):
            held = {module}.socket()
            held.bind(("127.0.0.1", {port}))
            return lambda: time.sleep(seconds) or held.fileno()
    """
    measured = measure(two_of(code, {"seconds": 0.03}, {"seconds": 0.003}))
    found = judged(measured)["gap"]
    assert found.verdict == "reproduced" and why in sentence(found.slices) and not measured.trouble
