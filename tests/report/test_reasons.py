"""Every kind of reason can be said and stored, whoever adds one."""

import dataclasses
import enum
import json
import types
import typing

import pytest

from perfrepro import stored
from perfrepro.model.reason import Reason, Verbatim
from perfrepro.report.wording import as_json, clause, sentence

KINDS = [kind for kind in Reason.kinds().values() if not kind.__subclasses__()]
PLAIN = {str: "word", int: 3, float: 0.5, Reason: Verbatim("some words")}
MOST_MEMBERS = 20  # of an enum


def example(kind, turn):
    """With every field filled. Over the turns, each choice is taken."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return example(arguments[0], turn)
    if origin is typing.Literal:
        return arguments[turn % len(arguments)]
    if origin is tuple:
        return example(arguments[0], turn), example(arguments[0], turn + 1)
    if origin is dict:
        return {"key": example(arguments[1], turn)}
    if kind is bool:
        return bool(turn % 2)
    if kind in PLAIN:
        return PLAIN[kind]
    if issubclass(kind, enum.Enum):
        assert len(kind) <= MOST_MEMBERS
        return list(kind)[turn % len(kind)]
    if kind.__subclasses__():
        return example(kind.__subclasses__()[turn % len(kind.__subclasses__())], turn)
    hints = typing.get_type_hints(kind)
    return kind(**{one.name: example(hints[one.name], turn) for one in dataclasses.fields(kind)})


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_a_reason_has_a_sentence_and_survives_being_stored(kind):
    for turn in range(MOST_MEMBERS):
        reason = example(kind, turn)
        for said in (sentence(reason), clause(reason)):
            # As a value would show that was put into the text without its words.
            assert said.strip() and "(text=" not in said and "(kind=" not in said
        assert as_json(reason) == sentence(reason)
        assert stored.restore(Reason, json.loads(stored.encode(reason))) == reason


def test_no_two_kinds_share_the_name_that_they_are_stored_by():
    every = [Reason]
    for kind in every:
        every += kind.__subclasses__()
    assert len({kind.__name__ for kind in every}) == len(set(every))


def test_the_words_of_another_program_are_cut_to_a_clause():
    assert clause(Verbatim("The disk is\n full. Free some.")) == "the disk is full"
    assert len(clause(Verbatim("x" * 999))) == 201
