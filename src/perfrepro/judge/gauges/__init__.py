"""The metrics that are no mean time."""
