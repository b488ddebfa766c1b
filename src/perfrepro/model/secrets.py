"""The one test for a secret, and text without secrets."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

HIDDEN = "…"
_LEAST_CHARACTERS, _LEAST_DIGITS = 5, 8
_NAME = re.compile(
    r"TOKEN|KEY|SECRET|PASSW|PASSPHRASE|CREDENTIAL|AUTH|COOKIE|WEBHOOK|BEARER|SIGNATURE"
    r"|^TF_(VAR|CLI)_|(^|_)(PASS|PW|PAT|DSN|JWT|CREDS|SIG|SAS)$|.PWD$",
    re.I,
)
_ONLY_SOUNDS_SO = re.compile(
    r"TOKENI[SZ]|AUTHORS?(?![A-Z])|KEY(POINT|WORD|FRAME|BOARD)|[MD]ONKEY"
    r"|(SORT|CACHE|GROUP|JOIN|INDEX|PARTITION|PRIMARY|INPUT|LABEL|PRNG|RNG)_KEY|(PAD|[BE]OS)_TOKEN",
    re.I,
)
_COUNTED = re.compile(r"TOKENS|KEYS|(TOKEN|KEY)_(COUNT|DIM|LEN|LIMIT|SIZE)", re.I)
# Each of these ends in a group that holds the secret.
_BY_FORM = re.compile(
    r"://([^/\s]+)@"
    r"|(?<![\w-])((?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[a-z]-|pypi-|AKIA|AIza|eyJ)"
    r"(?=[\w.-]{0,200}[A-Z\d])[\w.-]{16,})"
    r"|\b(?:Bearer|Authorization: Basic) ([\w.~+/=-]{8,})"
    r"|PRIVATE KEY-----([^-]+)"
    r"|(?i:password)=([^\s'\";&,)]+)"
)
_IN_AN_ADDRESS = re.compile(r"[?&]([\w-]{1,60})=([^&#\s'\"]+)")
_QUOTED = re.compile(r"""(?<![\w-])([\w-]{1,60})["']?\]? ?[=:] ?["']([^"'\s]{8,})["']""")
_IN_A_WORD = re.compile(r"""(?<![\w.-])([\w.-]{1,60})["']? ?[=:] ?["']?(?=([^"',;&}]+))""")
_STRING = re.compile(r"""(["'])(.*?)\1""")
_OPAQUE = re.compile(r"(?<![A-Za-z\d])(?=[A-Za-z]{0,99}\d)(?=\d{0,99}[A-Za-z])[A-Za-z\d]{20,}")


def _is_named_so(name: str, value: str) -> bool:
    name = re.sub(r"[.-]", "_", name)
    if value.isdigit():
        name = _COUNTED.sub("", name)
    return bool(_NAME.search(_ONLY_SOUNDS_SO.sub("", name)))


def _named(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    return (value for name, value in pattern.findall(text) if _is_named_so(name, value))


def _within(text: str) -> Iterator[str]:
    for found in _BY_FORM.finditer(text):
        yield found[found.lastindex or 0]
    yield from _named(_IN_AN_ADDRESS, text)
    yield from _named(_QUOTED, text)


def is_secret(name: str, value: str) -> bool:
    """Of a variable or an option, by its name or by the form of its value."""
    return _is_named_so(name, value) or any(_within(value))


def _settings(
    variables: Mapping[str, str], arguments: Sequence[str]
) -> Iterator[tuple[str, str, str]]:
    """Each word of a command as its start, the name that its value goes by, and that value."""
    for name, value in variables.items():
        yield f"{name}=", name, value
    for before, word in zip(("", *arguments), arguments, strict=False):
        if found := re.fullmatch(r"(\+?([\w.-]+)=)(.*)", word, re.S):
            yield found[1], found[2], found[3]
        else:
            is_value = before.startswith("-") and "=" not in before and not word.startswith("--")
            yield "", before if is_value else "", word


def _of_setting(name: str, value: str) -> set[str]:
    parts = {*_within(value), *_named(_IN_A_WORD, value), *_OPAQUE.findall(value)}
    if _is_named_so(name, value):
        parts.add(value)
    return {*parts, *(part.partition(":")[2] for part in parts)} - {""}  # of `user:password`


def secrets_of(variables: Mapping[str, str], arguments: Sequence[str] = ()) -> set[str]:
    """What a command's output must not be quoted with."""
    every = _settings(variables, arguments)
    return {secret for _, name, value in every for secret in _of_setting(name, value)}


def without(text: str, secrets: Collection[str]) -> str:
    """One that is too short to be told from ordinary words and numbers stays."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= (_LEAST_DIGITS if secret.isdigit() else _LEAST_CHARACTERS):
            text = text.replace(secret, HIDDEN)
    return text


def concealed(text: str, known: Collection[str] = ()) -> str:
    """Without the secrets that are `known`, and those that show by their form."""
    text = without(text, known)
    for secret in sorted(set(_within(text)), key=len, reverse=True):
        text = re.sub(rf"(?<![A-Za-z\d]){re.escape(secret)}(?![A-Za-z\d])", HIDDEN, text)
    return text


def postable_code(code: str) -> str:
    """Its strings are tested as a command's arguments are."""
    strings = (text for _, text in _STRING.findall(code))
    return concealed(code, {secret for text in strings for secret in secrets_of({}, [text])})


def postable_words(variables: Mapping[str, str], arguments: Sequence[str] = ()) -> list[str]:
    """`NAME=value` for each variable and then the arguments, less secrets, hosts and folders."""
    words = []
    for start, name, value in _settings(variables, arguments):
        if _of_setting(name, value) or "://" in value:
            value = HIDDEN
        words.append(start + value.rstrip("/").rpartition("/")[2])
    return words
