"""The words for a side."""

from perfrepro.model.names import Named, SideName

_WORDS = {
    Named.SIDE: "the {} side",
    Named.VARIANT: "variant {}",
    Named.STOPWATCH: "the stopwatch “{}”",
    Named.SCRIPT: "the script",
}


def within(name: SideName) -> str:
    """For the middle of a sentence."""
    return _WORDS[name.kind].format(name.label)


def subject(name: SideName) -> str:
    """For the start of a sentence."""
    text = within(name)
    return text[0].upper() + text[1:]


def bare(name: SideName) -> str:
    """The label alone, as before a colon."""
    return f"“{name.label}”" if name.kind is Named.STOPWATCH else name.label or within(name)
