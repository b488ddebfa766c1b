"""What is made of an issue's text, before anything is locked or run."""

import json
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from making import SAVINGS, write

from perfrepro.errors import InputError
from perfrepro.inputs import scripts
from perfrepro.reading.issue import read_issue
from perfrepro.reading.old_apis import last_day
from perfrepro.reading.outline import outline_of

SCRIPT = """\
import time
def work(n):
    return sum(range(n))
for n in (10, 1000):
    t = time.time()
    work(n)
    print(n, time.time() - t)
"""
TWO_SCRIPTS = """\
# Waiting is slow

This one is fast:

```python
import time
time.sleep(0.01)
```

And this is slow, unlike the fast one:

```python
import time
time.sleep(0.1)
```
"""
IN_TESTS = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def outline(text):
    return outline_of(read_issue(write("issue.md", text)))


def code_of(found, side="slow"):
    return found.files[found.variants[found.claims[0][side].partition("@")[0]]["script"]]


def margin(text, start):
    return textwrap.indent(text, start, lambda _: True)


PASTED = {
    "fence": lambda code: f"```python\n{code}```",
    "wrong label": lambda code: f"~~~console\n{code}~~~",
    "unclosed": lambda code: f"```\n{code}",
    "fences on the code's lines": lambda code: f"```{code.strip()}```\nThanks",
    "one backtick": lambda code: f"`{code.strip()}`\n\nThanks",
    "indented": lambda code: margin(code, "    "),
    "quoted": lambda code: margin(f"```\n{code}```", "> "),
    "quoted without a fence": lambda code: margin(code, "> "),
    "in a list": lambda code: "1. Run\n" + margin(f"```py\n{code}```", "   "),
    "left of its list": lambda code: f"1. Run\n   ```py\n{code}```\n2. Look",
    "details": lambda code: f"<details><summary>Code</summary>\n```\n{code}```\n</details>",
    "pre": lambda code: f"<pre><code>{code}</code></pre>",
    "plain": lambda code: f"I run this:\n{code}and it takes (too) long.",
    "with output": lambda code: f"```\n{code}\n10 0.0001\n1000 0.0312\n```",
    "with a shell": lambda code: f"```\n$ cat a.py\n{code}$ python a.py\n```",
    "prompts": lambda code: (
        "```\n"
        + "".join(("... " if x[0] == " " else ">>> ") + x for x in code.splitlines(True))
        + "10 0.001\n```"
    ),
    "in two blocks": lambda code: "```\n{}```\nand then\n```\nfor{}```".format(*code.split("for")),
}


@pytest.mark.parametrize("pasted", PASTED)
def test_code_is_found_however_it_was_pasted(pasted):
    found = outline(f"# Large sums are slow\n\nSee here.\n\n{PASTED[pasted](SCRIPT)}\n")
    assert not found.todo and found.claims[0]["metric"] == "stopwatch"
    assert code_of(found).replace("\n\n", "\n") == SCRIPT


@pytest.mark.parametrize("saving", sorted(SAVINGS))
def test_the_words_say_which_script_is_slow_however_it_was_saved(saving):
    Path("issue.md").write_bytes(SAVINGS[saving](TWO_SCRIPTS))
    issue = read_issue(Path("issue.md"))
    assert issue.title == "Waiting is slow" and "0.1)" in code_of(outline_of(issue))


def test_two_scripts_that_the_text_does_not_tell_apart_are_a_question():
    found = outline(TWO_SCRIPTS.replace("slow", "here").replace("fast", "here"))
    assert found.todo[0].startswith("Which is said to be the slow one")


def test_forgotten_imports_are_added_and_listed():
    found = outline("Take\n\n    x = np.ones(9)\n\nSlow:\n\n    sum(x)\n\nFast:\n\n    x.sum()\n")
    assert "import numpy as np\nx = np.ones(9)" in code_of(found)
    assert "# Slow\n_timeit('sum(x)'" in code_of(found) and "numpy as np` was" in found.repairs[0]


