"""How often perfrepro is wrong, and how long it takes. benchmarks/README.md has the method."""
