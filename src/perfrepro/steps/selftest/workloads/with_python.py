"""Work for a Python that has no framework."""


def ones(shape: tuple[int, int], device: str) -> range:
    return range(100_000)


def product(a: range, b: range) -> range:
    return a if sum(a) else b


def total(x: range) -> int:
    return len(x)
