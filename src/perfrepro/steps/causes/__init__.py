"""Names the causes of lost time, and finds the release at which a script became slow."""
