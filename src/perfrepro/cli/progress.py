"""What is going on, as live lines at the foot of a terminal."""

import re

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column

from perfrepro.model.progress import ONGOING


class Display:
    """Each job of a run, named in brackets before its lines, has a line of its own."""

    def __init__(self) -> None:
        words = Column(no_wrap=True, overflow="ellipsis", ratio=1)
        self._progress = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False, table_column=words),
            BarColumn(12),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            expand=True,
            redirect_stdout=False,
            refresh_per_second=2,  # drawing takes time from the samples' cores
        )
        self._tasks: dict[str, TaskID] = {}

    def say(self, text: str) -> None:
        job = found[0] if (found := re.match(r"\[\S+\] ", text)) else ""
        if job in self._tasks:
            self._progress.remove_task(self._tasks.pop(job))
        if text.endswith(ONGOING):
            step = re.search(r"(\d+) of (\d+)", text)
            done, total = (int(step[1]) - 1, int(step[2])) if step else (0, None)
            words = text.removesuffix(ONGOING)
            self._tasks[job] = self._progress.add_task(words, completed=done, total=total)
            self._progress.start()
            return
        if not self._tasks:
            self.close()
        self._progress.console.out(text, highlight=False)

    def close(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()
