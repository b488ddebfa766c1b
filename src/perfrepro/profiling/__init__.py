"""Samples a process from outside: its Python frames, and the native ones beneath them."""
