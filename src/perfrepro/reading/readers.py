"""A reading by a language model or a person: the prompt, the tries, and what is theirs."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from perfrepro.errors import InputError
from perfrepro.model.privacy import scrub
from perfrepro.reading.chat import Chat
from perfrepro.reading.figures import rows, times_in
from perfrepro.reading.issue import Issue, Post
from perfrepro.reading.rules import pins_of
from perfrepro.reading.schema import Reading, Side, json_schema, parse_reading

MOST_ERRORS = 3
_MOST_OF_ISSUE, _MOST_OF_COMMENT, _MOST_OF_THREAD = 40_000, 6_000, 70_000  # characters
_MOST_SEARCHED = 200_000
_INSTRUCTIONS = Path(__file__).with_name("prompt.md")
# Text of these would reach the comment as perfrepro's own, or is known without a reader.
_NOT_FOR_MODELS = (
    "title",
    "url",
    "date",
    "figures",
    "remarks",
    "notes",
    "pins",
    "added",
    "size",
    "metric",
)


class GaveUp(InputError):
    pass


def _shown(post: Post, most: int) -> str:
    text = "\n".join(
        part.text if part.kind == "prose" else f"```\n{part.text.rstrip()}\n```"
        for part in post.parts
    ).strip()
    return text if len(text) <= most else f"{text[:most]}\n[the rest is left out]"


def _posts(issue: Issue) -> Iterator[str]:
    left = _MOST_OF_THREAD - len(body := _shown(issue.body, _MOST_OF_ISSUE))
    yield f"Title: {issue.title}\nDate: {issue.date or 'unknown'}\n\n{body}"
    for number, post in enumerate(issue.replies, start=1):
        text = _shown(post, _MOST_OF_COMMENT)
        if (left := left - len(text)) > 0:
            by = "the reporter" if issue.is_reporters(post) else "someone else"
            yield f"--- Comment {number}, by {by} ---\n{text}"


def prompt(issue: Issue) -> str:
    schema = json.dumps(json_schema(_NOT_FOR_MODELS), separators=(",", ":"))
    thread = "\n\n".join(_posts(issue)).expandtabs(4)
    return f"{_INSTRUCTIONS.read_text()}\n## The schema\n\n{schema}\n\n## The issue\n\n{thread}\n"


def completed(reading: Reading, issue: Issue) -> Reading:
    """With what the issue's structure tells, where the reading is silent."""
    links = ", ".join(issue.unfollowed[:10]) + ", and more" * bool(issue.unfollowed[10:])
    notes = [*reading.notes, *[f"Links that were not followed: {links}"] * bool(links)]
    return reading.changed(
        title=reading.title or issue.title,
        url=reading.url or issue.url,
        date=reading.date or issue.date,
        pins=(pins_of(issue.paste) if reading.pins is None else reading.pins) or None,
        notes=list(dict.fromkeys(notes)),
    )


def _only_reported(reading: Reading, issue: Issue) -> Reading:
    """A model supplies no time: one that the issue does not hold is dropped."""
    lines = rows(issue.text.split("\n")[:20_000])
    stated = [one.value for line in lines for one in times_in(line)]

    def checked(side: Side) -> Side:
        own = side.reported_seconds
        is_stated = own and any(math.isclose(own, one, rel_tol=0.01) for one in stated)
        return side.model_copy(
            update={"reported_seconds": own if is_stated else None, "added": False, "size": None}
        )

    kept = {
        key: getattr(reading, key) for key in Reading.model_fields if key not in _NOT_FOR_MODELS
    }
    kept |= {key: checked(kept[key]) for key in ("slow", "fast") if kept[key]}
    return Reading().changed(**kept | {"sides": list(map(checked, reading.sides))})


def _lines(reading: Reading) -> list[str]:
    """Of the sides' code."""
    is_fix = {fix.script for fix in reading.fixes} - {side.script for side in reading.every}
    codes = [code for name, code in reading.scripts.items() if name not in is_fix]
    codes += [side.statement or "" for side in reading.every]
    lines = dict.fromkeys(line.strip() for code in codes for line in code.split("\n")[:2000])
    return [line for line in lines if line and line[0] != "#"]


def _require_reporters_code(reading: Reading, issue: Issue) -> None:
    """A weak model copies the prompt's example, whose verdict would answer another report."""
    own = set(_lines(reading)) - set(foreign_lines(reading, issue))
    keeps_some = any(not line.startswith(("import ", "from ")) for line in own)
    if reading.every and any(post.has_code for post in issue.own) and not keeps_some:
        raise InputError("it keeps no line of the reporter's code, apart from imports")


def by_model(issue: Issue, chat: Chat, setbacks: Sequence[str] = ()) -> Reading:
    """`setbacks` are what went wrong with each of its valid readings so far."""
    messages, waiting = [{"role": "user", "content": prompt(issue)}], list(setbacks)
    for _ in range(MOST_ERRORS + 1):
        answer = chat.ask(messages, json_schema(_NOT_FOR_MODELS))
        text = re.sub(r"(?s)\A\s*<think>.*?</think>", "", answer.text)
        try:
            if answer.is_cut_off:
                raise InputError(
                    "the answer was cut off at the limit on its length; keep it shorter"
                )
            reading = parse_reading(text, "the reading")
            _require_reporters_code(reading, issue)
            if not waiting:
                return _only_reported(reading, issue)
            error = waiting.pop(0)
        except InputError as invalid:
            error = str(invalid)
        again = f"That did not work: {scrub(error)}\n\nAnswer with the whole reading again."
        said = answer.text[: 1000 if answer.is_cut_off else None]
        messages += [{"role": "assistant", "content": said}, {"role": "user", "content": again}]
    raise GaveUp(
        f"{chat.model} gave no reading that works in {MOST_ERRORS + 1} tries; the last: {error}. "
        f"Try another model, or --reading. To ask this one afresh, delete {chat.folder}"
    )


def foreign_lines(reading: Reading, issue: Issue) -> tuple[str, ...]:
    """Those of its code that do not stand in the reporter's text."""

    def squeezed(text: str) -> str:
        return re.sub(r"\s+", "", text.replace('"', "'"))

    text = issue.text[:_MOST_SEARCHED].replace('"', "'")
    known = squeezed(text)

    def is_known(line: str) -> bool:
        """`n = 10` is not the reporter's `n = 1000`."""
        words = map(re.escape, re.findall(r"\w+|\S", line.replace('"', "'")))
        form = r"(?<![\w.])" + r"\s*".join(words) + r"(?![\w.]| ?[*(\[])"
        return squeezed(line) in known and bool(re.search(form, text))

    return tuple(line for line in _lines(reading) if not is_known(line))
