"""The releases that an issue names. The package index tells whose a bare version is."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from packaging.version import Version

from perfrepro.environments.pastes import WELL_KNOWN, Paste, normal_name
from perfrepro.environments.releases import is_published, regular, releases
from perfrepro.inputs.scripts import package_of
from perfrepro.judge.stopwatches.reported import LEAST_RATIO
from perfrepro.reading.figures import rows, times_in

_VERSION = re.compile(
    r"(?:(?P<name>[A-Za-z][\w-]{0,30}?)(?:\.__version__\)?)?"
    r"[ =:|'\"`*(<>@-]{0,8}(?:versions?[ =:|`*]{0,6})?)?"
    r"(?<![\d.])(?P<v>v)?(?P<number>\d{1,4}\.\d{1,2}(?:\.\d{1,3})?(?:\.?(?:dev|rc|a|b|post)\d*)?)"
    r"(?:\+[\w.]+|\.[x*])?"
    r"(?![.]?\d| ?(?:[mµμun]?s|x|times|sec\w*|min\w*|[GM]B|GHz)(?!\w)|%)",
    re.I | re.ASCII,
)
# As `pip list`, `pip freeze` and `show_versions()` print a package.
_ROW = re.compile(
    r"\W{0,4}(?:\[\w+\] )?([A-Za-z][\w./-]*(?: [\w./-]+){0,2}?) *(?:==?|:| ) *v?\d[\w.+]*+"
    r"(?! ?[mµμun]?s\b)(?:\s.*)?"
)
_CLAUSE = re.compile(r"[,;]|\. | (?:and|vs\.?|versus|but|while|whereas|compared) |->|→")
_TIME = re.compile(r"\d[\d.,]* ?(?:[mµμun]?s(?:ec\w*)?|min\w*)\b")
_SHORT = {"np": "numpy", "pd": "pandas", "jaxlib": "jax"}
_OTHER_SOFTWARE = {*WELL_KNOWN, "python", "cuda", "cudnn", "ipython"}
_LEAST_LISTING, _MOST_MENTIONS, _MOST_RELEASES, _LONGEST_HEADING = 3, 200, 4, 8


@dataclass(frozen=True)
class Mention:
    line: int  # 0 is the title
    version: Version
    package: str | None  # None for a bare one
    is_named: bool  # or else the package only stands earlier in its line


@dataclass(frozen=True)
class Time:
    seconds: float
    words: tuple[str, ...]  # that stand with it; only times with the same ones are of one kind


@dataclass
class Named:
    """For each package its releases, oldest first, with the times that stand at each."""

    releases: dict[str, dict[Version, list[Time]]] = field(default_factory=dict)
    titled: set[str] = field(default_factory=set)  # packages with a release in the title
    spoken: set[str] = field(default_factory=set)  # or with one outside the lists
    unowned: list[str] = field(default_factory=list)  # in the title, and of no package
    unfit: dict[str, None] = field(default_factory=dict)  # as "pandas 0.22.0": without a wheel


def _listed(lines: Sequence[str]) -> set[int]:
    """The lines within runs of rows that each give another name's version."""
    found: set[int] = set()
    matches = [
        (n, _ROW.fullmatch(line[:300].strip())) for n, line in enumerate(lines) if line.strip()
    ]
    for is_row, run in itertools.groupby(matches, key=lambda one: bool(one[1]) and one[0] > 0):
        own = {n: row[1].lower() for n, row in run if row and is_row}
        found |= own.keys() if len(set(own.values())) >= _LEAST_LISTING else set()
    return found


def _numbers(text: str) -> Iterator[tuple[re.Match[str], Version]]:
    return ((found, Version(found["number"])) for found in _VERSION.finditer(text))


def _mentions(text: str, line: int, ours: Sequence[str], others: set[str]) -> Iterator[Mention]:
    """With `others` empty, the line is a row of a list, where no version is bare."""
    words = {_name(word) for word in re.findall(r"[\w-]+", text)}
    owner = None
    for found, version in _numbers(text):
        name, number = _name(found["name"] or ""), found["number"]
        is_sure = found["v"] or number.count(".") > 1 or line == 0 or words & {*ours}
        # A version without a name belongs to what the line last named.
        owner = name if name in (*ours, *others) else owner
        if name in ours or (others and is_sure and owner in (None, *ours)):
            yield Mention(line, version, owner, name in ours)


def _name(word: str) -> str:
    name = normal_name(word).strip("-").removesuffix("-cpu").removesuffix("-gpu")
    return _SHORT.get(name) or package_of(name)


def _has(package: str, version: Version) -> bool:
    wanted = Version(version.base_version) if version.is_prerelease else version
    return any(one.version in (version, wanted) for one in releases(package))


