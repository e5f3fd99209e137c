"""Have a model restate a follow-up. It reads any language, and several turns."""

import json
from collections.abc import Sequence

from pydantic import BaseModel

from tidegraph.llm.prompts import Call, Prompt
from tidegraph.questions.going_on.restated import Turn, Unclear

_TURNS, _ANSWER_CHARACTERS = 4, 600
_MOST_ADDED, _MOST_CHOICES, _LONGEST_QUESTION = 600, 3, 8000


class Restated(BaseModel):
    question: str
    choices: list[str]


RESTATE = Prompt(__package__, "restate", Restated, max_reply_tokens=1000, typical_reply_tokens=40)


def restate_call(question: str, turns: Sequence[Turn]) -> Call[Restated]:
    said = [{"question": turn.question, "answer": turn.answer[:_ANSWER_CHARACTERS]} for turn in turns[-_TURNS:]]
    longest = min(len(question) + len(turns[-1].question) + _MOST_ADDED, _LONGEST_QUESTION)

    def check(reply: Restated) -> None:
        if any(len(text) > longest for text in (reply.question, *reply.choices)):
            raise ValueError("it is too long for the question")

    lines = "\n".join(json.dumps(turn, ensure_ascii=False) for turn in said)
    return RESTATE.call({"conversation": lines, "question": question}, check=check)


def read_restated(reply: Restated) -> str:
    if question := " ".join(reply.question.split()):
        return question
    choices = [" ".join(choice.split()) for choice in reply.choices if choice.strip()]
    raise Unclear("It is not clear how this goes on from the earlier question", choices[:_MOST_CHOICES])
