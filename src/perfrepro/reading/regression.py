"""The good and the bad versions that an issue names."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

from perfrepro.environments.pastes import WELL_KNOWN, normal_name
from perfrepro.judge.stopwatches.speed_words import PACE, THAN
from perfrepro.reading.said import sentences
from perfrepro.reading.sentiment import Leaning, Mention, leanings, times_apart
from perfrepro.reading.subjects import subjects

_NUMBER = re.compile(
    r"(?:(?P<name>[A-Za-z][A-Za-z_-]{0,30}?)(?:\.__version__)?"
    r"[ =:|'\"`*(<>@-]{0,6}(?:versions?[ =:|`*]{0,4})?)?"
    r"(?<![\d.])(?P<v>v)?(?P<number>\d{1,3}\.\d{1,2}(?:\.\d{1,3})?(?:\.?(?:dev|rc|a|b)\d*)?)(?:\+[\w.]+|\.[x*])?"
    r"(?![.]?\d| ?(?:[mµμun]?s|x|times|sec\w*|min\w*|[GM]B|GHz)(?!\w)|%)",
    re.I,
)
_OTHERS = {
    *WELL_KNOWN,
    "python",
    "py",
    "cuda",
    "cudnn",
    "ubuntu",
    "gcc",
    "clang",
    "macos",
    "osx",
    "driver",
    "ipython",
    "openblas",
    "mkl",
    "cmake",
    "bazel",
    "conda",
    "linux",
    "debian",
    "centos",
    "windows",
}
_MAJORS = {
    "torch": (0, 1, 2),
    "jax": (0,),
    "tensorflow": (1, 2),
    "keras": (2, 3),
    "numpy": (1, 2),
    "scipy": (0, 1),
}
_LINKS = (
    "to",
    "from",
    "on",
    "in",
    "and",
    "with",
    "vs",
    "than",
    "since",
    "or",
    "version",
    "for",
    "",
)
_SINCE = re.compile(
    r"regress|\bsince\b|>= ?\d|after (?:up(?:grad|dat))|(?:became|become|got|gotten) (?:\w+ )?slow",
    re.I,
)
# A row of a padded list of versions, as from `pip list` or `show_versions()`.
_ROW = re.compile(r"(?m)^([A-Za-z][\w.-]{0,40}) {2,60}(?:: ?(.*)|(\d[\w.+]*) *$)")
_SIDE = re.compile(
    r"(?:before|after|old(?:er)?|new(?:er)?|good|bad|work(?:s|ing)|broken|previous|current"
    r"|earlier|later|baseline|regressed|from|to|was|now)(?:[_-]?(?:version|release))?",
    re.I,
)
_HAD_FIRST = re.compile(
    r"(?im)^\W{0,4}(?:before|previous|working|was|from)(?:[ _-]?(?:version|release))?\W{1,6}"
    r"(?:[a-z-]{1,30}[ =]{1,2})?v?(\d[\w.]*\w)"
)
_MOST_MENTIONS = 200


@dataclass(frozen=True)
class Regression:
    """With no good version, it is the release before the bad one."""

    package: str
    good: tuple[str, ...]
    bad: tuple[str, ...]


def _mentions(text: str, package: str, known: Sequence[Version] = ()) -> Iterator[Mention]:
    """A plain number such as 2.0 counts if it is `known` from elsewhere."""
    owner, line = "", -1
    for found in itertools.islice(_NUMBER.finditer(text), 10 * _MOST_MENTIONS):
        name, number = normal_name(found["name"] or "").strip("-"), found["number"]
        try:
            version = Version(number)
        except InvalidVersion:
            continue
        here = text.count("\n", 0, found.end())
        named = name in (
            package,
            f"{package}lib",
            f"{package}-cpu",
            f"{package}-gpu",
            {"numpy": "np"}.get(package),
        )
        # Without its name, a number belongs to what the line last named, if it fits.
        owner = package if named else name if name in _OTHERS else owner if here == line else ""
        line = here
        is_sibling = owner == package and name in _LINKS
        plain = not (found["v"] or number.count(".") > 1 or is_sibling or version in known)
        in_title = here == 0 and name in _LINKS and version.major > 0
        fits = version.major in _MAJORS.get(package, (version.major,))
        if named and not fits:
            continue
        is_free = name not in _OTHERS and (
            owner in ("", package) or (owner == "python" and version.major != 3)
        )
        if named or (is_free and fits and (not plain or in_title)):
            yield Mention(found.start("number") - bool(found["v"]), found.end(), str(version))


def _merged(found: dict[str, Leaning]) -> dict[str, Leaning]:
    """1.2 is 1.2.0, or the one release of that series that the text names."""
    merged: dict[str, Leaning] = {}
    for text in sorted(found, key=lambda text: -text.count(".")):
        series = [
            other
            for other in merged
            if other.startswith(f"{text}.") and not Version(other).is_prerelease
        ]
        if len(series) > 1 and not found[text].times:
            continue
        own = merged.setdefault(series[0] if series else text, Leaning())
        own.words, own.times = own.words + found[text].words, own.times or found[text].times
    return merged


def _by_times(found: dict[str, Leaning]) -> tuple[list[str], list[str]]:
    timed = {version: one.times for version, one in found.items() if one.times}
    levels = {
        version: times_apart(times, next(iter(timed.values()))) for version, times in timed.items()
    }
    if len(levels) < 2 or max(levels.values()) - min(levels.values()) < 0.1:
        return [], []
    middle = (max(levels.values()) + min(levels.values())) / 2
    return [v for v in levels if levels[v] < middle], [v for v in levels if levels[v] >= middle]


def _base(text: str) -> Version:
    """A release candidate has what its release has, though it comes before."""
    return Version(Version(text).base_version)


def _own_row(row: re.Match[str], package: str) -> str:
    """Nothing is left of another package's version. A row with a time or a side stays."""
    if normal_name(row[1]) in (package, f"{package}lib"):
        return f"{row[1]} {row[2] or row[3]}"
    if _SIDE.fullmatch(row[1]):
        return f"{row[1]}: {row[2] or row[3] or ''}"
    return row[0] if PACE.search(row[0]) or re.search(r"\d ?[mµμun]?s\b", row[0]) else ""


