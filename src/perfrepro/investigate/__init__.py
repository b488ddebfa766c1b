"""compare, diagnose, bisect and packs: typed options in, typed results out."""
