"""Progress travels as lines of text, also between processes."""

from collections.abc import Callable

from perfrepro.model.reason import Reason

# Takes a line, or a reason whose sentence is that line.
Say = Callable[[str | Reason], None]
# Ends a line that says what is going on. A terminal shows it until the next line, with a bar if it
# holds "N of M".
ONGOING = " ..."
