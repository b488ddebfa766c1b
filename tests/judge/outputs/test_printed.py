from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given as generated
from hypothesis import strategies as st
from making import JOURNAL, OWN, compared, printing

from perfrepro.engine.journal import Journal
from perfrepro.judge.outputs import printed
from perfrepro.judge.outputs.given import given
from perfrepro.model.case import Cell
from perfrepro.model.facts import Touched
from perfrepro.model.reasons.outputs import (
    Doubt,
    NotComparable,
    Obstacle,
    PrintedOtherwise,
    VaryingValuesSetAside,
    WrittenOtherwise,
)

NEW_YEAR = 1_767_348_672  # 2026-01-02
NOTHING = printed.Given()


def side(texts, seconds, told=NOTHING, on_stderr=False, **facts):
    """`texts` is what the first round and its repeat print, or a list with the two."""
    first, again = (
        replace(
            printing(*(("", text) if on_stderr else (text,)), seconds=seconds),
            begun=NEW_YEAR,
            **facts,
        )
        for text in ([texts] * 2 if isinstance(texts, str) else texts)
    )
    return printed.Side([first], [again], told)


def found_for(slow, fast, told=(NOTHING, NOTHING), **facts):
    sides = side(slow, 0.7, told[0], **facts), side(fast, 0.15, told[1], **facts)
    return printed.compare(*sides, False, None)


def outputs(slow, fast, **keys):
    return found_for(slow, fast, **keys).outputs


def told_by(scripts=("", ""), arguments=("", ""), variables=({}, {})):
    cells = [
        Cell(name, OWN.name, name, 1, 60, arguments=tuple(words.split()), variables=values)
        for name, words, values in zip(("a.py", "b.py"), arguments, variables, strict=True)
    ]
    texts = dict(zip(("a.py", "b.py"), scripts, strict=True))
    return [given(*pair, {OWN.name: OWN}, texts) for pair in (cells, cells[::-1])]