def _of(package: str, title: str, told: str) -> Regression | None:
    text = re.sub(r"\bhttps?://\S*", " ", f"{title}\n{told}")
    text = _ROW.sub(lambda row: _own_row(row, package), text)
    known = [Version(one.of) for one in _mentions(text, package)]
    mentions = list(itertools.islice(_mentions(text, package, known), _MOST_MENTIONS))
    found = _merged(leanings(text, mentions))
    titled = [
        v
        for v in found
        if any(m.end <= len(title) and (v == m.of or v.startswith(f"{m.of}.")) for m in mentions)
    ]
    good, bad = _by_times(found)
    called = [[v for v, one in found.items() if one.words * sign > 0] for sign in (-1, 1)]
    is_misread = all(called) and not (set(called[0]) <= set(good) or set(called[1]) <= set(bad))
    if not good or is_misread:
        good, bad = called
    complains = (
        PACE.search(title)
        or _SINCE.search(title)
        or re.search(r"perf|speed|\btimes?\b|\bvs\b", title, re.I)
    )
    if (
        len(titled) == 2
        and complains
        and not (good and bad and any(found[v].times for v in titled))
    ):
        older, newer = sorted(titled, key=Version)
        is_mended = found[older].words > found[newer].words
        good, bad = ([newer], [older]) if is_mended else ([older], [newer])
    is_set_against = set(good) & set(titled) and THAN.search(title)
    if (_SINCE.search(text) or is_set_against) and not (good and bad):
        later = [v for v in found if good and Version(v) > max(map(Version, good))]
        # A build from source is the reporter's own; its release may have been mended.
        later = [v for v in later if Version(v).is_devrelease] or later
        bad = bad or (later if is_set_against else titled or later)
        earlier = (v for v in found if bad and _base(v) not in map(_base, bad))
        good = good or [v for v in earlier if Version(v) < min(map(Version, bad))]
        if not good and len(found) == 2 and _SINCE.search(title):
            first = _HAD_FIRST.findall(text)  # A downgrade can be what made it slow.
            in_order = sorted(found, key=lambda v: (v not in first, Version(v)))
            good, bad = ([version] for version in in_order)
    good = [version for version in good if version not in bad]
    if bad and (good or (_SINCE.search(title) and set(bad) & set(titled))):
        return Regression(package, *(tuple(sorted(side, key=Version)) for side in (good, bad)))
    return None


def regression(title: str, told: str, needed: Sequence[str]) -> Regression | None:
    """`told` is the issue without its code."""
    fitting = subjects(title, told, needed)
    return next(filter(None, (_of(package, title, told) for package in fitting[:4])), None)


def names_versions(title: str, package: str) -> bool:
    return any(_mentions(title, package)) or bool(_SINCE.search(title))


def looks_back(prose: str) -> bool:
    """Whether a sentence sets the slow side against another release."""
    release = r"\W+(?:[\w-]+\W+){0,2}(?:v?\d+\.\d+\.\d|(?:release|nightly)\b|(?:previous|older) )"
    return any(
        (pace := PACE.search(text))
        and pace["slow"]
        and re.search(rf"(?:than|compared \w+){release}", text)
        for text in sentences(prose)[:200]
    )
