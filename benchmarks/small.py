"""A slowdown of 5% in a script of 0.3 s, against a margin of 1.02."""

import sys
import timeit

from benchmarks import page, real, tools
from benchmarks.page import table
from benchmarks.scripts.counting import prepare

_RATIO, _MARGIN, _SECONDS, _MINUTES, _RUNS = 1.05, 1.02, 0.3, 3, 10
_TRIAL_STEPS = 1_000_000


def run() -> str:
    taken = timeit.timeit(prepare("cpu", _TRIAL_STEPS), number=20) / 20
    asking = {
        "perfrepro": lambda pair: tools.perfrepro(pair, f"--budget={_MINUTES}"),
        **real.PEERS,
    }
    answers: dict[str, list[tools.Answer]] = {name: [] for name in asking}
    with real.counting(round(_TRIAL_STEPS * _SECONDS / taken), _RATIO, _MARGIN) as pair:
        for _ in range(_RUNS):
            for name, ask in asking.items():
                answers[name].append(ask(pair))
                print(f"{name}: {answers[name][-1]}", file=sys.stderr)
    ours = answers["perfrepro"]
    in_time = sum(one.verdict == "reproduced" and one.seconds <= _MINUTES * 60 for one in ours)
    target = page.against(in_time >= 9, f"9 right within {_MINUTES} min each")
    return table(
        ("Tool", *real.COLUMNS, "Longest", "Target"),
        (
            (
                name,
                *real.Tally.of(some, _RATIO).columns(),
                f"{max(one.seconds for one in some):.1f} s",
                target * (some is ours),
            )
            for name, some in answers.items()
        ),
    )
