"""Shows all that a case from an issue will run, and asks before it does."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from perfrepro.cases.schema import CaseFile
from perfrepro.cli.output import end_progress, say
from perfrepro.engine import casefiles
from perfrepro.errors import InputError
from perfrepro.inputs.document import read_yaml
from perfrepro.inputs.schema import listed
from perfrepro.inputs.scripts import LIMIT_MB
from perfrepro.inputs.text import read_text
from perfrepro.model.conditions import Sandbox
from perfrepro.report.wording.sandbox import rights


def commands(case: Path) -> Iterator[str]:
    """Each variant as a shell would start it. A draft is read too, so nothing is checked."""
    data = read_yaml(case / "case.yaml", CaseFile.model_fields).data
    for variant in (data.get("variants") or {}).values():
        given = (variant.get("variables") or {}).items()
        words = [f"{name}={shlex.quote(str(value))}" for name, value in given]
        started = [variant.get("script") or variant.get("workload")]
        started += listed(variant.get("arguments") or [])
        yield " ".join([*words, "python", shlex.join(map(str, started))])


def _visible(line: str) -> str:
    """A character that moves the cursor or turns the text round could hide code."""
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in line)


def listing(case: Path, packages: Sequence[str], repositories: Sequence[str]) -> Iterator[str]:
    for name in (name for name in casefiles.contents(case)[0] if name.endswith(".py")):
        lines = read_text(case / name, LIMIT_MB).rstrip("\n").split("\n")
        yield "\n".join([f"\n{case / name}:", *(f"  | {_visible(line)}" for line in lines)])
    started = (f"  {_visible(line)}" for line in dict.fromkeys(commands(case)))
    yield "\n".join(["\nIt is started as:", *started])
    yield f"Packages, with their dependencies and other releases: {', '.join(packages) or 'none'}"
    if repositories:
        yield f"To find a commit, the Python files of these repositories: {', '.join(repositories)}"


def require(sandbox: Sandbox, is_given: bool) -> None:
    """Raises unless the user agrees to what was listed."""
    say(f"This code and these packages will run {rights(sandbox)}.")
    if is_given:
        return
    if not sys.stdin.isatty():
        raise InputError("nothing was run; without a terminal, read the code and then add --yes")
    end_progress()
    print("Run them? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("nothing was run")


def ask(
    case: Path,
    packages: Sequence[str],
    repositories: Sequence[str],
    sandbox: Sandbox,
    is_given: bool,
) -> None:
    for text in listing(case, packages, repositories):
        say(text)
    require(sandbox, is_given)
