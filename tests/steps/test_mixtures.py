from pathlib import Path

import pytest
from making import QUIET, answer, write

WORK = "import time\ndef work():\n    time.sleep({})\n    return 7".format
ISSUE = """# winch got slow

This takes 0.25 s with winch {}.0, and 0.02 s with winch {}.0:

```python
import time, winch
start = time.perf_counter()
result = winch.work()
print("work", time.perf_counter() - start)
```
"""


def releases(index, own, of_tallow):
    """Each month has a release of both. winch calls tallow, and any release of it will do."""
    for month, seconds in enumerate(zip(own, of_tallow, strict=True), start=1):
        winch = "import tallow\n" + WORK(seconds[0]).replace("7", "tallow.work()")
        index.add("winch", f"{month}.0", f"2024-0{month}-01", winch, ["tallow"])
        index.add("tallow", f"{month}.5", f"2024-0{month}-01", WORK(seconds[1]))


def triaged(slow, fast):
    issue = write("issue.md", ISSUE.format(slow, fast))
    found = answer("triage", issue, "--out", "out", "--yes", *QUIET)
    return found, Path("out/comment.md").read_text().partition("\n")[0]


def test_bisect_names_no_release_for_a_slowdown_that_came_with_a_dependency(index):
    releases(index, (0.01, 0.01), (0.01, 0.25))
    script = write("uses.py", "import winch; winch.work()")
    found = answer("bisect", script, "--package", "winch", "--good", "1.0", "--bad", "2.0", *QUIET)
    assert found["first_bad"] is None
    assert found["companion"] == {"package": "tallow", "fast": "1.5", "slow": "2.5"}
    assert "does not come from winch itself" in Path("reports/bisect/report.md").read_text()


@pytest.mark.wide
def test_a_dependency_that_brought_and_mended_it_is_named_and_is_what_helps(index, own_cache):
    releases(index, (0.01, 0.01, 0.01), (0.01, 0.25, 0.01))
    found, opening = triaged(2, 1)
    assert (found["first_bad"], found["fixed_in"]) == (None, None)
    assert found["came_with"] == {"package": "tallow", "fast": "1.5", "slow": "2.5"}
    assert found["went_with"] == {"package": "tallow", "fast": "3.5", "slow": "2.5"}
    assert [one["change"] for one in found["workarounds"]] == ["pip install tallow==3.5"]
    assert "slowdown does not come from winch itself" in opening and "began" not in opening


@pytest.mark.wide
def test_a_release_is_named_where_a_dependency_changed_too_but_does_not_matter(index, own_cache):
    releases(index, (0.01, 0.25), (0.01, 0.01))
    found, opening = triaged(2, 1)
    assert (found["first_bad"], found["came_with"]) == ("2.0", None)
    [helps] = found["workarounds"]
    assert helps["change"] == "pip install winch==1.0"
    assert helps["claim"]["fast_environment"].endswith("-alone")
    assert "began in winch 2.0" in opening and not list(Path("out").rglob("*-mixtures"))
