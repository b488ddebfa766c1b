"""What the metrics need that are no mean time. Only their processes load it."""
