"""After each fault the same command goes on by itself."""

import contextlib
import json
import os
import random
import resource
import signal
import subprocess
import time
from itertools import pairwise
from pathlib import Path

import pytest
from making import (
    against,
    alive,
    claim,
    command,
    journal_lines,
    make_case,
    perfrepro,
    run_words,
    sleeping,
    verdicts,
    wait_until,
)


@pytest.fixture
def start():
    runs = []

    def begin(*more, room=resource.RLIM_INFINITY):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background shell hands it on ignored
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        words = command(*run_words(), *more)
        options = {"start_new_session": True, "stderr": subprocess.DEVNULL, "preexec_fn": prepare}
        runs.append(subprocess.Popen(words, stdout=subprocess.DEVNULL, **options))
        return runs[-1]

    yield begin
    for run in runs:
        run.kill()


def in_group(leader):
    pids = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            pids += [int(pid)] * (os.getpgid(int(pid)) == leader)
    return pids


def snakemake_of(run):
    return next(
        p for p in in_group(run.pid) if b"snakemake" in Path(f"/proc/{p}/cmdline").read_bytes()
    )


@pytest.mark.parametrize(
    "strike",
    [
        pytest.param(
            lambda run: os.killpg(run.pid, signal.SIGINT), id="ctrl-c", marks=pytest.mark.wide
        ),
        pytest.param(
            lambda run: run.send_signal(signal.SIGINT), id="interrupt-one", marks=pytest.mark.wide
        ),
        pytest.param(lambda run: os.killpg(run.pid, signal.SIGKILL), id="kill-all"),
        pytest.param(
            lambda run: os.kill(snakemake_of(run), signal.SIGKILL),
            id="kill-snakemake",
            marks=pytest.mark.wide,
        ),
    ],
)
def test_a_stopped_run_leaves_no_process_and_goes_on(strike, start, tmp_path):
    hangs_once = f"""
        import os, time
        def prepare(device):
            mark = {str(tmp_path)!r} + "/pid"
            if os.path.exists(mark + "-next") and not os.path.exists(mark):
                os.symlink(str(os.getpid()), mark + "-link")
                open(mark, "w").close()
                time.sleep(600)
            open(mark + "-next", "w").close()
            return lambda: time.sleep(0.02) or 1.0
    """
    against(hangs_once)
    run = start()
    wait_until(Path("pid").exists)
    finished, processes = journal_lines(), [*in_group(run.pid), os.readlink("pid-link")]
    strike(run)
    assert run.wait(30) != 0
    wait_until(lambda: not any(map(alive, processes)), 20)
    perfrepro(*run_words())
    assert verdicts() == {"gap": "reproduced"}
    assert len(finished) >= 2 and journal_lines()[: len(finished)] == finished


@pytest.mark.wide
def test_a_run_killed_at_twenty_random_moments_loses_no_sample(start):
    count = 10
    variants = {f"slow{n}": sleeping(60) for n in range(count)} | {
        f"fast{n}": sleeping(2) for n in range(count)
    }
    make_case(variants, [claim(f"gap{n}", slow=f"slow{n}", fast=f"fast{n}") for n in range(count)])
    moments, kept = random.Random(4), set()
    for _ in range(20):
        run = start()
        # Half of the kills come after new work, so that they spread over the run on any machine.
        if moments.random() < 0.5:
            wait_until(lambda run=run: len(journal_lines()) > len(kept) or run.poll() is not None)
        time.sleep(moments.uniform(0, 1.5))
        with contextlib.suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        assert run.wait() in (0, -signal.SIGKILL)
        assert kept <= set(journal_lines())
        kept.update(journal_lines())
    perfrepro(*run_words())
    assert kept and kept <= set(journal_lines())
    assert list(verdicts().values()) == ["reproduced"] * count
    assert "To repeat this run" in Path("reports/latest/report.md").read_text()


@pytest.mark.wide
@pytest.mark.parametrize("calls", [150, 4])
def test_a_run_goes_on_once_the_disk_has_room_again(calls, start):
    """A limit on file size cuts writes short as a full disk does: in the journal, or in a plot."""
    make_case({"slow": sleeping(4), "fast": sleeping(0)}, params={"calls": calls})
    full = start(room=20_000)
    assert full.wait() == 1 and not Path("reports/latest/verdicts.json").exists()
    finished = journal_lines()
    perfrepro(*run_words())
    assert (
        finished and set(finished) <= set(journal_lines()) and verdicts() == {"gap": "reproduced"}
    )
    assert all(plot.read_bytes().endswith(b"IEND\xaeB`\x82") for plot in Path().rglob("*.png"))


@pytest.mark.parametrize("other", [pytest.param(".", marks=pytest.mark.wide), "other"])
def test_two_runs_never_time_at_the_same_moment(other, start, tmp_path):
    noting = f"""
        import time
        def prepare(device):
            def call():
                start = time.monotonic()
                time.sleep(0.05)
                print([start, time.monotonic()], file=open({str(tmp_path / "calls")!r}, "a"))
            return call
    """
    against(noting)
    runs = [start(), start("--out", other)]
    assert [run.wait() for run in runs] == [0, 0]
    assert verdicts() == verdicts(other) == {"gap": "reproduced"}
    calls = sorted(map(json.loads, Path("calls").read_text().splitlines()))
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(calls))
