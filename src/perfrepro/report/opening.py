"""A comment's first paragraph: at most five sentences, with what is unknown folded away."""

from collections.abc import Iterable
from dataclasses import dataclass

from perfrepro.report import view

MOST_SENTENCES = 5


@dataclass(frozen=True)
class Unknown:
    """A sentence that says only that something was not found out."""

    text: view.Text


Said = view.Text | Unknown  # one sentence; an empty text is none


def unknown(*pieces: object) -> Unknown:
    return Unknown(view.text(*pieces))


@dataclass(frozen=True)
class Opening:
    sentences: list[view.Text]
    more: list[view.Text]
    unknown: list[view.Text]

    @classmethod
    def of(cls, every: Iterable[Said]) -> "Opening":
        """`every` is in order of worth."""
        every = list(every)
        known = [one for one in every if one and not isinstance(one, Unknown)]
        rest = [one.text for one in every if isinstance(one, Unknown)]
        return cls(known[:MOST_SENTENCES], known[MOST_SENTENCES:], rest)

    @property
    def text(self) -> view.Text:
        return view.joined(self.sentences)

    def top(self, said_already: int = 0) -> view.Page:
        rest = self.sentences[said_already:]
        first = view.Paragraph(view.joined(rest)) if rest else None
        return view.page(first, view.bullets(self.more))

    def fold(self) -> view.Fold | None:
        return view.fold("What is not known", view.bullets(self.unknown))
