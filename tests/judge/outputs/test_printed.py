import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import compared, printing

from perfrepro.judge.outputs import printed


def outputs(slow, fast, on_stderr=False):
    """A side is the text of every run, or a list with that of each."""
    sides = (
        [printing(*(("", t) if on_stderr else (t,)), seconds=s) for t in texts]
        for texts, s in (
            ([slow] * 3 if isinstance(slow, str) else slow, 0.7),
            ([fast] * 3 if isinstance(fast, str) else fast, 0.15),
        )
    )
    return printed.compare(*sides, False, None).outputs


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
    assert [outputs(one, text, on_stderr) for text in (one, other)] == ["match", "differ"]


@pytest.mark.parametrize(
    ("slow", "fast"),
    [
        ("[1. 2.]", "tensor([1., 2.])"),
        ("tf.Tensor([1. 2.], shape=(2,), dtype=float32)", "Array([1., 2.], dtype=float32)"),
        ("   a     b\n0  1.5  3.25", "      b    a\n0  3.25  1.5"),
        ("2026-01-02 10:11:12,345 771 12 loss 0.5", "2026-01-02 10:11:13,999 802 9 loss 0.5"),
        (
            "| name | time (s) | loss |\n|--|--|--|\n| a | 0.7 | 0.5 |",
            "| name | time (s) | loss |\n| a | 0.1 | 0.5 |",
        ),
        ("sum 45\nmax abs diff vs reference: 0.0", "sum 45\nmax abs diff vs reference: 2.4e-07"),
        ("sum 45\nLatency (ms): mean=50.1 max=90.1", "sum 45\nLatency (ms): mean=9.1 max=9.2"),
        ("loop: 45", "vectorized: 45"),
        ("sum 45.0", "sum 45"),
        ("loss 0.12345678", "loss 0.1235"),
        ("loss 0.1234", "loss 0.1235"),
        ("[1.0000000e+00 1.2e-16]", "[1.0000000e+00 -3.4e-16]"),
        ("workers: 1\nsum 45", "workers: 4\nsum 45"),
        ("Running the slow version\nsum 45 in 0.7 s", "Running the fast version\nsum 45 in 0.1 s"),
        ("sum 45\ntime (ms): 700", "sum 45\ntime (ms): 150"),
        ("sum 45\n0.7", "sum 45\n0.15"),
        (["7 0.512", "7 0.634"], ["7 0.101", "7 0.123"]),
        (["part 1.5\npart 2.5", "part 2.5\npart 1.5"], "part 1.5\npart 2.5"),
        ("sum 45", "sum 45\nlib.py:3: UserWarning: 3 of 4 are odd\n  warn(x, 2)"),
        ("sum 45\nWARNING:root:disk is 91% full", "sum 45\nWARNING:root:disk is 93% full"),
        ("sum 45", "sum 45\nW0102 10:11:12.345 77 gpu.cc:12] found 0.5 of 2"),
        ("2026-01-02 10:11:12,345 INFO sum 45", "2026-01-02 10:11:13,999 INFO sum 45"),
        ("torch 2.9.1 on cuda:0\nsum 45", "torch 2.8.0 on cuda:1\nsum 45"),
    ],
)
def test_equal_results_match_whatever_stands_around_them(slow, fast):
    assert outputs(slow, fast) == "match"


@pytest.mark.parametrize(
    "text",
    [
        "epochs 10",
        "batch size: 32, lr: 0.001",
        "Training for 10 epochs on 60000 images",
        "step 1\nstep 2\nstep 3",
        "1/3\n2/3\n3/3",
        "0\n1\n2\n3",
        "shape (3, 4)",
        "output shape (64, 10)",
        "Saved 1000 predictions",
        "matmul (1024, 1024): 4.0 ms",
        "torch.Size([3, 4])",
        "cuda available: False",
        "took 1.5 s, 41 it/s",
        "lib.py:3: UserWarning: 0.5 is odd",
        "Warning: only 2 of the files were found",
        "loss nan",
        "[0.1 0.2 0.3 ... 0.7 0.8 0.9]",
        "tensor([[1., 2.],\n        ...,\n        [3., 4.]])",
    ],
)
def test_agreeing_on_what_is_no_result_proves_nothing(text):
    assert outputs(text, text) == "unchecked"


