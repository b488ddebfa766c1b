"""perfrepro and its peers, each asked whether one script is slower than another."""

import contextlib
import io
import json
import math
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from perfrepro.cli.main import main
from perfrepro.model.case import DEFAULT_MARGIN

PERFREPRO = str(Path(sys.executable).with_name("perfrepro"))
MARGIN = DEFAULT_MARGIN
# With its defaults, pyperf would take hours for these benchmarks.
TEN_VALUES = ("-p5", "-n2", "-w0", "-l1")


@dataclass(frozen=True)
class Pair:
    python: str
    slow: Sequence[str]  # a script and its arguments
    fast: Sequence[str]
    folder: Path
    margin: float = MARGIN


@dataclass(frozen=True)
class Answer:
    verdict: str
    ratio: float | None
    seconds: float
    slow_seconds: float | None = None  # what the tool says that the slow side takes


def output(*command: str, folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def _verdict(pair: Pair, ratio: float, significant: bool) -> str:
    """The peers get perfrepro's margin beside their own measure of doubt."""
    if not significant or 1 / pair.margin <= ratio <= pair.margin:
        return "not-reproduced"
    return "reproduced" if ratio > 1 else "reversed"


def in_this_process(words: Sequence[str], folder: Path) -> str:
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
        if main(words):
            sys.exit(f"perfrepro {shlex.join(words)} failed")
    return printed.getvalue()


def perfrepro(pair: Pair, *options: str, timed: bool = True) -> Answer:
    """Where its time does not matter, it is spared the imports of its report."""
    sides = map(shlex.join, (pair.slow, pair.fast))
    start = time.monotonic()
    words: tuple[str, ...] = ("compare", *sides, "--python", pair.python, "--device=cpu", "--json")
    words += (f"--margin={pair.margin}", *options)
    claim = json.loads(
        output(PERFREPRO, *words, folder=pair.folder)
        if timed
        else in_this_process(words, pair.folder)
    )
    return Answer(claim["verdict"], claim["ratio"], time.monotonic() - start, claim["slow_seconds"])


def hyperfine(pair: Pair, *options: str) -> Answer:
    """Its summary reads "R ± E times faster", which counts as significant if R - E is above 1."""
    if not shutil.which("hyperfine"):
        sys.exit("the benchmarks need hyperfine: apt-get install hyperfine")
    sides = (shlex.join((pair.python, *side)) for side in (pair.slow, pair.fast))
    start = time.monotonic()
    output("hyperfine", *options, "--export-json=hyperfine.json", *sides, folder=pair.folder)
    seconds = time.monotonic() - start
    slow, fast = json.loads((pair.folder / "hyperfine.json").read_text())["results"]
    ratio = slow["mean"] / fast["mean"]
    error = math.hypot(*(side["stddev"] / side["mean"] for side in (slow, fast)))
    verdict = _verdict(pair, ratio, max(ratio, 1 / ratio) * (1 - error) > 1)
    return Answer(verdict, ratio, seconds, slow["mean"])


def pyperf(pair: Pair, *options: str) -> Answer:
    from pyperf import Benchmark

    tool, files = (sys.executable, "-m", "pyperf"), ("slow.json", "fast.json")
    start = time.monotonic()
    for file, side in zip(files, (pair.slow, pair.fast), strict=True):
        (pair.folder / file).unlink(missing_ok=True)
        output(*tool, "command", *options, "-o", file, "--", pair.python, *side, folder=pair.folder)
    said = output(*tool, "compare_to", *files, folder=pair.folder)
    seconds = time.monotonic() - start
    slow, fast = (Benchmark.load(str(pair.folder / file)).mean() for file in files)
    verdict = _verdict(pair, slow / fast, "not significant" not in said)
    return Answer(verdict, slow / fast, seconds, slow)