def _owners(one: Mention, every: Sequence[Mention], ours: Sequence[str]) -> list[str]:
    if one.package:
        known = [other.version for other in releases(one.package)]
        is_gone = all(one.version < other for other in known)
        # A number far beyond the newest is another's, as in "CUDA used to build PyTorch: 11.1".
        is_meant = one.is_named and not (
            known and one.version.release[:2] > (known[-1].major + 1, 0)
        )
        return [one.package] if is_meant or is_gone or _has(one.package, one.version) else []
    stated = [other.package for other in every if other.package and other.version == one.version]
    return stated[:1] or [name for name in ours if _has(name, one.version)]


def _times(
    lines: Sequence[str], number: int, own: Version, every: set[Version], ours: Sequence[str]
) -> list[Time]:
    """In a clause with no other version, or else in the lines below a short heading."""

    def versions(text: str) -> set[Version]:
        return {version for _, version in _numbers(text)} & every

    def marked(found: re.Match[str]) -> str:
        is_ours = Version(found["number"]) in every
        return f"{found['name'] or ''} § " if is_ours else found[0]

    def timed(text: str) -> list[Time]:
        text = _VERSION.sub(marked, text).partition("±")[0]
        rest = _TIME.sub(" § ", text)
        start = rest.find("§") if "§" in text else 0
        words = tuple(w for w in re.findall(r"[\w.]*\w", rest[start:]) if _name(w) not in ours)
        return [Time(one.value, words) for one in times_in(text) if one.scale]

    line = lines[number]
    if timed(line):
        return [t for part in _CLAUSE.split(line) if versions(part) == {own} for t in timed(part)]
    if versions(line) != {own} or len(line.split()) > _LONGEST_HEADING:
        return []
    below = list(itertools.takewhile(lambda text: not versions(text), lines[number + 1 :][:40]))
    is_before = next((timed(text) for text in below if text.strip()), None)
    return [t for text in below for t in timed(text)] if is_before else []


def named_in(title: str, told: str, ours: Sequence[str], paste: Paste) -> Named:
    """`told` is the reporter's text without its code, and `ours` are the packages it imports."""
    text = re.sub(r"\bhttps?://\S*", " ", told)
    lines = [title, *(line[:2000] for line in rows(text.split("\n")))]
    listed, others = _listed(lines), (_OTHER_SOFTWARE | {*paste.packages}) - {*ours}
    each = (_mentions(x, n, ours, set() if n in listed else others) for n, x in enumerate(lines))
    every = list(itertools.islice(itertools.chain(*each), _MOST_MENTIONS))
    found, owned = Named(), [(one, _owners(one, every, ours)) for one in every]
    versions = {one.version for one, owners in owned if owners}
    for one, owners in owned:
        unfit = (
            [] if owners else [f"{n} {one.version}" for n in ours if is_published(n, one.version)]
        )
        found.unfit |= dict.fromkeys(unfit[:1])
        found.unowned += [str(one.version)] if one.line == 0 and not (owners or unfit) else []
        for name in owners:
            times = found.releases.setdefault(name, {}).setdefault(one.version, [])
            times += _times(lines, one.line, one.version, versions, ours) if one.line else []
            found.titled |= {name} if one.line == 0 else set()
            found.spoken |= set() if one.line in listed else {name}
    found.releases = {name: _distinct(own) for name, own in found.releases.items()}
    return found


def _distinct(own: dict[Version, list[Time]]) -> dict[Version, list[Time]]:
    """1.2 is the release of that series that the text names. Of many, the last are kept."""
    series = {one.release[:2] for one in own if len(one.release) > 2}
    kept = (one for one in own if len(one.release) > 2 or own[one] or one.release not in series)
    return {one: own[one] for one in sorted(kept)[-_MOST_RELEASES:]}


def by_figures(package: str, own: dict[Version, list[Time]]) -> tuple[Version, Version] | None:
    """The slow and the fast release: of those with one time each, the neighbours furthest apart."""
    if any(len({*times}) > 1 for times in own.values()):
        return None
    timed = {version: times[0] for version, times in own.items() if times and times[0].seconds}
    usable = (one for one in timed if any(r.version == one for r in releases(package)))
    alike = [(a, b) for a, b in itertools.pairwise(usable) if timed[a].words == timed[b].words]

    def ratio(pair: tuple[Version, Version]) -> float:
        return timed[pair[0]].seconds / timed[pair[1]].seconds

    best = max([*alike, *((b, a) for a, b in alike)], key=ratio, default=None)
    return best if best and ratio(best) > LEAST_RATIO else None


def neighbours(package: str, named: Version) -> list[Version]:
    """The release before it, and the newest."""
    every = [one.version for one in regular(package)]
    later = [one for one in every if one >= named][1:]  # the first is it, or stands in for it
    return [*[one for one in every if one < named][-1:], *later[-1:]]