def test_imports_within_magics_and_strings_are_needed():
    found = outline(
        "```\n%timeit import scipy\ntimeit.timeit('t.rand(1)', 'import torch as t')\n```"
    )
    assert scripts.needed_packages(code_of(found)) == ["scipy", "torch"]


def test_a_name_that_is_never_defined_is_the_question():
    found = outline("```\nx = np.ones(size)\n%timeit sum(x)\n%timeit x.sum()\n```")
    assert found.todo == ["What is `size`? The issue does not define that."]


def test_lost_indentation_is_restored_where_one_reading_makes_sense():
    flat = "".join(line.lstrip() for line in SCRIPT.splitlines(True))
    found = outline(f"```\n{flat}```")
    assert code_of(found) == SCRIPT and found.repairs == ["Lost indentation was restored."]
    found = outline("```\nimport os\nfor _ in range(9):\nos.getpid()\nos.getcwd()\n```")
    assert found.todo[0].endswith("Is `os.getcwd()` inside `for _ in range(9):`?")


def test_a_line_that_does_not_parse_is_never_dropped():
    found = outline(f"```\n{SCRIPT.replace('work(n)' + chr(10), 'work(n, <more>)' + chr(10))}```")
    assert "work(n, <more>)" in found.todo[0]


BASE = "```\nimport math\nSIZE = 10\ny = math.factorial(SIZE)\n{}```\n"


@pytest.mark.parametrize(
    ("text", "slow", "fast"),
    [
        (BASE.format("") + "It takes 1 ms with SIZE = 10 but 9 s with SIZE = 99.", "= 99", "= 10"),
        (BASE.format("# y = math.gamma(SIZE)  # fast\n"), "y = math.fac", "\ny = math.gamma"),
        (
            BASE.format("") + "With `math.exp` instead of `math.factorial` it is fast.",
            "fact",
            "exp",
        ),
        (
            BASE.format("") + "This makes it much slower:\n```diff\n-SIZE = 10\n+SIZE = 77\n```",
            "= 77",
            "= 10",
        ),
    ],
)
def test_a_small_change_makes_two_sides(text, slow, fast):
    found = outline(f"# A report\n{text}")
    assert not found.todo and slow in code_of(found) and fast in code_of(found, "fast")


def test_two_commands_make_two_sides():
    found = outline(
        "```\nimport sys\nprint(sys.argv[1])\n```\n"
        "```\n$ python a.py one\ntook 0.1 s\n$ N=2 python a.py two\ntook 4.0 s\n```"
    )
    assert found.variants["slow"]["arguments"] == ["two"]
    assert found.variants["slow"]["variables"] == {"N": "2"}


def test_figures_are_read_with_their_code_labels_and_units():
    found = outline("""
        ```
        In [1]: %timeit max(range(9))
        1.2 µs ± 2 ns per loop (mean ± std. dev. of 7 runs, 10 loops each)

        In [2]: timeit min(range(9))  # 30 ns
        ```
        | way | time (ms) |
        |---|---|
        | mine | 2.5 |

        torch: 1.13
    """)
    assert [(f.get("code") or f["label"], f["value"]) for f in found.said["figures"]] == [
        ("max(range(9))", pytest.approx(1.2e-6)),
        ("min(range(9))", pytest.approx(30e-9)),
        ("mine time (ms)", pytest.approx(2.5e-3)),
    ]


def test_a_notebook_is_one_program():
    cells = ["x = list(range(9))", "%%timeit\nsorted(x)", "%%timeit\nmax(x)"]
    write("issue.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": s} for s in cells]}))
    code = code_of(outline_of(read_issue(Path("issue.ipynb"))))
    assert "_timeit('sorted(x)'" in code and "_timeit('max(x)'" in code and "range(9)" in code


