"""Runs all parts, or those named, and writes their figures into the benchmark page."""

import sys
from collections.abc import Callable

from benchmarks import (
    backlog,
    default,
    effect,
    healthy,
    hot,
    many,
    metrics,
    page,
    real,
    sandbox,
    simulated,
    small,
    start,
    stopwatch,
    triage,
    verdict,
    waiting,
)

PARTS: dict[str, Callable[[], str]] = {
    "simulated": simulated.run,
    "real": real.run,
    "small": small.run,
    "waiting": waiting.run,
    "hot": hot.run,
    "metrics": metrics.run,
    "verdict": verdict.run,
    "triage": triage.run,
    "healthy": healthy.run,
    "effect": effect.run,
    "sandbox": sandbox.run,
    "stopwatch": stopwatch.run,
    "start": start.run,
    "many": many.run,
    "backlog": backlog.run,
    "default": default.run,
    "release": default.run_release,
}


def main(names: list[str]) -> int:
    if unknown := set(names) - PARTS.keys():
        print(f"there is no part {unknown.pop()}; choose from {', '.join(PARTS)}", file=sys.stderr)
        return 2
    for name in names or PARTS:
        figures = PARTS[name]()
        print(f"\n{name}\n\n{figures}\n", flush=True)
        page.publish(name, figures)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
