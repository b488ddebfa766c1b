"""`numpy: 1.21` is a time, and no version, if the reporter's code prints that label."""

import re

from perfrepro.judge.stopwatches.lines import key

_LITERAL = re.compile(r"""["']([A-Za-z][^"'{%\n]{0,60})""")
_NO_LABEL = re.compile(r"version|backend|environ|import|install", re.I)
_BARE = re.compile(r"^(?P<label>[^\d\n]{1,60})\d{1,4}\.\d\d?(?=[ \t`*]{0,9}$)", re.M)


def with_plain_times(text: str, code: str) -> str:
    """They get more decimals than a version has."""
    lines = (line for line in code.split("\n") if not _NO_LABEL.search(line))
    labels = {key(label) for line in lines for label in _LITERAL.findall(line)}
    return _BARE.sub(lambda found: found[0] + "00" * (key(found["label"]) in labels), text)