@pytest.mark.parametrize(
    ("slow", "fast", "answer"),
    [
        ("[1 2 3]", "[1 2]", "differ"),
        ("[ True False]\nsum 1", "[False  True]\nsum 1", "differ"),
        ("{'cat': 3, 'dog': 5}", "{'dog': 3, 'cat': 5}", "differ"),
        ("   a    b\n0  0.9  0.5", "   b    a\n0  0.9  0.5", "differ"),
        ("loss 0.5\ncheck: PASSED", "loss 0.5\ncheck: FAILED", "unchecked"),
        ("loss 0.5\nResults are correct", "loss 0.5\nResults are WRONG", "unchecked"),
        ("loss 0.5\nmean wait: 12.5 min", "loss 0.5\nmean wait: 99.0 min", "unchecked"),
        ("loss 0.5\nresidual 1e-17", "loss 0.5\nresidual 3e-16", "unchecked"),
        ("loss nan", "loss 0.5", "differ"),
        ("loss 0.5\nloss 0.4\nloss 0.3", "loss 0.9", "differ"),
        ("loss 0.5\nloss 0.4\nloss 0.3", "loss 0.5\nloss 0.35", "unchecked"),
        ("accuracy: 0.9125", "accuracy: 91.25%", "unchecked"),
        ("loss 0.5\nThe image is a cat", "loss 0.5\nThe image is a dog", "unchecked"),
        ("loss 0.5\nbatch: [1, 2]", "loss 0.5\nbatch: [1, 3]", "unchecked"),
        ("[0.1 0.2 ... 0.9]", "[0.1 0.3 ... 0.9]", "differ"),
        ("WARNING:root:energy 1.5\nsum 1", "WARNING:root:energy 2.5\nsum 1", "differ"),
        ("loss 0.5\naccuracy 0.9", "loss 0.5", "unchecked"),
        ("prediction: cat\nloss 0.5", "prediction: dog\nloss 0.5", "unchecked"),
        ("['cat', 'dog'] 0.5", "['dog', 'dog'] 0.5", "unchecked"),
        ("sum 1\nrows 10", "sum 1\nrows 9", "unchecked"),
        ("sum 1\nwaiting time 3.21457", "sum 1\nwaiting time 7.65432", "unchecked"),
        (
            ["sum 1 loss 0.11", "sum 1 loss 0.12"],
            ["sum 1 loss 0.05", "sum 1 loss 0.07"],
            "unchecked",
        ),
        (["7 81.5", "7 1205.2"], ["7 3301.2", "7 23.3"], "unchecked"),
    ],
)
def test_different_results_never_match(slow, fast, answer):
    assert outputs(slow, fast) == answer


@given(st.lists(st.floats(-1e6, 1e6, width=32), min_size=1, max_size=40), st.data())
def test_one_changed_element_of_a_printed_array_shows(values, data):
    array = np.array(values).round(2)
    changed = array.copy()
    changed[data.draw(st.integers(0, len(values) - 1))] += 1e4
    assert outputs(str(array), str(array)) == "match"
    assert outputs(str(array), str(changed)) == "differ"


@given(st.text("0123456789.,:/ ()[]{}'e+-jnaifxTrue%=\n\r"))
def test_any_output_can_be_read(text):
    assert outputs(text, text) != "differ"


def test_a_header_is_told_by_being_printed_before_the_work():
    code = "import time; print('experts', 8); time.sleep({})".format
    assert compared(code(0.3), code(0.1)).outputs == "unchecked"


def test_results_of_children_and_on_both_streams_are_compared():
    code = """
        import os, sys, time, warnings
        time.sleep({})
        warnings.warn("two lines,\\n{} in the second")
        os.system("echo total {} >&2")
    """.format
    assert compared(code(0.2, 1.5, 45), code(0, 2.5, 45)).outputs == "match"
    assert compared(code(0.2, 1.5, 45), code(0, 1.5, 46)).outputs == "differ"


def test_a_result_may_hide_in_output_that_is_not_kept():
    code = """
        import time
        time.sleep({})
        print("loss 0.5\\n" * 20_000 + "loss {}\\n" + "loss 0.5\\n" * 30_000)
    """.format
    assert compared(code(0.2, 0.1), code(0, 0.9)).outputs == "unchecked"
    assert compared(code(0.2, 0.1), code(0, 0.1)).outputs == "match"


@pytest.mark.parametrize(
    ("fast", "answer"),
    [
        ("out.csv 123", "match"),
        ("out.csv 000", "unchecked"),
        ("own.csv 000", "unchecked"),
        ("own.csv 123", "match"),
        ("", "unchecked"),
    ],
)
def test_printed_results_do_not_vouch_for_a_file_that_differs(fast, answer):
    def code(seconds, name=None, text=None):
        writing = f"open('{name}', 'w').write('{text}')" if name else ""
        return f"import time; time.sleep({seconds}); print('sum 6')\n{writing}"

    assert compared(code(0.2, "out.csv", "123"), code(0, *fast.split())).outputs == answer
