"""Which stopwatches a report compares. Its text decides, and our own times have no say."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from perfrepro.judge.stopwatches import reported, speed_words
from perfrepro.judge.stopwatches.naming import Named
from perfrepro.judge.stopwatches.speed_words import Definitions, Words
from perfrepro.model.stopwatch import Said

_MOST_CLAIMS = 4
_MOST_COMPARED = 60
_LEAST_LEAN = 0.25
_LEAST_RATIO, _SLIGHT = 1.05, 1.5
_FACTOR = re.compile(r"(?<![\w.])(\d{1,6}(?:\.\d+)?) ?(?:[x×]|times)(?!\w)", re.I)
_SETUP = re.compile(
    r"(?<![a-z])(?:set.?up|load(?:ing)?|init\w*|creat\w*|generat(?:e|ing|ion)|prepar\w*|warm.?up"
    r"|build\w*|import\w*|overall)(?![a-z])",
    re.I,
)
_OF_COMPILING = re.compile(
    r"compil(?:e|ation|ing)[ -]times?|compilation|(?:slow|long) (?:\w+ )?compil|to (?:jit"
    r"|compile)\b"
    r"|compil\w* (?:is|takes|of)|tracing|first (?:call|run|iteration|time|execution)",
    re.I,
)
_NOT_OF_COMPILING = re.compile(
    r"(?:after|excluding|without|post|despite|with|under)[ -](?:\w+ )?(?:compil|first)|\.compile",
    re.I,
)


@dataclass(frozen=True)
class Pair:
    slow: Named
    fast: Named
    reported: str | None = None


def is_about_compiling(said: Said) -> bool:
    return bool(_OF_COMPILING.search(said.title) and not _NOT_OF_COMPILING.search(said.title))


def _is_setup(one: Named) -> bool:
    return bool(_SETUP.search(f"{one.label or ''} {one.stopwatch.stored}"))


def _holds(outer: Named, inner: Named) -> bool:
    """Whether one span lies within the other, as a part does within a total."""
    a, b = outer.stopwatch, inner.stopwatch
    return a is not b and a.begun <= b.begun and b.first_ended <= a.first_ended


def _feeds(one: Named, other: Named) -> bool:
    """Whether the second works on what the first has made, and makes something else."""
    made, remade = (set(re.findall(r"(?:^|; )(\w+) = ", x.stopwatch.code)) for x in (one, other))
    used = set(re.findall(r"(?<![\w.])\w+\b(?! = )", other.stopwatch.code))
    return one.stopwatch.ended <= other.stopwatch.begun and bool(made & used - remade)


def _words(one: Named, definitions: Definitions) -> Words:
    stopwatch = one.stopwatch
    line = stopwatch.line
    timer = stopwatch.by not in ("clock", "CUDA events")
    calls = stopwatch.calls[:-1] if timer else stopwatch.calls
    # A helper's own body is the same for all that call it.
    arguments = " ".join(re.sub(r"^[\w.]+\(", lambda m: f"_.{m[0]}", call) for call in calls)
    found = definitions.words(f"{arguments} {' '.join(stopwatch.values.values())}", line)
    for word, weight in definitions.words(stopwatch.code, line).items():
        found[word] = max(found.get(word, 0), weight)
    own = f"{one.label or ''} {one.heading} {stopwatch.given} {stopwatch.stored}"
    found |= dict.fromkeys(speed_words.words_in(stopwatch.comment) - found.keys(), 0.8)
    found |= dict.fromkeys(speed_words.words_in(own), 1.2)
    return found | ({"first": 1.0, "compil": 1.0} if one.is_first_call else {})


def _pace(one: Named) -> int:
    stopwatch = one.stopwatch
    texts = (one.name, stopwatch.comment, one.heading, stopwatch.code, *stopwatch.calls[:1])
    return next(filter(None, map(speed_words.pace_of, texts)), 0)


class Reader:
    """The text's view of one script's stopwatches."""

    def __init__(self, named: Sequence[Named], said: Said, script: str) -> None:
        self.named, self._said = named[:_MOST_COMPARED], said
        self._definitions = Definitions(script)
        self.words = [dict(_words(one, self._definitions)) for one in self.named]
        usual = [n for n, one in enumerate(self.named) if not one.is_first_call]
        for index, word in zip(usual, ("first", "second", "third"), strict=False):
            if len(usual) <= 3:
                self.words[index].setdefault(word, 0.8)
        self.title = list(speed_words.contrasts(said.title, 1.0, is_title=True))
        self.prose = [one for text in said.sentences for one in speed_words.contrasts(text, 0.5)]
        factors = _FACTOR.findall(" ".join((said.title, *said.sentences)))
        self._factors = [float(text) for text in factors if float(text) > 1]
        self.figures = reported.figures_for(self.named, self.words, said.figures)

    def _lean(self, a: int, b: int) -> float:
        sides = self.words[a], self.words[b]
        prose = speed_words.lean(self.prose, *sides) / math.sqrt(max(len(self.prose), 1))
        own = _pace(self.named[a]) - _pace(self.named[b])
        return speed_words.lean(self.title, *sides) + prose + own / 2

    def _ratio(self, a: int, b: int) -> tuple[float, str] | None:
        """Of several pasted runs, the one with the largest gap."""
        runs = zip(self.figures.get(a, ()), self.figures.get(b, ()), strict=False)
        found = [(r, reported.shown(*run)) for run in runs if (r := reported.ratio_of(*run))]
        return max(found, default=None)

    def side_issue(self, index: int) -> float:
        """How unlikely it is that this one is what the report is about."""
        one = self.named[index]
        if is_about_compiling(self._said):
            return (
                0.0
                if one.stopwatch.compiled and one.statistic not in ("steady", "least", "median")
                else _is_setup(one)
            )
        return 4.0 * one.is_first_call + 1.5 * (_is_setup(one) or one.is_said_to_compile)

    def _confounds(self, a: int, b: int) -> float:
        """In how many more respects than one the two differ."""
        one, other = self.named[a], self.named[b]
        x, y = one.stopwatch, other.stopwatch
        values = sum(
            x.values.get(name) != y.values.get(name) for name in x.values.keys() & y.values
        )
        numbers = (
            set(re.findall(r"(?<![\w.])\d{2,}", f"{n.name} {n.heading}")) for n in (one, other)
        )
        texts = (re.sub(r"\d+", "", n.name) for n in (one, other))
        sizes = len(set(map(frozenset, numbers))) > 1 and len(set(texts)) > 1 and not values
        shared = set(re.findall(r"\w+", x.code)) & set(re.findall(r"\w+", y.code))
        lookup = self._definitions.text
        rebound = x.code != y.code and any(lookup(n, x.line) != lookup(n, y.line) for n in shared)
        scales = x.site == y.site and all(
            re.fullmatch(r"[\d\W]+", v) for n, v in x.values.items() if v != y.values.get(n)
        )
        return max((x.site != y.site) + min(values, 2) - 1, 0) + sizes + rebound / 2 + scales

    def _evidence(self, ratio: float) -> float:
        """People report their large gaps, and often name the factor."""
        values = [one.value for some in self.figures.values() for one in some if one.value]
        is_slight = ratio < _SLIGHT and max(values) / min(values) > 2 * _SLIGHT
        is_named = any(0.7 < ratio / factor < 1.4 for factor in self._factors)
        return 2 + min(math.log10(ratio), 3) / 2 - 3 * is_slight + is_named

    def _score(self, a: int, b: int) -> float | None:
        one, other = self.named[a], self.named[b]
        if _holds(one, other) or _holds(other, one):
            return None
        lean, ratio = self._lean(a, b), self._ratio(a, b)
        if (ratio[0] < _LEAST_RATIO) if ratio else (lean < _LEAST_LEAN):
            return None
        sides = self.words[a], self.words[b]
        fit = (
            speed_words.relevance(self.title, *sides)
            + speed_words.relevance(self.prose[:4], *sides) / 4
        )
        evidence = self._evidence(ratio[0]) if ratio else 0
        distance = min(abs(a - b), 6) / 20 + (_feeds(one, other) or _feeds(other, one))
        doubts = self.side_issue(a) + self.side_issue(b) + 2.5 * self._confounds(a, b) + distance
        return 2 * lean + fit + evidence - doubts + (a + b) / 1000

    def pairs(self) -> list[Pair]:
        """The main one first, and then the same comparison where the figures show it again."""
        every = itertools.permutations(range(len(self.named)), 2)
        scores = {pair: score for pair in every if (score := self._score(*pair)) is not None}
        ranked = sorted(scores, key=lambda pair: -scores[pair])

        def kind(pair: tuple[int, int]) -> object:
            a, b = (self.named[index].stopwatch for index in pair)
            differing = [(v, b.values.get(n)) for n, v in a.values.items() if v != b.values.get(n)]
            return a.site, b.site, differing

        found = []
        for pair in ranked:
            ratio = self._ratio(*pair)
            if pair == ranked[0] or (kind(pair) == kind(ranked[0]) and ratio and ratio[0] > 1.2):
                found.append(Pair(self.named[pair[0]], self.named[pair[1]], ratio and ratio[1]))
        return found[:_MOST_CLAIMS]

    def main(self) -> list[Named]:
        """For a script that is compared with another: its stopwatches, the likeliest first."""

        def score(index: int) -> float:
            values = [figure.value for figure in self.figures.get(index, ()) if figure.value]
            gap = min(math.log10(max(values) / min(values)), 1) if values else 0
            fit = speed_words.relevance(self.title, self.words[index], {})
            one = self.named[index]
            first = is_about_compiling(self._said) and (one.is_first_call or one.is_said_to_compile)
            return fit + 3 * gap + 3 * first - self.side_issue(index) + index / 1000

        return [self.named[i] for i in sorted(range(len(self.named)), key=score, reverse=True)]


_ASIDE: tuple[Callable[[Named, Sequence[Named]], bool], ...] = (
    lambda one, others: one.statistic == "first",
    lambda one, others: any(_holds(one, other) for other in others),
    lambda one, others: one.is_first_call,
    lambda one, others: _is_setup(one),
    lambda one, others: any(_feeds(one, other) for other in others),
)


def _is_size(name: str, named: Sequence[Named]) -> bool:
    """A number that varies by itself, and not only along with a label."""

    def is_number(text: str) -> bool:
        return bool(re.fullmatch(r"[\d\W]+", text))

    every = [one.stopwatch.values for one in named]
    labels = [tuple(text for text in values.values() if not is_number(text)) for values in every]
    pairs = {(label, values[name]) for label, values in zip(labels, every, strict=True)}
    return all(is_number(values[name]) for values in every) and len(pairs) > len(set(labels))


def without_text(named: Sequence[Named]) -> list[Pair]:
    """Each against the fastest of those that it can be compared with, the largest gap first."""
    left = list(named)
    for is_aside in _ASIDE:
        kept = [one for one in left if not is_aside(one, left)]
        left = kept if len(kept) > 1 else left
    several = len({one.stopwatch.site for one in left}) > 1
    groups: dict[object, list[Named]] = {}
    for one in left:  # like is compared with like: the same size, or the same case of a sweep
        values = one.stopwatch.values.items()
        shared = [(n, v) for n, v in values if all(n in other.stopwatch.values for other in left)]
        sizes = [(name, value) for name, value in shared if _is_size(name, left)]
        groups.setdefault(tuple(shared if several else sizes), []).append(one)
    pairs = []
    for group in [group for group in groups.values() if len(group) > 1] or [left]:
        fastest = min(group, key=lambda one: one.seconds, default=None)
        pairs += [Pair(one, fastest) for one in group if fastest and one is not fastest]
    pairs = [pair for pair in pairs if not _holds(pair.slow, pair.fast)]
    return sorted(pairs, key=lambda pair: pair.fast.seconds / pair.slow.seconds)
