"""From an issue to the comment that settles it."""