def test_a_commenters_versions_are_not_the_reporters():
    comments = [{"body": "Same on numpy 1.26.4, fine on numpy 1.20.0"}]
    write("a.json", json.dumps({"body": f"numpy 2.2.6\n```\n{SCRIPT}```", "comments": comments}))
    issue = read_issue(Path("a.json"))
    assert "1.26" not in issue.text and outline_of(issue).regression is None


def test_deep_nesting_is_refused():
    with pytest.raises(InputError, match="more than 20 deep"):
        outline("> " * 5000 + "x")


PARTS = [
    *("```", "\n", "\n", "    ", "import torch", "%timeit f()", "%%timeit", ">>> ", "slow", "fast"),
    *("(", ")", "1.2.3 ", "print(time.time())", "# ", "`", "def f():", "for i in x:", "- ", "+"),
    *("x = 1", "X = True", "> ", "else:", "'''", "\\", "In [1]: ", "0.5 s", "|", "@", "<pre>"),
]


@IN_TESTS
@given(st.lists(st.sampled_from(PARTS), max_size=40))
def test_any_text_gives_scripts_that_parse_or_a_draft(parts):
    found = outline("".join(parts))
    assert found.claims and len(found.todo) <= 1
    assert found.todo or all(
        scripts.parse(found.files[v["script"]]) for v in found.variants.values()
    )


NOISE = ["Thanks a lot!", "0.31 s", "Out[3]: 7", "numpy: 0.002", "(see above", "tensor([1., 2.])"]


@IN_TESTS
@given(st.lists(st.lists(st.sampled_from(NOISE), max_size=2), min_size=3, max_size=3))
def test_output_among_code_never_changes_the_script(noise):
    pieces = SCRIPT.replace("def", "\0def").replace("for", "\0for").split("\0")
    text = "".join(
        p + "".join(f"{x}\n" for x in n) + "\n" for p, n in zip(pieces, noise, strict=True)
    )
    assert code_of(outline(f"```\n{text}```")).replace("\n\n", "\n") == SCRIPT


def test_old_code_is_made_to_run_and_dated_by_what_it_uses():
    lines = "t = time.clock()\nfor _ in xrange(9): jax.tree_map(abs, [1])\ntorch.cuda.synchronize()"
    found = outline(f"```\n{lines}\nprint time.clock() - t\n```")
    assert "process_time() - t)" in code_of(found) and "is_available() and" in code_of(found)
    assert last_day(code_of(found)) == "2025-04-01" and "xrange" not in found.todo[0]


def test_a_module_that_the_issue_holds_is_no_package():
    found = outline(
        "Save as `mine.py`\n```\ndef f(n): return n\n```\nThen\n```\n"
        "$ python -m timeit -s 'from mine import f' 'f(1)'\n"
        "$ python -m timeit -s 'import mine' 'mine.f(2)'\n```"
    )
    assert not found.todo and not scripts.needed_packages(code_of(found))
    assert "def f(n)" in code_of(found) and "_timeit('f(2)'" in code_of(found)


def test_a_comparison_with_an_unnamed_release_is_a_question():
    found = outline(
        f"# Slowdown\nThe nightly is slow compared to the last release.\n```\n{SCRIPT}```"
    )
    assert found.todo[0].startswith("Which release is the slow one")
    found = outline("# sum is slower than the older version\n```\n%timeit sum(range(9))\n```")
    assert found.todo[0].startswith("Which release is the slow one")


def test_code_that_is_never_called_is_run_as_asv_would_or_asked_about():
    def outlined(code):
        text = f"# Slower in numpy 2.0.0 than in 1.26.4\n\n```python\nimport numpy\n{code}\n```"
        return outline_of(read_issue(write("issue.md", text)))

    suite = outlined("class Suite:\n  def setup(self): pass\n  def time_sum(self): numpy.ones(9)")
    assert not suite.todo and "_timeit('benchmark.time_sum()'" in suite.files["script.py"]
    assert "never runs `work`" in outlined("def work(n): numpy.ones(n)\nprint(1)").todo[0]
    assert not outlined("def work(n): numpy.ones(n)\nwork(9)").todo
