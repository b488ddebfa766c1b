from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import compared, journal_lines, printing

from perfrepro.judge.caveats.caveat import Grounds
from perfrepro.judge.caveats.figures import doubtful_figures
from perfrepro.judge.figures import figures_of
from perfrepro.judge.readings import Reading, Row
from perfrepro.model.case import Cell, Claim
from perfrepro.model.judgement import without_figures
from perfrepro.model.outputs import Stream
from perfrepro.model.reasons.stopwatches import LabelFitsSeveral, Unlike
from perfrepro.report.wording import sentence


def figure_of(sample, label):
    return next(iter(figures_of(sample, label)), None)


def figure(lines, label):
    return figure_of(printing("\n".join(lines)), label)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("step: 3 ms", 0.003),
        ("Step 1\nSTEP = 2.5e-1", 0.25),
        ("step: 1,250 img/s", 1250),
        ("step (batch 32): 0.5 s", 0.5),
        ("step for batch 32: 0.5", 0.5),
        ("step 7: 0.5, loss: 3", 0.5),
        ("step 0.5 s, loss: 3", 0.5),
        ("step on 4 cores 20 ms", 0.02),
        ("step: 1min 5s", 65),
        ("step: 1 minute, 50 seconds", 110),
        ("step: 1 hour and 5 minutes", 3900),
        ("step: 5 s, 100 ms of it waiting", 5),
        ("step: 0:01:05.5", 65.5),
        ("step: 3.2 min 1.1 max 4.0", 3.2),
        ("warmup step: 9, step: 2", 2),
        ("step: 5 ms ± 1 ms per loop", 0.005),
        ("step: 4 s\ncompile step: 0.1 s", 4),
        ("step mean: 40\nstep std: 1", 40),
        ("step: 4 s\nstep: 09:31:05", 4),
        ("step 100 batches: 4.0 s", 4),
        ("step 100 batches took 4.0 s", 4),
        ("step 0 days 00:00:04", 4),
        ("steps: 4", None),
        ("step: 0,5 s", None),
        ("step: 1.2k", None),
        ("step: 3M", None),
        ("step size=32 value=0.5", None),
    ],
)
def test_a_figure_is_read_whole_or_not_at_all(text, value):
    assert getattr(figure(text.split("\n"), "step"), "value", None) == value


@pytest.mark.parametrize(
    ("line", "label", "value", "kind"),
    [
        ("time (ms): 100", "time", 0.1, "time"),
        ("time [µs] = 100", "time", 1e-4, "time"),
        ("time: 100 (ms)", "time", 0.1, "time"),
        ("time: 100 [ms]", "time", 0.1, "time"),
        ("time in milliseconds: 100", "time", 0.1, "time"),
        ("time (batch 32, ms): 100", "time", 0.1, "time"),
        ("time (min): 2", "time", 120, "time"),
        ("Latency (ms): mean=5 median=4", "median", 0.004, "time"),
        ("min time: 2", "time", 2, None),
        ("time (ms/step): 100", "time", 0.1, "time"),
        ("time (ms): 2 s", "time", 2, "time"),
        ("time / ms: 100", "time", 0.1, "time"),
        ('{"time_ms": 100, "loss": 3}', "time", 0.1, "time"),
        ("ms per step: 100", "step", 0.1, "time"),
        ("speed: 2.5s/it", "speed", 2.5, "time"),
        ("train (img/s): 100", "train", 100, "rate"),
        ("train [samples per second]: 100", "train", 100, "rate"),
        ("tokens/sec: 100", "tokens/sec", 100, "rate"),
        ("samples_per_second=100", "samples", 100, "rate"),
        ("train: 120 steps/min", "train", 2, "rate"),
        ("train: 1.2k img/s", "train", 1200, "rate"),
        ("copy: 2 GB/s", "copy", 2e9, "rate"),
        ("matmul (TFLOPS): 2", "matmul", 2e12, "rate"),
        ("FPS: 30", "fps", 30, "rate"),
        ("throughput: 100", "throughput", 100, "rate"),
    ],
)
def test_a_unit_is_read_wherever_it_stands(line, label, value, kind):
    found = figure([line], label)
    assert (found.value, found.kind) == (pytest.approx(value), kind)


