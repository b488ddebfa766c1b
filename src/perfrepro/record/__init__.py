"""Runs samples and keeps their raw facts. It judges nothing."""
