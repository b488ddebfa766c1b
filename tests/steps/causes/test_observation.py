import os
import subprocess
import sys
from dataclasses import replace

from making import QUIET, answer, printing, write

from perfrepro.model.case import Cell
from perfrepro.steps.causes.observation import limited


def test_watching_a_deep_stack_does_not_hang():
    """Python 3.11 spins if the observer queues a pending call while another runs."""
    write("keras/__init__.py", "")
    code = """
        import keras
        def descend(depth):
            return descend(depth - 1) if depth else sum(abs(n) for n in range(20_000_000))
        descend(800)
    """
    found = answer(
        "diagnose", write("deep.py", code), "--python", sys.executable, "--timeout", "60"
    )
    assert found["seconds"] > 0.2 and found["failure"] is None


def test_an_observation_is_limited_by_what_its_cell_is_known_to_take():
    cell = Cell("slow", "own", "slow.py", 1, timeout=900)
    known = [replace(printing(""), cell=cell.name, wall=wall) for wall in (2.0, 4.0)]
    assert [limited(cell, samples).timeout for samples in (known, [])] == [80, 900]


def test_an_observation_beside_a_busy_neighbour_says_so():
    script = write("plain.py", "import time; time.sleep(1)")
    spinning = [sys.executable, "-c", "while True: pass"]
    neighbours = [subprocess.Popen(spinning) for _ in os.sched_getaffinity(0)]
    try:
        found = answer("diagnose", script, "--python", sys.executable, *QUIET)
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()
    assert any("was disturbed" in line for line in found["not_observed"])


def test_a_collection_that_frees_the_gil_does_not_crash_the_observer():
    """JAX has such a callback. On Python 3.11, the frames that are being read could then end."""
    code = """
        import gc, threading, time
        main = threading.get_ident()
        gc.callbacks.append(lambda *_: threading.get_ident() == main or time.sleep(0.001))
        gc.set_threshold(5)
        def descend(depth, *wide):
            return descend(depth - 1, *wide, depth) if depth else other(20)
        def other(depth):
            return depth and other(depth - 1)
        for n in range(100_000):
            descend(n % 60), other(n % 90)
    """
    found = answer("diagnose", write("busy.py", code), "--python", sys.executable)
    assert found["busiest"] and found["seconds"] > 0.3
