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
from perfrepro.reading.programs import as_script
from perfrepro.reading.rules import by_rules
from perfrepro.reading.schema import parse_reading
from perfrepro.reading.text import as_text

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


@pytest.fixture(autouse=True)
def _only_our_packages(index):
    """No release of a real one has a say."""


def read(text):
    return by_rules(read_issue(write("issue.md", text)))


def code_of(found, side=0):
    return found.scripts[found.every[side].script]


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
    found = read(f"# Large sums are slow\n\nSee here.\n\n{PASTED[pasted](SCRIPT)}\n")
    assert not found.question and len(found.sides) == 1
    assert code_of(found).replace("\n\n", "\n") == SCRIPT


@pytest.mark.parametrize("saving", sorted(SAVINGS))
def test_two_scripts_are_sides_in_no_order_however_they_were_saved(saving):
    Path("issue.md").write_bytes(SAVINGS[saving](TWO_SCRIPTS))
    issue = read_issue(Path("issue.md"))
    found = by_rules(issue)
    assert issue.title == "Waiting is slow" and found.slow is None
    assert "0.01)" in code_of(found) and "0.1)" in code_of(found, 1)


def test_the_same_code_twice_is_one_side():
    assert len(read(TWO_SCRIPTS.replace("0.01)", "0.1)  # again")).sides) == 1


def test_untimed_statements_are_sides_and_forgotten_imports_are_listed():
    found = read("Take\n\n    x = np.ones(9)\n\nSlow:\n\n    sum(x)\n\nFast:\n\n    x.sum()\n")
    assert code_of(found) == "import numpy as np\nx = np.ones(9)\n"
    assert [side.statement for side in found.sides] == ["sum(x)", "x.sum()"]
    assert "numpy as np` was" in found.notes[0]


def test_a_statement_keeps_the_call_that_prepares_its_object():
    found = read("```\nx = [2, 1]\nx.sort()\nmax(x)\nx.index(1)\n```")
    assert code_of(found, 2) == "x = [2, 1]\nx.sort()\n"


def test_imports_within_magics_and_strings_are_needed():
    found = read("```\n%timeit import scipy\ntimeit.timeit('t.rand(1)', 'import torch as t')\n```")
    assert scripts.needed_packages(as_script(code_of(found))) == ["scipy", "torch"]


def test_a_name_that_is_never_defined_is_the_question():
    found = read("```\nx = np.ones(size)\n%timeit sum(x)\n%timeit x.sum()\n```")
    assert found.question == "What is `size`? The issue does not define that."


def test_lost_indentation_is_restored_where_one_reading_makes_sense():
    flat = "".join(line.lstrip() for line in SCRIPT.splitlines(True))
    found = read(f"```\n{flat}```")
    assert code_of(found) == SCRIPT and found.notes == ["Lost indentation was restored."]
    found = read("```\nimport os\nfor _ in range(9):\nos.getpid()\nos.getcwd()\n```")
    assert found.question.endswith("Is `os.getcwd()` inside `for _ in range(9):`?")


def test_a_line_that_does_not_parse_is_never_dropped():
    found = read(f"```\n{SCRIPT.replace('work(n)' + chr(10), 'work(n, <more>)' + chr(10))}```")
    assert "work(n, <more>)" in found.question


BASE = "```\nimport math\nSIZE = 10\ny = math.factorial(SIZE)\n{}```\n"


@pytest.mark.parametrize(
    ("text", "changed", "sizes"),
    [
        (BASE.format("") + "It takes 1 ms, but 9 s with SIZE = 11.", "= 11", [None, None]),
        (BASE.format("") + "It takes 1 ms, but 9 s with `SIZE=99`.", "= 99", [10, 99]),
        (BASE.format("# y = math.gamma(SIZE)\n"), "\ny = math.gamma", [None, None]),
        (BASE.format("") + "```diff\n-SIZE = 10\n+SIZE = 77\n```", "= 77", [None, None]),
    ],
)
def test_a_small_change_makes_two_sides(text, changed, sizes):
    found = read(f"# A report\n{text}")
    assert changed not in code_of(found) and changed in code_of(found, 1)
    assert [side.size for side in found.sides] == sizes


def test_a_last_line_that_is_given_anew_makes_two_sides():
    blocks = ("import math\nx = 9\ny = math.factorial(x)", "y = math.gamma(x + 1)")
    text = "# A report\n```python\n{}\n```\nWith this line instead:\n```python\n{}\n```"
    statements = [side.statement for side in read(text.format(*blocks)).sides]
    assert statements == ["y = math.factorial(x)", "y = math.gamma(x + 1)"]
    assert len(read(text.format(blocks[0], "y = math.gamma(y)")).sides) == 1


def test_a_side_that_only_a_sentence_describes_is_left_to_a_reader():
    found = read(BASE.format("") + "With `math.exp` instead of `math.factorial` it is fast.")
    assert len(found.sides) == 1 and not found.question


def test_two_commands_make_two_sides():
    found = read(
        "```\nimport sys\nprint(sys.argv[1])\n```\n"
        "```\n$ python a.py one\ntook 0.1 s\n$ N=2 python a.py two\ntook 4.0 s\n```"
    )
    assert [(s.arguments, s.variables) for s in found.sides] == [
        (["one"], {}),
        (["two"], {"N": "2"}),
    ]


def test_magics_get_no_figures_unless_each_has_one():
    code = "```\n%timeit max(range(9))\n%timeit min(range(9))\n```\n"
    assert read(code + "1 ms per loop").figures == []
    assert read(code.replace("%timeit", "# 1 ms per loop\n%timeit")).figures == []
    assert len(read(code + "1 ms per loop\n\n2 ms per loop").figures) == 2


