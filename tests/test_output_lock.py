import os
import subprocess
import threading
from pathlib import Path

import pytest
from making import command, write

from perfrepro.output_lock import LOCK, output_lock


def test_holders_take_turns_although_each_removes_the_file():
    inside, met = [], []

    def work():
        for _ in range(30):
            with output_lock(Path("out")):
                inside.append(1)
                os.sched_yield()
                met.append(len(inside))
                inside.pop()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert met == [1] * 120


def test_it_leaves_only_what_was_written():
    with output_lock(Path("unused")), output_lock(Path("used")):
        write("used/report.md", "")
    assert os.listdir() == ["used"] and os.listdir("used") == ["report.md"]


@pytest.mark.parametrize(
    "words",
    [
        "triage issue.md --out out",
        "compare a.py a.py --out out",
        "bisect a.py --git --good a --bad b --out out",
        "diagnose a.py --out out",
        "pack --out out",
        "new --out out",
        "report out",
    ],
)
def test_a_command_waits_before_it_writes_anything(words):
    with (
        output_lock(Path("out")),
        subprocess.Popen(command(*words.split()), stderr=subprocess.PIPE, text=True) as waiting,
    ):
        said = waiting.stderr.readline()
        waiting.kill()
        assert said.startswith("waiting for another run") and os.listdir("out") == [LOCK]
