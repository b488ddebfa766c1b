"""Makes a case from an issue's text, or from a pair of scripts."""
