import json
from pathlib import Path

import pytest
import yaml
from making import QUIET, answer, perfrepro, run_words, write

TWO_SCRIPTS = """\
# Waiting is slow: `$(touch x)` <b>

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


@pytest.mark.wide
def test_an_issue_with_two_scripts_runs_with_no_edit(index):
    issue = {
        "title": "Slow",
        "body": TWO_SCRIPTS.replace("\n", "\r\n"),
        "createdAt": "2024-05-01T10:00:00Z",
    }
    said = perfrepro("new", write("issue.json", json.dumps(issue)), "--out", "case").stdout
    assert "in a sandbox" in said and "case/script-1.py" in said
    assert "as_of: '2024-05-01'" in Path("case/envs/reported/spec.yaml").read_text()
    assert "already exists" in perfrepro("new", "issue.json", "--out", "case", status=2).stderr
    (found,) = answer("run", "case", *QUIET)["claims"]
    assert (found["says"], found["verdict"]) == (
        "“script 2” is slower than “script 1”",
        "reproduced",
    )
    assert next(Path("reports/latest").rglob("comment.md")).read_text().startswith("**Measured**")


@pytest.mark.wide
def test_an_issue_with_a_good_and_a_bad_version_runs_with_no_edit(index):
    for version, seconds in (("1.4.0", 0.01), ("1.5.0", 0.1)):
        index.add("motor", version, code=f"import time\ndef work(): time.sleep({seconds})")
    write(
        "issue.md",
        "# motor got slow\nFine in 1.4.0, slow in 1.5.0.\n```\nimport motor\nmotor.work()\n```",
    )
    perfrepro("new", "issue.md", "--out", "case")
    (found,) = answer("run", "case", *QUIET)["claims"]
    assert found["verdict"] == "reproduced" and "motor 1.5.0 than with motor 1.4.0" in found["says"]


def test_reading_executes_nothing_and_a_draft_says_what_is_missing(index):
    write(
        "issue.md",
        "# Slow\n```\nimport os\nos.mkdir('ran', mode)\n```\n```\n--index-url http://x/\n```",
    )
    assert "What is `mode`" in answer("new", "issue.md", "--out", "case")["todo"][0]
    assert "is a draft" in perfrepro("run", "case", status=2).stderr
    assert (
        not list(Path().rglob("ran"))
        and "http" not in Path("case/envs/reported/spec.yaml").read_text()
    )


def test_a_claim_says_so_when_the_reporters_release_cannot_be_had(index):
    index.add("tensorflow", "2.9.0")
    write(
        "issue.md",
        TWO_SCRIPTS.replace("import time", "import time, tensorflow") + "TensorFlow 2.0.0",
    )
    perfrepro("new", "issue.md", "--out", "case")
    says = yaml.safe_load(Path("case/case.yaml").read_text())["claims"][0]["says"]
    assert says.endswith("(with tensorflow 2.9.0, not the reporter's 2.0.0)")


def test_without_a_file_it_writes_a_case_that_works_and_never_overwrites():
    perfrepro("new", "--out", "case")
    assert answer(*run_words())["claims"][0]["outputs"] == "match"
    assert "already exists" in perfrepro("new", "--out", "case", status=2).stderr


THREAD = """\
# A loop is slower than sum

```python
import time
x = list(range(300_000))
t = time.time()
top = sorted(x, key=str)[-1]
total = 0
for v in x * 3:
    total += v / 3
print("loop", time.time() - t)
t = time.time()
total = len(x)
print("builtin", time.time() - t)
```

[someone]

Try `sum`:
```python
total = sum(x)
top = 99_999
```
or even
```python
top = max(x)
total = sum(x)
```
"""


@pytest.mark.wide
def test_the_first_run_fixes_the_claims_and_the_user_can_change_them(index):
    perfrepro("new", write("issue.md", THREAD), "--out", "case")
    found = answer("run", "case", *QUIET)["claims"]
    assert found[0]["says"] == "“loop” is slower than “builtin”"
    assert [one["verdict"] for one in found] == ["reproduced", "reproduced", "not-reproduced"]
    assert found[2]["outputs"] == "differ"
    written = Path("case/claims.yaml")
    written.write_text(written.read_text().replace("- loop\n  - builtin", "- builtin\n  - loop"))
    assert answer("run", "case", *QUIET)["claims"][0]["verdict"] == "reversed"
    assert "builtin,reported" in Path("reports/latest/matrix.csv").read_text()


@pytest.mark.wide
def test_a_release_that_pypi_has_lost_comes_from_conda_forge():
    code = "x = jnp.ones(10**6)\n%timeit jnp.sort(x).block_until_ready()\n%timeit x.shape"
    write("issue.md", f"# sort is slow\njax 0.4.3\n```\n{code}\n```")
    perfrepro("new", "issue.md", "--out", "case")
    found = answer("run", "case", *QUIET)["claims"][0]
    assert found["verdict"] == "reproduced" and "conda-forge's build of jax 0.4.3" in found["says"]
