"""Whether two cells computed the same. `match` means that results were compared, and are equal."""
