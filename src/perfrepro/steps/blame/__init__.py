"""Finds the commit between two releases, by laying Python files over wheels. It builds nothing."""
