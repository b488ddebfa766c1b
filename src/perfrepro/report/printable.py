"""A stranger's text must not drive the terminal."""


def printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)
