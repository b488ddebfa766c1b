"""Which of the packages that an issue's code needs the issue is about."""

import re
from collections import Counter
from collections.abc import Sequence

from perfrepro.environments.pastes import normal_name
from perfrepro.model.frameworks import FRAMEWORKS


def _names(text: str) -> Counter[str]:
    return Counter(map(normal_name, re.findall(r"[A-Za-z][\w-]*", text)))


def subjects(title: str, told: str, needed: Sequence[str]) -> list[str]:
    """The likeliest first: those in the title, frameworks, or else the most named, and NumPy."""
    titled, counts = _names(title), _names(told)
    packages = sorted(
        needed, key=lambda n: (n not in titled, n not in FRAMEWORKS, -counts[n], n != "numpy")
    )
    has_framework = any(name in FRAMEWORKS for name in needed)
    others = () if has_framework else ("numpy", *(n for n in packages[:1] if counts[n]))
    return [n for n in packages if n in FRAMEWORKS or n in titled or n in others]
