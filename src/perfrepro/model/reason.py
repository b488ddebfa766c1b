"""Why something is so, as a value. `report/wording` makes its sentence, which nothing reads back.

The kinds are in `model/reasons`. A record stores a reason by its class's name and its fields, so a
released class keeps both, and a new field needs a default.
"""

import importlib
import pkgutil
from dataclasses import dataclass

from perfrepro.model import reasons
from perfrepro.stored import Tagged


@dataclass(frozen=True)
class Reason(Tagged):
    @classmethod
    def kinds(cls) -> dict[str, type[Tagged]]:
        for module in pkgutil.iter_modules(reasons.__path__, f"{reasons.__name__}."):
            importlib.import_module(module.name)
        return super().kinds()

    @classmethod
    def of_text(cls, text: str) -> "Reason":
        return Verbatim(text)


@dataclass(frozen=True)
class Verbatim(Reason):
    """Words that are not ours to choose: a user's, another program's, or a stored record's."""

    text: str
