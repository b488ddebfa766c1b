"""Starts every process that runs a user's or an issue's code, and confines an issue's."""