FORMS = [
    "[1. {}. 3.]",
    "[[1. 1.]\n [1. {}.]]",
    "array([1.e-05, {}.e-05])",
    "tensor([1., {}.], device='cuda:0', grad_fn=<AddBackward0>)",
    "tensor({}.5000e-09)",
    "Array({}, dtype=int32, weak_type=True)",
    "tf.Tensor([1. {}.], shape=(2,), dtype=float32)",
    "<tf.Tensor: shape=(), dtype=float32, numpy={}.0>",
    "np.float64(0.{})",
    "(1+{}j)",
    "[1.+{}.j 0.-1.j]",
    "[100,20{}]",
    "{{'a': 1, 'b': {}}}",
    "Fraction(1, {})",
    "Decimal('1.{}')",
    "loss=0.{}",
    "Top-5 ids: [9, 8{}]",
    "loss:0.{},",
    "The answer is {}.",
    "accuracy 9{}%",
    "correct: 9{}/100",
    "sum = 1,23{}",
    "12345678901234567890123{}",
    "max {}.5 min 1.5",
    "mean 0.{} std 0.5, took 1 s",
    "top speed: {}.5",
    "loss for each worker: 0.{}",
    "mean waiting time: {}0 min",
    "GPU count: {}",
    "Dauer {}",
    "epoch 3 batch loss 0.{}",
    "rows 60000 accuracy 0.{}",
    "[6.0e+04 {}.0e-01]",
    "sha256 9f86d081884c7d6{}",
    "result:\n[{} 1]",
    "   a    b\n0  1  2.{}",
    "3/3 ━━━ 0s 5ms/step - loss: 0.{}512",
    "100%|██| 3/3 [00:01<00:00, 9.5it/s, loss=0.{}]",
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("on_stderr", [False, True])
def test_each_form_of_a_result_is_compared(form, on_stderr):
    one, other = (f"epochs 10\n{form.format(n)}\n" for n in (3, 4))
    assert [outputs(one, text, on_stderr=on_stderr) for text in (one, other)] == ["match", "differ"]


@pytest.mark.parametrize(
    ("slow", "fast"),
    [
        ("[1. 2.]", "tensor([1., 2.])"),
        ("tf.Tensor([1. 2.], shape=(2,), dtype=float32)", "Array([1., 2.], dtype=float32)"),
        ("2026-01-02 10:11:12,345 771 12 loss 0.5", "2026-01-02 10:11:13,999 802 9 loss 0.5"),
        ("sum 45.0", "sum 45"),
        ("loss 0.12345678", "loss 0.1235"),
        ("loss 0.1234", "loss 0.1235"),
        ("[1.0000000e+00 1.2e-16]", "[1.0000000e+00 -3.4e-16]"),
        (["sum 45 in 0.3 s", "sum 45 in 3.6 s"], "sum 45 in 0.0 s"),
        (["9 ms, 45", "1.4 s, 45"], ["3 µs, 45", "1.3 s, 45"]),
        (["7 0.512", "7 5.134"], ["7 0.101", "7 2.123"]),
        (["45 at 9 it/s", "45 at 2 s/it"], ["45 at 80 it/s", "45 at 7 it/s"]),
        (["sum 45\ntook 0.3 s", "sum 45\ntook 3.3 s"], "sum 45\ntook 0.0 s"),
        (["45 in /tmp/a1", "45 in /tmp/b2"], ["45 in /tmp/c3", "45 in /tmp/d4"]),
        (["at 10:11:12 45", "at 10:12:15 45"], ["at 10:11:13 45", "at 10:12:16 45"]),
        (["part 1.5\npart 2.5", "part 2.5\npart 1.5"], "part 1.5\npart 2.5"),
        (["loss 0.9\nloss 0.2", "loss 0.9\nloss 0.5\nloss 0.2"], "loss 0.2"),
        (
            [
                "45\n\r100%|██| 3/3 [00:01<00:00, 3.5it/s]",
                "45\n\r100%|██| 3/3 [00:07<00:00, 2s/it]",
            ],
            "45",
        ),
        (
            [f"| name | time (s) | loss |\n|--|--|--|\n| a | {t} | 0.5 |" for t in (0.7, 6.5)],
            "| name | time (s) | loss |\n| a | 0.1 | 0.5 |",
        ),
        ("sum 45", "sum 45\nlib.py:3: UserWarning: 3 of 4 are odd\n  warn(x, 2)"),
        ("sum 45", "sum 45\nWARNING:root:disk is 93% full"),
        ("sum 45", "sum 45\nW0102 10:11:12.345 77 gpu.cc:12] found 0.5 of 2"),
        ("2026-01-02 10:11:12,345 INFO sum 45", "2026-01-02 10:11:13,999 INFO sum 45"),
    ],
)
def test_equal_results_match_beside_what_a_repeat_changes(slow, fast):
    assert outputs(slow, fast, clock="a.py:2") == "match"


@pytest.mark.parametrize(
    "text",
    [
        "step 1\nstep 2\nstep 3",
        "1/3\n2/3\n3/3",
        "0\n1\n2\n3",
        "Training for 10 epochs on 60000 images",
        "batch size: 32, lr: 0.001",
        "matmul (1024, 1024): 4.0 ms",
        "saved 1000000 predictions",
        "took 0.0 s, 41 it/s",
        "lib.py:3: UserWarning: 0.5 is odd",
        "Warning: only 2 of the files were found",
        "loss nan",
        "[0.1 0.2 0.3 ... 0.7 0.8 0.9]",
        "tensor([[1., 2.],\n        ...,\n        [3., 4.]])",
    ],
)
def test_agreeing_on_what_is_no_result_proves_nothing(text):
    script = "n = 10**6\ntrain(n, 10, 60_000, batch=32, lr=1e-3, width=1 << 10)"
    assert outputs(text, text, told=told_by([script] * 2)) == "unchecked"


def test_a_constant_that_is_only_printed_stands_for_a_result():
    told = told_by(["total = 45\nprint('sum', total, 0.5)"] * 2)
    assert [outputs(text, text, told=told) for text in ("45", "0.5")] == ["match"] * 2


@pytest.mark.parametrize(
    ("early", "obstacle"), [((12, 12, 0), Obstacle.BEFORE_THE_WORK), ((12, 0, 0), None)]
)
def test_what_most_rounds_print_before_the_work_is_no_result(early, obstacle):
    slow, fast = (
        printed.Side(
            [replace(printing("sum 4999950\n", early=n), round=str(i)) for i, n in enumerate(some)]
        )
        for some in (early, (0, 0, 0))
    )
    found = printed.compare(slow, fast, False, None)
    assert found.reason == (obstacle and NotComparable(obstacle))


@pytest.mark.parametrize(
    ("script", "doubt"),
    [
        ("import tracemalloc as t\nprint(t.get_traced_memory())", Doubt.COST),
        ("from sys import getsizeof\nprint(getsizeof(x))", Doubt.COST),
        ("import cProfile\ncProfile.run('f()')", Doubt.COST),
        ("print(frame.memory_usage().sum())", Doubt.COST),
        ("import resource, sys\nprofile = load()\nprint(profile.size)", None),
    ],
)
def test_a_number_from_a_script_with_a_meter_may_be_a_cost(script, doubt):
    found = found_for("sum 45\n9120", "sum 45\n77", told_by([script] * 2))
    assert (found.outputs, found.reason.doubt) == ("unchecked" if doubt else "differ", doubt)


def test_a_profilers_table_may_be_sorted_otherwise():
    told = told_by(["import cProfile\ncProfile.run('f()')"] * 2)
    found = found_for("sum 45\n{sorted}\n{len}", "sum 45\n{max}\n{len}", told)
    assert found.reason == NotComparable(Obstacle.BESIDE_COSTS)


def test_order_alone_pairs_only_outputs_of_one_layout():
    assert outputs("mean 0.5 rows 12", "size 12 mid 0.5") == "unchecked"
    assert outputs("mean 0.5 rows 12", "mid 0.7 size 12") == "differ"


def test_a_scripts_own_warning_on_one_side_is_a_difference():
    told = told_by(["print('Warning: no rows, so skipping')"] * 2)
    warned = "sum 45\nWarning: no rows, so skipping"
    assert found_for("sum 45", warned, told).reason == PrintedOtherwise("", "no rows, so skipping")
    assert outputs(warned, warned, told=told) == "match"
    assert outputs("sum 45", "sum 45\nWarning: the driver is old", told=told) == "match"


def test_the_same_lines_in_another_order_are_no_other_values():
    found = found_for("a 1 gave 7.5\na 2 gave 9.5", "a 2 gave 9.5\na 1 gave 7.5")
    assert found.reason == NotComparable(Obstacle.OTHER_ORDER)


@pytest.mark.parametrize(
    ("slow", "fast", "answer"),
    [
        ("[1 2 3]", "[1 2]", "differ"),
        ("[ True False]\nsum 1", "[False  True]\nsum 1", "differ"),
        ("{'cat': 3, 'dog': 5}", "{'dog': 3, 'cat': 5}", "differ"),
        ("   a    b\n0  0.9  0.5", "   b    a\n0  0.9  0.5", "differ"),
        ("loss 0.5\ncheck: PASSED", "loss 0.5\ncheck: FAILED", "unchecked"),
        ("loss 0.5 ✓", "loss 0.5 ✗", "unchecked"),
        ("cat 0.5", "dog 0.5", "unchecked"),
        ("sum 1\nfirst day 1999-03-04", "sum 1\nfirst day 1999-03-05", "unchecked"),
        ("sum 1\nhost 10.0.0.1", "sum 1\nhost 10.0.0.2", "unchecked"),
        ("sum 1\nlap 1:02:03", "sum 1\nlap 1:02:04", "unchecked"),
        ("sum 1\nwait 0.1 s", "sum 1\nwait 0.05 s", "unchecked"),
        ("sum 1\nwait 5 s", "sum 1\nwait 5 h", "unchecked"),
        ("sum 1\nworkers: 1", "sum 1\nworkers: 4", "differ"),
        ("loss 0.5\nresidual 0.0", "loss 0.5\nresidual 2.4e-07", "unchecked"),
        ("sum 1\npeak 812 MB", "sum 1\npeak 95 MB", "unchecked"),
        (["7\n0.31 45", "7\n3.6 45"], ["7\n46 0.01", "7\n46 1.4"], "differ"),
        ("loss nan", "loss 0.5", "differ"),
        ("loss 0.5\nloss 0.4\nloss 0.3", "loss 0.9", "differ"),
        ("loss 0.5\nloss 0.4\nloss 0.3", "loss 0.5\nloss 0.35", "unchecked"),
        ("part 1.5\npart 2.5", "part 2.5\npart 1.5", "unchecked"),
        ("accuracy: 0.9125", "accuracy: 91.25%", "unchecked"),
        ("loss 0.5\nThe image is a cat", "loss 0.5\nThe image is a dog", "unchecked"),
        ("[0.1 0.2 ... 0.9]", "[0.1 0.3 ... 0.9]", "differ"),
        ("WARNING:root:energy 1.5\nsum 1", "WARNING:root:energy 2.5\nsum 1", "differ"),
        ("loss 0.5\naccuracy 0.9", "loss 0.5", "unchecked"),
        ("['cat', 'dog'] 0.5", "['dog', 'dog'] 0.5", "unchecked"),
        (
            ["sum 1 loss 0.311", "sum 1 loss 0.312"],
            ["sum 1 loss 2.97", "sum 1 loss 2.98"],
            "unchecked",
        ),
        (["took 0.3 s loss 0.1", "took 4 s loss 0.1"], "took 0.0 s loss 0.2", "differ"),
    ],
)
def test_different_results_never_match(slow, fast, answer):
    assert outputs(slow, fast) == answer


def test_a_difference_quotes_only_words_that_a_script_holds():
    told = told_by(["print('top speed:', v, 'ok', token)"] * 2)
    named = found_for("top speed: 3.5", "top speed: 9", told).reason
    assert named == PrintedOtherwise("3.5", "9", "top speed")
    assert found_for("open-sesame 3.5", "open-sesame 9", told).reason.label == ""
    assert found_for("3.5 ok", "3.5 sesame", told).reason == NotComparable(Obstacle.OTHER_WORDS)


@pytest.mark.parametrize(("early", "answer"), [(13, "match"), (0, "unchecked")])
def test_a_scripts_own_title_is_set_aside_if_one_side_shows_that_it_comes_first(early, answer):
    told = told_by(("print('with a loop')", "print('with a scan')"))
    slow = printed.Side([printing("with a loop\nsum 45\n", early=early)], given=told[0])
    fast = printed.Side([printing("with a scan\nsum 45\n")], given=told[1])
    assert printed.compare(slow, fast, False, None).outputs == answer


def test_a_clocks_reading_is_no_equal_result_however_large_it_is():
    slow, fast = ([f"at {NEW_YEAR + late + 0.5}" for late in pair] for pair in ((0, 63), (1, 64)))
    assert outputs(slow, fast, clock="a.py:2") == "unchecked"


def test_a_coarse_timing_whose_clock_did_not_race_is_not_called_another_result():
    assert outputs("sum 45, time 0.6", "sum 45, time 0.1", clock="a.py:2") == "unchecked"


def test_a_small_number_that_racing_clocks_hardly_change_is_no_timing():
    texts = (["45 loss 0.311", "45 loss 0.312"], ["45 loss 0.051", "45 loss 0.052"])
    slow, fast = (replace(side(some, 0.7, clock="a.py:2"), raced=True) for some in texts)
    assert printed.compare(slow, fast, False, None).outputs == "unchecked"


def test_a_value_that_varies_is_set_aside_with_a_remark():
    found = found_for(["sum 45 pid 801", "sum 45 pid 812"], ["sum 45 pid 805", "sum 45 pid 817"])
    assert (found.outputs, found.reason) == ("match", VaryingValuesSetAside())
    assert found_for(["81.5", "12.2"], ["33.2", "93.3"]).reason == NotComparable(Obstacle.VARIES)


@pytest.mark.parametrize(
    ("slow", "fast", "told", "answer"),
    [
        ("workers: 1", "workers: 4", {"arguments": ("-j 1", "-j 4")}, "match"),
        ("1 2", "2 1", {"arguments": ("-a 1 -b 2", "-a 2 -b 1")}, "match"),
        ("lr 0.001", "lr 0.01", {"arguments": ("--lr=1e-3", "--lr=1e-2")}, "match"),
        ("using loop", "using scan", {"arguments": ("loop", "scan")}, "match"),
        ("jit: False", "jit: True", {"arguments": ("", "--jit")}, "match"),
        ("threads 1", "threads 4", {"variables": ({"N": "1"}, {"N": "4"})}, "match"),
        ("n 1", "n 4", {"arguments": ("", "-j 4"), "scripts": ["f(default=1)"] * 2}, "match"),
        ("[0 1 1]", "[0 4 1]", {"arguments": ("-j 1", "-j 4")}, "differ"),
        ("errors: 1", "errors: 5", {"arguments": ("-j 1", "-j 4")}, "differ"),
        ("workers: 1", "workers: 4", {"scripts": ("Pool(1)", "Pool(4)")}, "unchecked"),
        (
            "loop: 7",
            "numpy: 7",
            {"scripts": ("print('loop:', x)", "print(f'numpy: {x}')")},
            "match",
        ),
        (
            "is: cat 7",
            "is: dog 7",
            {"scripts": ("print('is: cat')", "print('is: dog')")},
            "unchecked",
        ),
        ("cat 7", "dog 7", {"scripts": ("f(['cat', 'dog'])", "g(['cat', 'dog'])")}, "unchecked"),
    ],
)
def test_a_side_may_print_what_it_was_given(slow, fast, told, answer):
    assert outputs(f"{slow}\nsum 45", f"{fast}\nsum 45", told=told_by(**told)) == answer


def rounds(*texts, repeated=()):
    samples = [replace(printing(text), round=str(n)) for n, text in enumerate(texts)]
    return printed.Side(samples, [samples[n] for n in repeated])


def test_results_are_compared_within_a_round():
    ours = rounds("0.84", "0.13", "0.95")
    assert printed.compare(ours, ours, False, None).outputs == "match"


def test_a_difference_under_a_later_seed_counts_once_that_round_is_repeated():
    def found(*repeated):
        sides = (rounds("0.84", text, "0.95", repeated=repeated) for text in ("0.13", "0.5"))
        return printed.compare(*sides, False, None)

    assert (found(0).outputs, found(0).repeat) == ("unchecked", "1")
    assert (found(0, 1).outputs, found(0, 1).repeat) == ("differ", None)


@generated(st.lists(st.floats(-1e6, 1e6, width=32), min_size=1, max_size=40), st.data())
def test_one_changed_element_of_a_printed_array_shows(values, data):
    array = np.array(values).round(2)
    changed = array.copy()
    changed[data.draw(st.integers(0, len(values) - 1))] += 1e4
    assert outputs(str(array), str(array)) == "match"
    assert outputs(str(array), str(changed)) == "differ"


@generated(st.text("0123456789.,:/ ()[]{}'e+-jnaifxTrue%=\n\r"))
def test_any_output_can_be_read(text):
    assert outputs(text, text) != "differ"


TIMED = """
    import datetime, logging, os, random, statistics, time, timeit, warnings
    from time import monotonic
    logging.basicConfig(level="INFO", format="%(asctime)s %(message)s")
    rows = 5000
    start, begun, moment = time.perf_counter(), monotonic(), datetime.datetime.now()
    time.sleep({seconds})
    took = time.perf_counter() - start
    print(f"{name} took {{took:.1f}} s, {{rows / took:.0f}} rows each second")
    print("mean", round(statistics.mean([monotonic() - begun]), 1), time.strftime("%H:%M"))
    print("elapsed", int((datetime.datetime.now() - moment).total_seconds() * 10))
    print("once", round(timeit.timeit(lambda: time.sleep({seconds} / 4), number=1), 2))
    warnings.warn("two lines,\\n{seconds} in the second")
    logging.info("draw %s", random.random())
    os.system("echo top speed {speed} >&2")
""".format


@pytest.mark.parametrize(("speed", "answer"), [(45, "match"), (46, "differ")])
def test_timings_are_told_from_results_by_a_repeat_with_racing_clocks(speed, answer):
    slow = TIMED(seconds=0.2, name="loop", speed=45)
    found = compared(slow, TIMED(seconds=0.001, name="scan", speed=speed), scale="smoke")
    assert found.outputs == answer
    assert [one.raced for one in Journal(JOURNAL).repeats] == [True, True]


def test_a_script_that_fails_with_racing_clocks_is_repeated_without():
    code = """
        import time
        assert abs(time.time() - time.time()) < 1
        print("sum 45", time.time())
    """
    found = compared(code, code, scale="smoke")
    assert found.outputs == "match", found.outputs_reason
    last = Journal(JOURNAL).repeats[-1]
    assert not last.raced and last.repeat.status == "ok"


def test_no_false_timing_is_left_in_the_users_files():
    code = """
        import time
        start = time.perf_counter()
        print("sum 45", start)
        open("times.txt", "w").write(str(time.perf_counter() - start))
    """
    found = compared(code, code, scale="smoke")
    assert found.outputs == "match", found.outputs_reason
    assert [one.raced for one in Journal(JOURNAL).repeats] == [False, False]


def test_a_result_may_hide_in_output_that_is_not_kept():
    code = 'print("loss 0.5\\n" * 20_000 + "loss {}\\n" + "loss 0.5\\n" * 30_000)'.format
    found = compared(code(0.1), code(0.9), scale="smoke")
    assert found.outputs_reason == NotComparable(Obstacle.MORE_THAN_KEPT)


@pytest.mark.parametrize(
    ("ours", "theirs", "is_alike"),
    [
        ("out.csv 123", "out.csv 123", True),
        ("out.csv 123", "out.csv 000", False),
        ("out.csv 123", "own.csv 000", False),
        ("out.csv 123", "own.csv 123", True),
        ("out.csv 123", "", False),
        ("log.csv 123", "log.csv 000", False),
    ],
)
def test_printed_results_do_not_vouch_for_a_file_that_differs(ours, theirs, is_alike):
    def writing(name=None, text=None):
        files = (Touched(name, written=True, checksum=text),) if name else ()
        return side("sum 6", 0.2, files=files)

    found = printed.compare(writing(*ours.split()), writing(*theirs.split()), False, None)
    assert found.reason == (None if is_alike else WrittenOtherwise(ours.split()[0]))
