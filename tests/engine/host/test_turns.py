import itertools
import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import fake_nvml
import pytest
from making import (
    OWN,
    QUIET,
    answer,
    claim,
    command,
    expanded,
    make_case,
    perfrepro,
    run_words,
    sleeping,
    wait_until,
    write,
)

from perfrepro.deadline import Deadline, check, within
from perfrepro.engine.host import turns
from perfrepro.engine.host.gpu import find_gpu
from perfrepro.engine.host.machine import default_threads
from perfrepro.engine.loop import measure_block
from perfrepro.model.conditions import Conditions

pytestmark = pytest.mark.alone
two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


def comparing(slow, fast, *more):
    return command("compare", slow, fast, "--python", sys.executable, *QUIET, *more)


def whole_machine():
    return closing(turns.Turn(os.cpu_count(), []))


def test_a_waiting_user_is_told_who_holds_the_turn():
    words = comparing(write("a.py", ""), "a.py")
    with whole_machine(), subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as waiting:
        said = waiting.stderr.readline()
        waiting.kill()
    assert f"held by process {os.getpid()} of " in said and "pytest" in said


def test_a_download_starts_at_once_and_a_block_waits_for_it_between_rounds():
    with whole_machine() as turn:
        with turns.heavy_work():
            between = threading.Thread(target=turn.give_way, args=(True,))
            between.start()
            between.join(0.3)
            assert between.is_alive()
        between.join()
        assert turn.locks


def test_waiting_for_a_turn_does_not_count_against_a_deadline():
    first = turns.Turn(os.cpu_count(), [])
    threading.Timer(1.5, first.close).start()
    start = time.monotonic()
    with within(Deadline(turns.working_time() + 1.4, turns.working_time)), whole_machine():
        assert time.monotonic() - start > 1.4 and check()


def test_an_interrupt_at_any_line_leaves_no_turn_taken(monkeypatch):
    monkeypatch.setattr(turns.load, "idlest_first", lambda _: sorted(os.sched_getaffinity(0)))
    monkeypatch.setattr(turns, "FOLDER", Path("turns"))

    def is_struck(line):
        lines = itertools.count()

        def strike(frame, event, _):
            if frame.f_globals["__name__"] not in ("perfrepro.files", turns.__name__):
                return None
            if event == "line" and next(lines) == line:
                raise KeyboardInterrupt
            return strike

        sys.settrace(strike)
        try:
            with closing(turns.Turn(2, [])):
                return False
        except KeyboardInterrupt:
            return True
        finally:
            sys.settrace(None)

    for line in itertools.takewhile(is_struck, itertools.count()):
        assert not [p.name for p in Path("turns").glob("*") if turns._is_taken(p.name)], line
    assert line > 50


def test_a_compare_gets_its_turn_between_the_rounds_of_a_long_run():
    write("long.py", "import time; time.sleep(0.2); open('begun', 'w')")
    write("slow.py", "import time; time.sleep(0.1)")
    words = comparing("long.py", "long.py", "--margin=1.000001", "--budget=600", "--out=long")
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as long:
        try:
            wait_until(Path("begun").exists)
            found = answer("compare", "slow.py", write("fast.py", ""), "--python", sys.executable)
            assert found["verdict"] == "reproduced" and long.poll() is None
        finally:
            long.kill()


@two_cores
@pytest.mark.parametrize(("visible", "overlap"), [("0,1", True), ("0", False)])
def test_blocks_on_two_gpus_overlap_and_blocks_on_one_never_do(visible, overlap, monkeypatch):
    boards = fake_nvml.install(monkeypatch)
    boards[1].name = boards[0].name
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    code = f"""
        import os, sys, time
        start = time.monotonic()
        time.sleep(float(sys.argv[1]))
        with open({str(Path("log").absolute())!r}, "a") as log:
            gpu, (core,) = os.environ["CUDA_VISIBLE_DEVICES"], os.sched_getaffinity(0)
            print(start, time.monotonic(), gpu, core, file=log)
    """
    variants = {
        n: {"script": "a.py", "arguments": [s]} for n, s in (("slow", "0.4"), ("fast", "0"))
    }
    block = expanded(make_case(variants, [claim()], files={"a.py": code}), device="cuda").blocks[0]
    conditions, records = Conditions("cuda", "standard", busy_limit=1), []

    def measure(name):
        journal = Path(name, "a.jsonl")
        records.append(measure_block(block, {OWN.name: OWN}, conditions, journal, print))

    monkeypatch.setattr(
        "perfrepro.engine.host.machine._physical", lambda _: 3
    )  # one for each board
    threads = [threading.Thread(target=measure, args=(name,)) for name in "ab"]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    spans = [line.split() for line in Path("log").read_text().splitlines()]
    together = [(a, b) for a in spans for b in spans if float(a[0]) < float(b[0]) < float(a[1])]
    assert len(records) == 2 and bool(together) == overlap
    assert all(a[2] != b[2] and a[3] != b[3] for a, b in together)
    assert any(sample.beside for one in records for sample in one.samples) == overlap


def test_one_gpu_of_several_gets_its_part_of_the_cores_unless_slurm_gave_them(monkeypatch):
    fake_nvml.install(monkeypatch)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(48)))
    monkeypatch.setattr("perfrepro.engine.host.machine.system_file", lambda _: "")
    monkeypatch.setattr("perfrepro.engine.host.machine._physical", lambda _: 24)
    assert (default_threads(), default_threads(find_gpu())) == (48, 8)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "12")
    assert default_threads(find_gpu()) == 12


@two_cores
@pytest.mark.wide
def test_the_pipeline_runs_a_block_on_each_gpu_and_says_so(monkeypatch):
    driver = """
        import os

        if os.environ["CUDA_VISIBLE_DEVICES"] == "0,1":  # a sample gets its board's UUID
            import fake_nvml, pytest

            boards = fake_nvml.install(pytest.MonkeyPatch())
            boards[1].name, os.environ["CUDA_VISIBLE_DEVICES"] = boards[0].name, "0,1"
    """
    folder = write("driver/sitecustomize.py", driver).parent.absolute()
    monkeypatch.setenv("PYTHONPATH", f"{folder}:{Path(fake_nvml.__file__).parent}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    variants = {"slow": sleeping(100), "fast": sleeping(1)}
    cases = [make_case(variants, folder=name, params={"calls": 12}) for name in ("one", "two")]
    perfrepro(*run_words(*cases), "--device=cuda", "--threads=1")
    for name in ("report.md", "one/comment.md", "two/comment.md"):
        assert "ran side by side" in Path("reports/latest", name).read_text()
