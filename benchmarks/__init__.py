"""How often perfrepro is wrong, and how long it takes. docs/benchmarks.md has the method."""
