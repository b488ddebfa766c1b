"""Times one step by the probe's loop and by a bare one, in turns, and prints each turn's means.

Its arguments are the folder that holds `probe`, a framework, and the step's rows.
"""

import importlib
import json
import os
import sys
import tempfile
from statistics import fmean

STEPS, TURNS = 50, 600


def main(package: str, framework: str, rows: int, events: str) -> None:
    sys.path.append(package)
    request = {"events": events, "workload": __file__, "device": "cpu", "slices": False}
    sampler = importlib.import_module("probe.sampler").Sampler(
        request | {"calls": STEPS + 1, "wait": True, "watch": None, "seed": 0}
    )
    steps = importlib.import_module("steps")
    step, waited = steps.BY_FRAMEWORK[framework](rows)

    def probed() -> float:
        os.truncate(events, 0)
        sampler._time_calls(step)
        with open(events) as file:
            calls: list[float] = [event[1] for event in map(json.loads, file) if event[0] == "call"]
        return fmean(calls[1:])

    turns = []
    for turn in range(TURNS):
        if turn % 2:
            turns.append((probed(), steps.bare(waited, STEPS)))
        else:
            turns.append((steps.bare(waited, STEPS), probed())[::-1])
    print(json.dumps(turns))


with tempfile.NamedTemporaryFile() as scratch:
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), scratch.name)
