"""Workloads that misbehave, and journals that were cut."""

import resource
from pathlib import Path

import pytest
from making import against, alive, journal_lines, judged, make_case, measure

from perfrepro.errors import InputError
from perfrepro.report.wording import sentence


def calling(*lines):
    body = "".join(f"        {line}\n" for line in lines)
    return f"import os, sys, time\ndef prepare(device):\n    def call():\n{body}    return call\n"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("raise MemoryError('out of memory')", "MemoryError: out of memory"),
        ("sys.exit(0)", "SystemExit"),
        ("os._exit(0)", "exited early, with status 0"),
        ("os.kill(os.getpid(), 9)", "killed by SIGKILL"),
        ("input()", "EOFError"),
    ],
)
def test_a_workload_that_ends_early_fails_with_the_end_of_its_output(line, reason):
    measured = measure(against(calling("print('last words')", line), timeout_seconds=20))
    found = judged(measured)["gap"]
    assert found.verdict == "failed" and reason in sentence(found.reason) and measured.trouble
    assert any("last words" in sample.tail for sample in measured.samples)


def test_a_hang_before_the_timed_phase_fails():
    found = judged(measure(against("import time; time.sleep(600)", timeout_seconds=1)))["gap"]
    assert found.verdict == "failed" and "before the timed phase" in sentence(found.reason)


def test_a_hang_in_the_timed_phase_is_a_bound():
    code = calling("time.sleep(600 if hasattr(call, 'ran') else 0)", "call.ran = True")
    found = judged(measure(against(code, timeout_seconds=1)))["gap"]
    assert (found.verdict, found.high) == ("reproduced", None)


def test_a_fork_that_leaves_its_session_does_not_outlive_the_sample(tmp_path):
    code = calling(
        "if (pid := os.fork()) == 0: os.setsid(); time.sleep(600)",
        f"print(pid, file=open({str(tmp_path / 'pids')!r}, 'a'))",
    )
    measured = measure(against(code, timeout_seconds=20), scale="smoke")
    assert not measured.trouble and not any(map(alive, Path("pids").read_text().split()))


def test_a_fork_that_returns_is_not_counted_twice():
    samples = measure(against(calling("os.fork() and os.wait()")), scale="smoke").samples
    assert [len(sample.calls) for sample in samples] == [4, 4]


def test_gigabytes_of_output_are_not_kept():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    code = calling("for _ in range(500): os.write(1, b'x' * 2**20)")
    assert not measure(against(code), scale="smoke").trouble
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 200_000  # kilobytes


def test_nan_is_timed_but_does_not_match():
    found = judged(measure(against(calling("time.sleep(0.02)", "return float('nan')"))))["gap"]
    assert (found.verdict, found.outputs) == ("reproduced", "differ")


def test_a_failure_is_tried_again_by_the_next_run(tmp_path):
    folder = against(calling(f"open({str(tmp_path / 'mended')!r})", "time.sleep(0.02)"))
    assert judged(measure(folder))["gap"].verdict == "failed"
    Path("mended").touch()
    assert judged(measure(folder))["gap"].verdict == "reproduced"


def test_a_torn_last_line_costs_only_its_own_round():
    measure(make_case())
    whole, journal = journal_lines(), Path("journal/a.jsonl")
    journal.write_bytes(journal.read_bytes()[:-40])
    assert judged(measure("case"))["gap"].verdict == "reproduced"
    assert journal_lines()[: len(whole) - 1] == whole[:-1]
    again = journal_lines()
    measure("case")
    assert journal_lines() == again  # so nothing was glued to the torn line


def test_a_journal_of_a_newer_format_is_refused_and_kept():
    Path("journal").mkdir()
    Path("journal/a.jsonl").write_text('{"format": 2}\n')
    with pytest.raises(InputError, match=r"a\.jsonl:1: has format 2"):
        measure(make_case())
    assert journal_lines() == ['{"format": 2}']
