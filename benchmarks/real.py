"""Error rates on real processes, beside the peers'."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import page, tools
from benchmarks.page import table
from benchmarks.tools import Answer, Pair
from perfrepro.host.machine import usable_cores

_SCRIPTS = Path(__file__).parent / "scripts"
_STEPS = 400_000
_PYPERF_EVERY = 5  # runs; even with ten values it takes as long as both others
# The peers' defaults would take hours for these pairs, so each takes ten values of a side.
_TOOLS: dict[str, Callable[[Pair], Answer]] = {
    "perfrepro": lambda pair: tools.perfrepro(pair, timed=False),
    "hyperfine": lambda pair: tools.hyperfine(pair, "--runs=10"),
    "pyperf": lambda pair: tools.pyperf(pair, "-p5", "-n2", "-w0", "-l1"),
}


@dataclass(frozen=True)
class Trial:
    name: str
    ratio: float
    runs: int
    busy: bool = False


_TRIALS = (
    Trial("1.25 times slower", 1.25, 20),
    Trial("2 times slower", 2, 20),
    Trial("a copy, idle machine", 1, 50),
    Trial("a copy, busy neighbour", 1, 50, busy=True),
)


@contextmanager
def _neighbours(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for seed in range(count):
            command = [sys.executable, str(_SCRIPTS / "neighbour.py"), str(seed)]
            stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        yield


def _ask(trial: Trial, folder: Path) -> dict[str, list[str]]:
    slow = ("script.py", str(round(_STEPS * trial.ratio)))
    pair = Pair(sys.executable, slow, ("copy.py", str(_STEPS)), folder)
    verdicts: dict[str, list[str]] = {name: [] for name in _TOOLS}
    with _neighbours(len(usable_cores()) * trial.busy):
        for number in range(trial.runs):
            for name, ask in _TOOLS.items():
                if name == "pyperf" and number % _PYPERF_EVERY:
                    continue
                answer = ask(pair)
                verdicts[name].append(answer.verdict)
                print(f"{trial.name}: {name}: {answer}", file=sys.stderr)
    return verdicts


def _alarms(verdicts: list[str]) -> int:
    return verdicts.count("reproduced") + verdicts.count("reversed")


def _tally(trial: Trial, verdicts: list[str]) -> str:
    found, undecided = verdicts.count("reproduced"), verdicts.count("inconclusive")
    text = f"found in {found} of {len(verdicts)}"
    if trial.ratio == 1:
        text = f"false alarms in {_alarms(verdicts)} of {len(verdicts)}"
    elif denied := len(verdicts) - found - undecided:
        text += f", {denied} denied"
    return text + f", {undecided} inconclusive" * bool(undecided)


def run() -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("script.py", "copy.py"):
            shutil.copy(_SCRIPTS / "count.py", Path(folder, name))
        said = {trial: _ask(trial, Path(folder)) for trial in _TRIALS}
    small, double, idle, busy = (said[trial]["perfrepro"] for trial in _TRIALS)
    alarms, found = _alarms(idle + busy), small.count("reproduced")
    page.quote(
        real_alarms=alarms,
        real_undecided=(idle + busy).count("inconclusive"),
        real_copies=len(idle + busy),
        real_found=found,
        real_runs=len(small),
    )
    targets = (
        page.against(found >= 18, "18 found"),
        page.against(set(double) == {"reproduced"}, "all found"),
        *[page.against(alarms <= 1, "1 alarm in both")] * 2,
    )
    return table(
        ("Pair", *_TOOLS, "Target"),
        (
            (trial.name, *(_tally(trial, one) for one in said[trial].values()), target)
            for trial, target in zip(_TRIALS, targets, strict=True)
        ),
    )
