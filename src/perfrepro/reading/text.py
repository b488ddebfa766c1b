"""A reading as `reading.yaml`, with a comment on each part."""

import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from perfrepro.reading.schema import Reading

FILE = "reading.yaml"
_HEAD = "What the issue says. To correct perfrepro, edit this and run the same command again."
_SIDE = (
    "A side has a `script`, and may have `name`, `packages`, `arguments`, `variables`, and a "
    "`stopwatch` of its script or a `statement` to time after it."
)
_ABOUT = {
    "question": "Nothing is measured until this is settled and removed.",
    "slow": _SIDE,
    "sides": f"In no order. To make a claim, write two of them as `slow:` and `fast:`. {_SIDE}",
    "device": "Where the reporter saw it: cpu, gpu or unknown.",
    "fixes": "Each is a changed `script`, or code to run `instead` of the slow side's timed code.",
    "figures": "The reporter's times, in seconds if they have a unit.",
    "pins": "The reporter's versions. Each holds if its package is installed.",
}
_WIDTH = 100


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else "'" if "#" in data or data[:1].isdigit() else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def _comment(text: str) -> str:
    return textwrap.indent(textwrap.fill(text, _WIDTH - 2), "# ") + "\n"


def _section(key: str, value: Any) -> str:
    is_table = key in ("pins", "figures")
    text: str = yaml.dump(
        {key: value},
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        width=_WIDTH if is_table else 10_000,
        default_flow_style=None if is_table else False,
    )
    return (f"\n{_comment(_ABOUT[key])}" if key in _ABOUT else "") + text.removesuffix("...\n")


def as_text(reading: Reading, stopwatches: Sequence[str] = ()) -> str:
    given = {"format": reading.format, **reading.model_dump(exclude_defaults=True)}
    text = _comment(_HEAD) + "".join(_section(key, value) for key, value in given.items())
    found = "".join(f"#   {' '.join(name.split())}\n" for name in stopwatches)
    return f"{text}\n# The stopwatches that were found:\n{found}" if found else text
