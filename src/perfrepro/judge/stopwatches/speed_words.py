"""What a sentence calls slow and what fast, and how well a piece of code fits those words."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

Words = Mapping[str, float]  # each with its weight

_SLOW = (
    r"slow\w*|worse|longer|(?:less|not as) (?:fast|efficient|performant)|in-?efficient|expensive"
    r"|poor\w*|bad|regress\w*|degrad\w*|overhead|forever|lags?|underperform\w*|costs? more"
    r"|more time|times as long|as long|penalty|suboptimal|inferior"
    r"|(?:no|not|n't|never) (?:\w+ )?(?:faster|speed.?up|quicker)"
)
_FAST = (
    r"fast(?:er|est)?|quick\w*|better|outperform\w*|beats?|speed.?up|speeds? up|more efficient"
    r"|less time|half (?:the|as much) time|instant\w*|"
    r"(?:fix|solv|remov)e[sd](?=\W+(?:it|th\w+)\b)|fine|good"
)
PACE = re.compile(rf"(?<![a-z])(?:(?P<slow>{_SLOW})|(?P<fast>{_FAST}))(?![a-z])", re.I)
THAN = re.compile(
    r"(?<![\w-])(?:than|then|(?:compared?|comparing|relative|(?:in )?comparison"
    r"|respect) (?:to|with)"
    r"|w\.?r\.?t\.?|vs\.?|versus|against|over|unlike|instead of|behind|as(?= (?!long))"
    r"|(?<=time )of)(?![a-z])",
    re.I,
)
_BUT = re.compile(
    r"[;]|, (?=[^,]{1,60}\bfixes\b)|,? \b(?:but|while|whereas|however|although|though)\b", re.I
)
# What someone expected, or what used to be, is the opposite of the complaint.
_WISHED = re.compile(
    r"\b(?:expect\w*|should(?:n't)?|supposed|ought|used to|hop(?:ed?|ing)|thought|assum\w+)\b", re.I
)
_AS_WISHED = re.compile(r"as (?:\w+ )?expected|than (?:\w+ ){0,2}(?:expect|should|used)", re.I)
_NEGATED = re.compile(
    r"(?:\bnot|n't|\bno longer|\bnever)\b(?! (?:only|sure|know|understand))", re.I
)
_HEARSAY = re.compile(r"\b(?:says?|said|claims?|claimed|according to)\b", re.I)
_SWITCH = re.compile(
    r"(?:switch|chang|mov|go|went|migrat)\w* from (.+?) to (.+?) (?:made|makes|is|was)\b", re.I
)
_CIRCUMSTANCE = re.compile(r"\b(?:for|on|when|if|even|because|in (?!py)|with (?=large|small))\b")
# "(numpy 2.2.6)" says where both sides ran, unless a second release is set against it.
_RELEASE = re.compile(r"(?:\(|\b(?:with|on|in|under|using) )[\w-]+[ =]+v?\d+\.\d+[\w.+]*", re.I)
_ALIASES = {
    **dict.fromkeys(("np", "onp"), "numpy"),
    **dict.fromkeys(("jnp", "jsp", "xla"), "jax"),
    **dict.fromkeys(("pytorch", "pt", "th"), "torch"),
    **dict.fromkeys(("tf", "tensorflow"), "tensorflow"),
    **dict.fromkeys(("jitted", "jitting", "jited"), "jit"),
    **dict.fromkeys(("former", "1st"), "first"),
    **dict.fromkeys(("latter", "2nd"), "second"),
    **dict.fromkeys(("for", "while", "loops", "looping", "iterating"), "loop"),
    **dict.fromkeys(("indexing", "indices", "idx", "getitem", "slicing", "slice"), "index"),
    **dict.fromkeys(("gradient", "gradients", "autograd"), "grad"),
    **dict.fromkeys(("half", "fp16", "f16"), "float16"),
    **dict.fromkeys(("bf16",), "bfloat16"),
    **dict.fromkeys(("fp32", "f32"), "float32"),
    **dict.fromkeys(("double", "fp64", "f64"), "float64"),
    **dict.fromkeys(
        ("manual", "manually", "naive", "custom", "my", "own", "handwritten"), "manual"
    ),
}
_FILLERS = frozenset(
    """a an the is are was be been of to in on at by as it its this that these and or with using use
    when than much very so way more times time x i we you can do does about up from than
    significantly extremely really quite too performance perf bug issue why code version""".split()  # noqa: SIM905
)
_INDIRECT, _LIBRARY = 0.6, 2.0
_MOST_LOOKUPS = 3


def _stem(word: str) -> str:
    word = _ALIASES.get(word, word)
    return re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e|ion)$", "", word)


def words_in(text: str, code: bool = False) -> set[str]:
    """Whole identifiers and their parts. In prose, "for" and "while" are no loop."""
    text = re.sub(r"\b(?:jax\.numpy|jax\.scipy)\b", "jax", text[:4000], flags=re.I)
    text = re.sub(r"num[pP]y|Num[pP]y|PyTorch|SciPy|TensorFlow", lambda m: m[0].lower(), text)
    found = set()
    for word in re.findall(r"\w+", text):
        parts = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", word)
        found |= {word.lower().strip("_") if parts[1:] else word.lower(), *map(str.lower, parts)}
    found -= _FILLERS | (set() if code else {"for", "while"})
    signs = {"@": "matmul", "**": "pow", "[": "index"}
    return {*map(_stem, found), *(word for sign, word in signs.items() if code and sign in text)}


@dataclass(frozen=True)
class Contrast:
    slow: frozenset[str]
    fast: frozenset[str]
    weight: float = 1.0
    has_direction: bool = True


def _contrast(slow: str, fast: str, weight: float, has_direction: bool = True) -> Contrast:
    ours, theirs = words_in(slow), words_in(fast)
    return Contrast(frozenset(ours - theirs), frozenset(theirs - ours), weight, has_direction)


def _sense(before: str) -> int:
    """By the words before a pace: 1 if it is meant as it stands, -1 for the opposite, or else 0."""
    before = re.sub(r"\bno longer\b", "not", _AS_WISHED.sub("", before))
    is_negated = bool(
        _NEGATED.search(" ".join(before.split()[-10 if _WISHED.search(before) else -4 :]))
    )
    if _WISHED.search(before):
        return 1 if is_negated else -1
    return 0 if is_negated or _HEARSAY.search(before) else 1


def contrasts(sentence: str, weight: float, is_title: bool = False) -> Iterator[Contrast]:
    bare, releases = _RELEASE.subn("", sentence[:600])
    for clause in _BUT.split(bare if releases == 1 else sentence[:600]):
        # A name such as `fast_sum` is no word for a pace.
        masked = re.sub(r"`[^`]*`|\w*[_.]\w+", lambda found: "#" * len(found[0]), clause)
        pace = PACE.search(masked.replace("no longer", "not      "))
        than = THAN.search(masked, pace.end() if pace else 0)
        if pace is None:
            if is_title and than:
                yield _contrast(clause[: than.start()], clause[than.end() :], weight / 2, False)
            elif is_title:  # a complaint's title names what is slow
                yield _contrast(clause, "", weight / 4)
            continue
        subject, other = f"{clause[: pace.start()]} {clause[pace.end() :]}", ""
        if than:
            subject = f"{clause[: pace.start()]} {clause[pace.end() : than.start()]}"
            other = clause[than.end() :]
            if found := _CIRCUMSTANCE.search(other, 3):
                both = frozenset(words_in(other[found.start() :]))
                yield Contrast(both, both, weight / 4, False)
                other = other[: found.start()]
        elif switch := _SWITCH.search(clause):
            other, subject = switch.groups()
        elif re.match("outperform|beat|underperform|lag", pace[0], re.I):
            subject, other = clause[: pace.start()], clause[pace.end() :]
        elif earlier := THAN.search(masked, 0, pace.start()):  # "compared to B, A is slow"
            other, comma, rest = clause[earlier.end() :].partition(",")
            subject = f"{clause[: earlier.start()]} {rest}"
            if not comma:
                yield _contrast(clause[: earlier.start()], other, weight / 2, False)
                continue
        sense = _sense(masked[: pace.start()]) * (1 if pace["slow"] else -1)
        sides = (subject, other) if sense > 0 else (other, subject)
        yield _contrast(*sides, weight if other else weight * 0.7, bool(sense))


def pace_of(text: str) -> int:
    """1 if the first such word says slow, and -1 if fast."""
    found = PACE.search(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text[:600]))
    return 0 if found is None else 1 if found["slow"] else -1


def _weight(word: str, words: Words) -> float:
    if word in words:
        return words[word]
    alike = (
        w
        for other, w in words.items()
        if min(len(other), len(word)) > 3 and (other.startswith(word) or word.startswith(other))
    )
    return max(alike, default=0.0) * _INDIRECT


def lean(found: Iterable[Contrast], ours: Words, theirs: Words) -> float:
    """How much the text takes the first for the slow side of these two."""
    return sum(
        one.weight * sign * (_weight(word, ours) - _weight(word, theirs))
        for one in found
        if one.has_direction
        for sign, words in ((1, one.slow), (-1, one.fast))
        for word in words
    )


def relevance(found: Iterable[Contrast], ours: Words, theirs: Words) -> float:
    """How much the text speaks of these two, whichever is slow."""

    def fit(one: Contrast, slow: Words, fast: Words) -> float:
        pairs = ((one.slow, slow), (one.fast, fast))
        return sum(_weight(word, side) for words, side in pairs for word in words)

    return sum(one.weight * max(fit(one, ours, theirs), fit(one, theirs, ours)) for one in found)


class Definitions:
    """What a script's names stand for, so that `f(x)` is known to be JAX's sort."""

    def __init__(self, script: str) -> None:
        self._texts: dict[str, list[tuple[int, str]]] = {}
        self._libraries = words_in(" ".join(re.findall(r"(?m)^(?:import|from) (\w+)", script)))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(script)
        except (SyntaxError, ValueError, RecursionError):
            return
        for node in ast.walk(tree):
            for name, text in self._defined(node):
                self._texts.setdefault(name, []).append((vars(node)["lineno"], text))

    def _defined(self, node: ast.AST) -> Iterator[tuple[str, str]]:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for one in node.names:
                yield one.asname or one.name, f"{getattr(node, 'module', '')}.{one.name}".strip(".")
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, ast.unparse(node)
        elif isinstance(node, ast.Assign):
            for inner in (inner for target in node.targets for inner in ast.walk(target)):
                if isinstance(inner, ast.Name):
                    yield inner.id, ast.unparse(node.value)

    def text(self, name: str, line: int) -> str:
        """Of the last definition above that line."""
        known = sorted(self._texts.get(name, ()))
        return next(
            (text for at, text in reversed(known) if at <= line), known[0][1] if known else ""
        )

    def words(self, code: str, line: int) -> dict[str, float]:
        found: dict[str, float] = {}
        seen: set[str] = set()
        for depth in range(_MOST_LOOKUPS + 1):
            names = set(re.findall(r"(?<![\w.])[^\W\d]\w*", code[:4000])) - seen
            seen |= names
            texts = {name: self.text(name, line) for name in sorted(names)}
            # An import is only another name for the same thing.
            imported = {n: t for n, t in texts.items() if re.fullmatch(r"[a-z_.]+", t, re.I)}
            code = re.sub(r"(?<![\w.])\w+", lambda m: imported.get(m[0], m[0]), code)  # noqa: B023
            for word in words_in(code, code=True):
                found.setdefault(word, _INDIRECT**depth)
            for text in imported.values() if not depth else ():  # a library's name says most
                found |= dict.fromkeys(words_in(text.partition(".")[0]) & self._libraries, _LIBRARY)
            code = " ".join(text for name, text in texts.items() if name not in imported)
        return found
