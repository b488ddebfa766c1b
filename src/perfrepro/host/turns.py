"""Only one block measures on a machine at a time."""

import contextlib
from pathlib import Path

from perfrepro.files import locked

# One for all users and runs of a node. Not under TMPDIR, which may differ from job to job.
TURN = Path("/tmp/perfrepro-turn.lock")
WAITING = "waiting for another run on this machine to finish its step"


def between_turns() -> contextlib.AbstractContextManager[int]:
    """For heavy work that is no measuring, and must not disturb another run's."""
    return locked(TURN, shared=True, waiting=WAITING)
