"""Notices, in a timed sample and at almost no cost, what may make its time misleading."""
