"""Measures: the loop, the one spawn with its confinement, slices, the journal and the host."""
