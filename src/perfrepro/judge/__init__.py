"""From samples to verdicts: pure functions, no I/O."""