def test_figures_are_read_with_their_code_labels_and_units():
    found = read("""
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
    assert sorted((f.code or f.label, f.value) for f in found.figures) == [
        ("max(range(9))", pytest.approx(1.2e-6)),
        ("min(range(9))", pytest.approx(30e-9)),
        ("mine time (ms)", pytest.approx(2.5e-3)),
    ]


def test_a_notebook_is_one_program():
    cells = ["x = list(range(9))", "%%timeit\nsorted(x)", "%%timeit\nmax(x)"]
    write("issue.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": s} for s in cells]}))
    code = code_of(by_rules(read_issue(Path("issue.ipynb"))))
    code = as_script(code)
    assert "_timeit('sorted(x)'" in code and "_timeit('max(x)'" in code and "range(9)" in code


def thread(body, *comments):
    posts = [{"author": {"login": login}, "body": text} for login, text in comments]
    data = {"title": "Slow", "author": {"login": "ann"}, "body": body, "comments": posts}
    return read_issue(write("a.json", json.dumps(data)))


def test_the_reporters_replies_supply_code_and_versions_and_others_do_not():
    code = f"```\nimport numpy\n{SCRIPT}```"
    other = ("bob", "Same on numpy 1.26.4:\n```\nimport os\nos.getpid()\n```")
    found = by_rules(thread("It crawls.", other, ("ann", code), ("ann", "I have numpy 2.2.6")))
    assert found.pins == {"numpy": "2.2.6"} and SCRIPT in code_of(found) and not found.fixes


def test_what_the_reporter_quotes_is_not_theirs():
    issue = thread(
        "It crawls.", ("bob", "numpy 2.0.1: 3 ms"), ("ann", "> numpy 2.0.1: 3 ms\n\nOh.")
    )
    assert "2.0.1" not in issue.text and "Oh." in issue.text


def test_a_thread_that_was_saved_as_text_keeps_its_authors():
    text = "# Slow\nann commented on May 1\nIt crawls.\n\n[bob]\nnumpy 1.26.4\n\n[ann]\nnumpy 2.2.6"
    assert read_issue(write("issue.md", text)).paste.packages == {"numpy": "2.2.6"}


def test_deep_nesting_is_refused():
    with pytest.raises(InputError, match="more than 20 deep"):
        read("> " * 5000 + "x")


PARTS = [
    *("```", "\n", "\n", "    ", "import torch", "%timeit f()", "%%timeit", ">>> ", "slow", "fast"),
    *("(", ")", "1.2.3 ", "print(time.time())", "# ", "`", "def f():", "for i in x:", "- ", "+"),
    *("x = 1", "X = True", "> ", "else:", "'''", "\\", "In [1]: ", "0.5 s", "|", "@", "<pre>"),
]


@IN_TESTS
@given(st.lists(st.sampled_from(PARTS), max_size=40))
def test_any_text_gives_a_reading_that_reads_back(parts):
    found = read("".join(parts))
    assert parse_reading(as_text(found), "reading.yaml").every == found.every


NOISE = ["Thanks a lot!", "0.31 s", "Out[3]: 7", "numpy: 0.002", "(see above", "tensor([1., 2.])"]


@IN_TESTS
@given(st.lists(st.lists(st.sampled_from(NOISE), max_size=2), min_size=3, max_size=3))
def test_output_among_code_never_changes_the_script(noise):
    pieces = SCRIPT.replace("def", "\0def").replace("for", "\0for").split("\0")
    text = "".join(
        p + "".join(f"{x}\n" for x in n) + "\n" for p, n in zip(pieces, noise, strict=True)
    )
    assert code_of(read(f"```\n{text}```")).replace("\n\n", "\n") == SCRIPT


def test_old_code_is_made_to_run_and_dated_by_what_it_uses():
    lines = "t = time.clock()\nfor _ in xrange(9): jax.tree_map(abs, [1])\ntorch.cuda.synchronize()"
    found = read(f"```\n{lines}\nprint time.clock() - t\n```")
    assert "process_time() - t)" in code_of(found) and "is_available() and" in code_of(found)
    assert last_day(code_of(found)) == "2025-04-01" and not found.question


def test_a_module_that_the_issue_holds_is_no_package():
    found = read(
        "Save as `mine.py`\n```\ndef f(n): return n\n```\nThen\n```\n"
        "$ python -m timeit -s 'from mine import f' 'f(1)'\n"
        "$ python -m timeit -s 'import mine' 'mine.f(2)'\n```"
    )
    code = as_script(code_of(found))
    assert not found.question and not scripts.needed_packages(code)
    assert "def f(n)" in code and "_timeit('f(2)'" in code


def test_code_that_is_never_called_is_run_as_asv_would_or_asked_about():
    def outlined(code):
        text = f"# Slower in numpy 2.0.0 than in 1.26.4\n\n```python\nimport numpy\n{code}\n```"
        return by_rules(read_issue(write("issue.md", text)))

    suite = outlined("class Suite:\n  def setup(self): pass\n  def time_sum(self): numpy.ones(9)")
    assert not suite.question and "%timeit benchmark.time_sum()" in code_of(suite)
    assert "never runs `work`" in outlined("def work(n): numpy.ones(n)\nprint(1)").question
    assert not outlined("def work(n): numpy.ones(n)\nwork(9)").question
    assert "never runs it" in outlined("w = timeit.Timer('numpy.ones(9)')").question