@pytest.mark.parametrize(
    "line",
    [
        "WARNING:root:time: 0.5 s",
        "2026-01-02 10:11:12,345 - train - INFO - time: 0.5 s",
        "[10:11:12] INFO     time 0.5                train.py:12",
        'time=2026-01-02T10:11:12Z level=info msg="time: 0.5"',
        "2026-01-02 10:11:12.345 | INFO | __main__:main:7 - time: 500 ms",
        "I0102 10:11:12.345678 1400 train.py:7] time: 0.5 s",
        "time: 9 s\rtime: 0.5 s",
        "time: 0.5 s\nlib.py:3: UserWarning: time 7 is odd\n  warn(time, 2)",
    ],
)
def test_a_logged_figure_is_read(line):
    assert figure_of(printing("", line), "time").value == 0.5


def test_a_clear_figure_in_the_log_wins_against_a_mention_in_the_output():
    sample = printing("measuring time over 10 runs", "INFO:root:time: 0.5 s")
    assert figure_of(sample, "time").value == 0.5
    assert figure_of(replace(sample, stdout=Stream("time: 2 s")), "time").value == 2


@given(st.floats(1e-3, 1e6), st.sampled_from(["t: {} ms", "t (ms): {}", "t_ms={}", "t {}ms, n 3"]))
def test_any_time_reads_the_same_in_each_form(value, form):
    assert figure([form.format(value)], "t").value == pytest.approx(value / 1e3)


@given(st.text("0123456789.,:/ ()[]mskMe-=time\n"), st.text(min_size=1, max_size=5))
def test_any_output_can_be_read(text, label):
    for wanted in (label, "time"):
        assert getattr(figure_of(printing(text, text), wanted), "value", 1) > 0


def test_old_samples_are_judged_by_another_figure_without_a_new_process():
    code = "print('load (s): {}\\nstep (ms): {}')".format
    assert compared(code(1, 900), code(9, 100), figure="step").ratio == pytest.approx(9)
    before = journal_lines()
    assert compared(None, None, figure="load").verdict == "reversed"
    assert journal_lines() == before


def doubts(slow, fast, label="time"):
    """Each side is what it prints in each of three rounds."""
    cells = [Cell(name, "e", "a.py", 1, 9, script=True, figure=label) for name in ("slow", "fast")]
    claim = Claim("case", "gap", "slower", "", "printed", *cells)
    rows = []
    for texts in zip(slow, fast, strict=True):
        samples = tuple(map(printing, texts))
        rows.append(Row(samples, tuple(Reading(figure_of(one, label).value) for one in samples)))
    grounds = Grounds(claim, without_figures(claim, "reproduced", None), rows, [], {})
    return [one.reason for one in doubtful_figures(grounds) if one.overturns]


@pytest.mark.parametrize(
    ("slow", "fast", "how"),
    [
        ("0.9", "100 ms", Unlike.NO_UNIT),
        ("9 s/epoch", "100 ms/step", Unlike.THINGS),
        ("9 ms/Stück", "1 ms/Stapel", Unlike.THINGS),
        ("900 мс", "2 сек", Unlike.TEXT),
        ("900ミリ秒", "2秒", Unlike.TEXT),
        ("900 ± 3 millisecondes", "2 ± 0.1 secondes", Unlike.TEXT),
        ("9 Bilder pro Minute", "2 Bilder pro Stunde", Unlike.TEXT),
        ("900 ticks", "2", Unlike.TEXT),
        ("9 сек", "2 сек.", None),
        ("9 ticks, loss 3", "2 ticks, accuracy 4", None),
        ("9.5 loss: 3", "2.5 accuracy: 4", None),
        ("9.5 ticks loss=3", "2.5 ticks accuracy=4", None),
        ("9 s with lists", "200 ms with arrays", None),
    ],
)
def test_figures_with_unlike_text_after_them_decide_nothing(slow, fast, how):
    found = doubts([f"time: {slow}"] * 3, [f"time: {fast}"] * 3)
    assert [one.how for one in found] == ([how] if how else [])
    assert all(map(sentence, found))


def test_a_unit_that_changes_between_rounds_decides_nothing():
    (found,) = doubts(["time: 990 мс", "time: 1.1 сек", "time: 980 мс"], ["time: 5 мс"] * 3)
    assert found.texts == ("сек", "мс")


def test_a_label_that_fits_figures_with_other_verdicts_decides_nothing():
    def printed(step, compiling):
        return [f"step time: {step} s\ncompile time: {compiling} s"] * 3

    assert doubts(printed(4, 1), printed(1, 9)) == [LabelFitsSeveral("time", ("compile", "step"))]
    assert not doubts(printed(4, 8), printed(1, 2))
