"""What a follow-up is read against, and what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Turn:
    """An earlier question, as it stood by itself, and how it was answered."""

    question: str
    answer: str = ""
    evidence: str = ""
    """The text of the passages that the answer cited."""


class Unclear(Exception):
    """The question leans on the conversation, and it is not sure how. `choices` are the questions that it may mean."""

    def __init__(self, reason: str, choices: Sequence[str] = ()) -> None:
        super().__init__(reason)
        self.choices = list(dict.fromkeys(choices))
