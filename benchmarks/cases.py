"""The counting loop as a case: timed by a script's own stopwatches, or as interleaved calls."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.tools import Answer, Pair
from perfrepro.cases.expand import Setting, Target, expand
from perfrepro.cases.read import read_case
from perfrepro.engine.loop import measure_block
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment

SCRIPTS = Path(__file__).parent / "scripts"
_OWN = Environment("own", sys.executable, "own", locked=False)
_CLAIM = "id: gap, kind: slower, says: It is slower"
_STOPWATCHES = """
variants: {{both: {{script: timed.py, arguments: ["{}", "{}"]}}}}
claims: [{{{claim}, slow: both, fast: both, stopwatches: [one, other]}}]
"""
_INTERLEAVED = """
variants:
  slow: {{workload: counting.py, params: {{steps: {}}}}}
  fast: {{workload: counting.py, params: {{steps: {}}}}}
params: {{calls: 8}}
interleave: true
claims: [{{{claim}, slow: slow, fast: fast}}]
"""


def _judged(text: str, script: str, pair: Pair) -> Answer:
    """As `run` measures it, without the seconds that Snakemake takes to start."""
    with tempfile.TemporaryDirectory() as name:
        folder, start = Path(name, "case"), time.monotonic()
        folder.mkdir()
        shutil.copy(SCRIPTS / script, folder)
        text = text.format(pair.slow[-1], pair.fast[-1], claim=_CLAIM)
        (folder / "case.yaml").write_text(f"format: 1\ntitle: Counting{text}")
        setting = Setting("standard", "cpu", lambda _: [], only=Target(_OWN.name, ""))
        block = expand(read_case(folder, "standard"), setting).blocks[0]
        conditions, journal = Conditions("cpu", "standard"), Path(name, "journal/a.jsonl")
        measured = measure_block(block, {_OWN.name: _OWN}, conditions, journal, lambda _: None)
    judged = measured.judgements[block.claims[0].name]
    return Answer(judged.verdict, judged.ratio, time.monotonic() - start)


def stopwatches(pair: Pair) -> Answer:
    return _judged(_STOPWATCHES, "timed.py", pair)


def interleaved(pair: Pair) -> Answer:
    return _judged(_INTERLEAVED, "counting.py", pair)
