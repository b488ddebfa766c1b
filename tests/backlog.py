"""Saved issues about small packages on a local index, one for each state of a sweep."""

import csv
from pathlib import Path

from making import QUIET, answer, write

WORK = "import time\ndef work():\n    time.sleep({})\n    return 7".format
CODE = """import time
import {package}
{more}start = time.perf_counter()
result = {package}.work()
print("work", time.perf_counter() - start)"""
TEXT = """# {title}

This takes 0.1 s with {package} 2.0, and 0.005 s with {package} 1.0:

```python
{code}
```
"""
WORDS = ("--out", "out", "--yes", "--device", "cpu", *QUIET)


def publish(index, package, *seconds, first=1):
    for month, time in enumerate(seconds, first):
        index.add(package, f"{month}.0", f"2024-0{month}-01", WORK(time))


def text(package, title=None, more=""):
    code = CODE.format(package=package, more=more)
    return TEXT.format(
        title=title or f"{package} 2.0 is slower than 1.0", package=package, code=code
    )


def issue(name, package, **keys):
    return write(f"saved/{name}.md", text(package, **keys))


def swept(*words):
    return {Path(one["source"]).stem: one for one in answer("sweep", *words, *WORDS)["issues"]}


def states(found):
    return {name: one["state"] for name, one in found.items()}


def table():
    with open("out/issues.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
