"""Time to a verdict on a real framework pair, with every tool at its defaults."""

import shutil
import tempfile
from pathlib import Path

from benchmarks import frameworks, page, tools
from benchmarks.page import table

_SCRIPT = "from with_jax import prepare\n\nprint(prepare('cpu', n=50, form={!r})()[0])\n"


def run() -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(page.ROOT / "workloads/jax-loop/with_jax.py", folder)
        for form in ("loop", "cumsum"):
            (folder / f"{form}.py").write_text(_SCRIPT.format(form))
        pair = tools.Pair(frameworks.interpreter(), ["loop.py"], ["cumsum.py"], folder)
        tools.output(pair.python, *pair.slow, folder=folder)  # so that no tool reads a cold disk
        ours = tools.perfrepro(pair)
        peers = {"hyperfine": (tools.hyperfine(pair), 2), "pyperf": (tools.pyperf(pair), 10)}

    def said(answer: tools.Answer) -> tuple[str, str]:
        return f"{answer.verdict}, {answer.ratio or 0:.1f}×", f"{answer.seconds:.1f} s"

    rows = [("perfrepro", *said(ours), "", "")]
    for name, (answer, target) in peers.items():
        sooner = answer.seconds / ours.seconds
        met = page.against(sooner >= target, f"{target}×")
        rows.append((name, *said(answer), f"{sooner:.1f}×", met))
    return table(("Tool", "Answer", "Time", "perfrepro is sooner by", "Target"), rows)
