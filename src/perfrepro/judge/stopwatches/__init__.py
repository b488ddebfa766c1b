"""From the stopwatches that a process showed to claims about them, and checks of those."""
