"""Many triages, a step at a time, each only as far as it is due."""
