"""Records the spans that the user's code times. Only a cell with a `watch` loads this."""
