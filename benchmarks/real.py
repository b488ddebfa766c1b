"""Error rates on real processes, beside the peers'."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import cases, page, tools
from benchmarks.cases import SCRIPTS
from benchmarks.page import table
from benchmarks.tools import Answer, Pair
from perfrepro.engine.host.machine import usable_cores

_STEPS = 400_000
_PYPERF_EVERY = 5  # runs; even with ten values it takes as long as the others
_OURS: dict[str, Callable[[Pair], Answer]] = {
    "scripts": lambda pair: tools.perfrepro(pair, timed=False),
    "stopwatches": cases.stopwatches,
    "interleaved": cases.interleaved,
}
PEERS: dict[str, Callable[[Pair], Answer]] = {
    "hyperfine": lambda pair: tools.hyperfine(pair, "--runs=10"),
    "pyperf": lambda pair: tools.pyperf(pair, *tools.TEN_VALUES),
}


@dataclass(frozen=True)
class Trial:
    name: str
    ratio: float
    runs: int
    right: float  # the share of the runs that the target asks for
    alarms: int = 0  # that it allows
    busy: bool = False


_TRIALS = (
    Trial("1.25 times slower", 1.25, 20, 0.9),
    Trial("a copy, idle machine", 1, 50, 0.96),
    Trial("a copy, busy neighbour", 1, 50, 0.8, alarms=1, busy=True),
)


@contextmanager
def neighbours(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for seed in range(count):
            command = [sys.executable, str(SCRIPTS / "neighbour.py"), str(seed)]
            stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        yield


@contextmanager
def counting(steps: int, ratio: float, margin: float = tools.MARGIN) -> Iterator[Pair]:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("script.py", "copy.py"):
            shutil.copy(SCRIPTS / "count.py", Path(folder, name))
        slow = ("script.py", str(round(steps * ratio)))
        yield Pair(sys.executable, slow, ("copy.py", str(steps)), Path(folder), margin)


def _ask(trial: Trial) -> dict[str, list[Answer]]:
    answers: dict[str, list[Answer]] = {name: [] for name in _OURS | PEERS}
    with counting(_STEPS, trial.ratio) as pair, neighbours(len(usable_cores()) * trial.busy):
        for number in range(trial.runs):
            for name, ask in (_OURS | PEERS).items():
                if name != "pyperf" or number % _PYPERF_EVERY == 0:
                    answers[name].append(ask(pair))
                    print(f"{trial.name}: {name}: {answers[name][-1]}", file=sys.stderr)
    return answers


@dataclass(frozen=True)
class Tally:
    right: int
    wrong: int
    undecided: int
    runs: int
    seconds: float

    @classmethod
    def of(cls, answers: Sequence[Answer], ratio: float) -> "Tally":
        verdicts = [answer.verdict for answer in answers]
        right = verdicts.count("not-reproduced" if ratio == 1 else "reproduced")
        undecided = verdicts.count("inconclusive")
        seconds = median(answer.seconds for answer in answers)
        return cls(right, len(verdicts) - right - undecided, undecided, len(verdicts), seconds)

    def columns(self) -> tuple[str, int, int, str]:
        return f"{self.right} of {self.runs}", self.wrong, self.undecided, f"{self.seconds:.1f} s"


COLUMNS = ("Right", "Wrong", "Inconclusive", "Median time")


def _target(trial: Trial, tally: Tally) -> str:
    met = tally.right >= trial.right * tally.runs and tally.wrong <= trial.alarms
    return page.against(met, f"{trial.right:.0%} right, {trial.alarms} wrong")


def run() -> str:
    tallies = {
        (trial, name): Tally.of(answers, trial.ratio)
        for trial in _TRIALS
        for name, answers in _ask(trial).items()
    }
    copies, slower = (
        [
            one
            for (trial, name), one in tallies.items()
            if name in _OURS and (trial.ratio == 1) == same
        ]
        for same in (True, False)
    )
    page.quote(
        real_alarms=sum(one.wrong for one in copies),
        real_undecided=sum(one.undecided for one in copies),
        real_copies=sum(one.runs for one in copies),
        real_found=sum(one.right for one in slower),
        real_runs=sum(one.runs for one in slower),
    )
    return table(
        ("Pair", "Measured as", *COLUMNS, "Target"),
        (
            (trial.name, name, *tally.columns(), _target(trial, tally) * (name in _OURS))
            for (trial, name), tally in tallies.items()
        ),
    )
