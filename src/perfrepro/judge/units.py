"""Numbers and the units of times and rates, as scripts print them."""

import re
from dataclasses import dataclass
from typing import Literal

NUMBER = (
    r"[-+]?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d{1,40}(?:_\d{3})*\.?\d{0,40}|\.\d{1,40})"
    r"(?:[eE][-+]?\d{1,3})?"
)
_SECONDS = {
    r"ns|nanos(?:econds?)?|nsecs?": 1e-9,
    r"[uµμ]s|micros(?:econds?)?|[uµμ]secs?": 1e-6,
    r"ms|millis(?:econds?)?|msecs?": 1e-3,
    r"s|sec(?:ond)?s?": 1.0,
    r"m|min(?:ute)?s?": 60.0,
    r"h|hrs?|hours?": 3600.0,
}
TIME = "|".join(_SECONDS)
_PER = r"(?:\s?/\s?|[\s_]per[\s_])"
_END = r"(?![^\W\d_])"
_RATE = (
    rf"(?:(?-i:(?P<many>[kKMG]))\s)?(?P<things>[a-z]*){_PER}(?P<every>{TIME}){_END}"
    rf"|(?P<named>[fiqrst]ps|[kmg]?hz|[kmgtp]?flops?|[kmg]bps){_END}"
)
_DURATION = rf"(?P<time>{TIME})(?:{_PER}(?P<each>[^\W\d_]+))?{_END}"
_UNIT = re.compile(rf"(?<![^\W\d_])(?:{_RATE}|{_DURATION})", re.I)
_TIME_WORDS = re.compile(r"(?:run|wall)?time|elapsed|duration|latency|t", re.I)
_MULTIPLES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "p": 1e15}
_SAME_THINGS = {
    "sample": "img|image|example|item|row|frame|f|i|seq|sequence",
    "step": "it|iter|iteration|batch|batche|loop|call|run",
    "token": "tok|t",
}


@dataclass(frozen=True)
class Unit:
    kind: Literal["time", "rate"]
    scale: float  # to seconds, or to things a second
    things: str = ""  # what a rate counts, or what a time is for


def seconds_in(word: str) -> float:
    return next(scale for names, scale in _SECONDS.items() if re.fullmatch(names, word, re.I))


def _things(word: str) -> tuple[float, str]:
    """The multiple in a word such as GB or TFLOP, and one name for the rest."""
    if sized := re.fullmatch(r"([kmgtp]?)(i?)(b|bytes?|flop|hz)s?", word, re.I):
        scale = _MULTIPLES[sized[1].lower()]
        scale *= 1.024 ** list(_MULTIPLES).index(sized[1].lower()) if sized[2] else 1
        name = "bit" if sized[3] == "b" else sized[3].lower()
        return scale, {"hz": "", "b": "byte"}.get(name, name.removesuffix("s"))
    word = word.lower().removesuffix("s")
    return 1.0, next((n for n, same in _SAME_THINGS.items() if re.fullmatch(same, word)), word)


def _unit(found: re.Match[str]) -> Unit:
    if found["time"]:
        return Unit("time", seconds_in(found["time"]), _things(found["each"] or "")[1])
    if found["named"]:
        word = found["named"]
        return Unit(
            "rate", *_things(word if "flop" in word.lower() else re.sub("(?i)ps$", "", word))
        )
    if _TIME_WORDS.fullmatch(found["things"]) and "/" in found[0]:  # "time / ms", as on an axis
        return Unit("time", seconds_in(found["every"]))
    scale, things = _things(found["things"])
    scale *= _MULTIPLES[(found["many"] or "").lower()]
    return Unit("rate", scale / seconds_in(found["every"]), things)


def unit_after(text: str) -> Unit | None:
    """The unit with which `text` begins, bare or in brackets."""
    start = re.match(r"\s{0,3}(?P<bracket>[(\[]\s?)?", text)
    assert start
    found = _UNIT.match(text, start.end())
    if found is None or found["time"] == "M":
        return None
    rest = text[found.end() :]
    # In "max 3.2 min 1.1" and "3 m=4", what follows is the next number's label.
    is_label = re.match(r"\s*[:=]", rest) or (
        start[0]
        and found[0].lower() in ("m", "h", "min")
        and re.match(rf"\s+{NUMBER}(?![\w.]|\s?s)", rest)
    )
    unclosed = start["bracket"] and not re.match(r"\s?[)\],]", rest)
    return None if is_label or unclosed else _unit(found)


def unit_within(name: str) -> Unit | None:
    """The last unit in a figure's name: `time (ms)`, `time in ms`, `time_ms`, `img/s`."""
    for found in reversed(list(_UNIT.finditer(name))):
        before, after = name[: found.start()], name[found.end() :]
        marked = re.search(r"(?:[(\[,_/]\s?|\bin )$", before) and not re.match(r"\s?[\w=]", after)
        alone = found["time"] and not found["each"]
        if re.search(r"\d\s?$", before):
            continue  # it belongs to another number
        if marked or not (alone and found[0].lower() in ("s", "m", "h", "us", "min", "second")):
            return _unit(found)
    return None
