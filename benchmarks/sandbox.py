"""What the sandbox does to a steady step."""

import math
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median, stdev

from scipy.stats import t

from benchmarks import frameworks, page
from benchmarks.cases import SCRIPTS
from perfrepro.spawn.kernel import this_kernel
from perfrepro.spawn.policy import Policy
from perfrepro.spawn.start import Started, start

_PAIRS, _TURNS, _WARMING = 20, 100, 10
_ROWS = {"torch": 1024, "jax": 768}
_UBUNTUS_ABI = 4  # under which the filter has more to do than under later ones
_SETTLING_SECONDS = 0.01  # for which the other's threads may still spin


def _turn(worker: Started) -> float:
    assert worker.stdin and worker.stdout
    time.sleep(_SETTLING_SECONDS)
    worker.stdin.write(b"\n")
    return float(worker.stdout.readline())


def _seconds_on_a_core(pid: int) -> float:
    files = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def _pair(framework: str, order: int) -> tuple[float, float, float]:
    """The log of the confined step over the plain one; that one's seconds; the keeper's load."""
    interpreter = frameworks.interpreter()
    command = [interpreter, str(SCRIPTS / "on_request.py"), framework, str(_ROWS[framework])]
    kernel = replace(this_kernel(), landlock=min(this_kernel().landlock, _UBUNTUS_ABI))
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        policy = Policy(kernel, (folder,), (str(Path(interpreter).parents[1]), str(SCRIPTS)))
        variables = {"HOME": folder, "TMPDIR": folder, "JAX_PLATFORMS": "cpu"}
        workers = []
        for one in (policy, None)[::order]:
            worker = start(command, variables=variables, policy=one, stdin=subprocess.PIPE)
            workers.append(stack.enter_context(worker))
        for worker in workers * _WARMING:
            _turn(worker)
        keeper = workers[::order][0].pid
        used, begun = _seconds_on_a_core(keeper), time.monotonic()
        turns = [list(map(_turn, workers))[::order] for _ in range(_TURNS)]
        load = (_seconds_on_a_core(keeper) - used) / (time.monotonic() - begun)
    ratios = [math.log(confined / plain) for confined, plain in turns]
    return fmean(ratios), median(plain for _, plain in turns), load


def _row(framework: str) -> tuple[str, ...]:
    logs, steps, loads = zip(*(_pair(framework, (-1) ** n) for n in range(_PAIRS)), strict=True)
    half = t.ppf(0.995, _PAIRS - 1) * stdev(logs) / math.sqrt(_PAIRS)
    effect, low, high = (math.expm1(fmean(logs) + side * half) for side in (0, -1, 1))
    return (
        framework,
        f"{median(steps) * 1e3:.2f} ms",
        f"{effect:+.1%} ({low:+.1%} to {high:+.1%})",
        f"{fmean(loads):.1%}",
        page.against(abs(effect) < 0.01, "1%"),
    )


def run() -> str:
    header = (
        "Framework",
        "Step",
        "Effect (99% interval)",
        "The keeper's share of a core",
        "Target",
    )
    return page.table(header, map(_row, _ROWS))
