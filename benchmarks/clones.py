"""Fresh clones of this repository, each with an empty cache, and commands that run in them."""

import os
import subprocess
import sys
import time
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import page, tools

RELEASE = "3aa1e40"  # 0.1.0


@dataclass(frozen=True)
class Clone:
    folder: Path
    cache: Path

    def lines(self, *words: str) -> Generator[tuple[float, str], None, None]:
        """What `./run` prints, with the seconds since it began. Closing this ends the command."""
        caches = {"XDG_CACHE_HOME": str(self.cache), "PERFREPRO_CACHE": str(self.cache / "own")}
        start = time.monotonic()
        with subprocess.Popen(
            ["./run", *words],
            cwd=self.folder,
            env=os.environ | caches,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            try:
                for line in process.stdout or ():
                    print(line, end="", file=sys.stderr)
                    yield time.monotonic() - start, line
                process.wait()
            finally:
                process.kill()
        if process.returncode:
            sys.exit(f"{' '.join(words)} failed in {self.folder}")


def clone(commit: str, parent: Path) -> Clone:
    made = Clone(parent / commit, parent / f"{commit}-cache")
    tools.output("git", "clone", "--no-checkout", str(page.ROOT), commit, folder=parent)
    tools.output("git", "checkout", commit, folder=made.folder)
    list(made.lines("true"))
    return made
