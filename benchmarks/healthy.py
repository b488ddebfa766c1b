"""What `diagnose` costs on scripts that have no fault."""

import json
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import frameworks, page, tools
from benchmarks.cases import SCRIPTS

_ENVIRONMENTS = {
    "torch_eager.py": "py312-cu130",
    "torch_compiled.py": "py312-cu130",
    "jax_jit.py": "py312-cu130",
    "keras_fit.py": "tensorflow-py312-cpu",
    "numpy_means.py": "py312-cu130",
}
_PLAIN_RUNS, _TARGET = 3, 20


def _timed(folder: Path, *command: str) -> tuple[float, str]:
    start = time.monotonic()
    printed = tools.output(*command, folder=folder)
    return time.monotonic() - start, printed


def _row(script: str, folder: Path) -> tuple[str, ...]:
    python = frameworks.interpreter(_ENVIRONMENTS[script])
    shutil.copy(SCRIPTS / "healthy" / script, folder)
    plain = median(_timed(folder, python, script)[0] for _ in range(_PLAIN_RUNS))
    words = ("diagnose", script, "--python", python, "--device=cpu", "--json")
    seconds, printed = _timed(folder, tools.PERFREPRO, *words)
    return (
        script,
        f"{plain:.1f} s",
        f"{seconds:.0f} s",
        f"{seconds / plain:.1f}",
        ", ".join(one["cause"] for one in json.loads(printed)["findings"]) or "none",
        page.against(seconds <= _TARGET * plain, str(_TARGET)),
    )


def run() -> str:
    with tempfile.TemporaryDirectory() as folder:
        rows = [_row(script, Path(folder)) for script in _ENVIRONMENTS]
    return page.table(("Script", "Alone", "diagnose", "In runs", "Findings", "Target"), rows)
