"""Tries on this host what measuring assumes of it. A pack carries this too."""
